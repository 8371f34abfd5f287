//! The platform, and which devices it lists.

use std::sync::Arc;

use once_cell::sync::{Lazy, OnceCell};
use opencl_sys::*;

use super::{Device, Header, Kind, Result};
use crate::backend::{cpu, cuda};
use crate::{process, settings};

/// A buffer tracks where its contents are valid in one bit per device.
const MAX_DEVICES: usize = u64::BITS as usize;

#[repr(C)]
pub struct Platform {
    pub header: Header,
    devices: OnceCell<Found>,
}

#[derive(Default)]
struct Found {
    devices: Vec<Arc<Device>>,
    /// Why devices that were looked for are missing.
    problems: Vec<String>,
}

impl Platform {
    pub const NAME: &str = "Verdigris";

    pub fn get() -> &'static Arc<Self> {
        static PLATFORM: Lazy<Arc<Platform>> = Lazy::new(|| {
            Arc::new(Platform { header: Header::new(Kind::Platform), devices: OnceCell::new() })
        });
        &PLATFORM
    }

    /// CUDA starts with the first call of this, so a process may fork until then.
    pub fn devices(&self) -> &[Arc<Device>] {
        &self.found().devices
    }

    pub fn problems(&self) -> &[String] {
        &self.found().problems
    }

    fn found(&self) -> &Found {
        self.devices.get_or_init(discover)
    }

    pub fn devices_of_type(&self, types: cl_device_type) -> Result<Vec<Arc<Device>>> {
        const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
        // OpenCV keeps the type in an `int`, and so widens `CL_DEVICE_TYPE_ALL` with ones.
        let all = types & CL_DEVICE_TYPE_ALL == CL_DEVICE_TYPE_ALL;
        ensure!(
            all || (types != 0 && types & !KNOWN == 0),
            CL_INVALID_DEVICE_TYPE,
            "{types:#x} is no device type"
        );
        let wanted = self.devices().iter().enumerate().filter(|(index, device)| {
            types & device.device_type() != 0
                || (*index == 0 && types & CL_DEVICE_TYPE_DEFAULT != 0)
        });
        let devices: Vec<_> = wanted.map(|(_, device)| device.clone()).collect();
        let causes = self.problems().iter().flat_map(|problem| ["; ", problem]);
        ensure!(
            !devices.is_empty(),
            CL_DEVICE_NOT_FOUND,
            "there is no device of type {types:#x}{}",
            causes.collect::<String>()
        );
        Ok(devices)
    }
}

fn discover() -> Found {
    let mut found = Found::default();
    match &settings::get().devices {
        Some(list) => list.split(',').for_each(|name| found.add(name.trim())),
        None => {
            found.add("cuda");
            if found.devices.is_empty() {
                found.add("cpu");
            }
        }
    }
    found.devices.truncate(MAX_DEVICES);
    process::attach();
    let rejected = settings::get().rejected.iter();
    found.problems.extend(rejected.map(|setting| format!("{setting} is not understood")));
    found.problems.iter().for_each(|problem| settings::log(format_args!("{problem}")));
    found
}

impl Found {
    fn add(&mut self, name: &str) {
        let ordinal = name.strip_prefix("cuda:").and_then(|number| number.parse().ok());
        match (name, ordinal) {
            ("cpu", _) => self.devices.push(Device::new(cpu::open())),
            ("cuda", _) => match cuda::count() {
                Ok(count) => (0..count).for_each(|ordinal| self.add_gpu(ordinal)),
                Err(error) => self.problems.push(error.message),
            },
            (_, Some(ordinal)) => self.add_gpu(ordinal),
            _ => self.problems.push(format!(
                "VERDIGRIS_DEVICES has `{name}`, which is none of cuda, cuda:N and cpu"
            )),
        }
    }

    fn add_gpu(&mut self, ordinal: u32) {
        match cuda::open(ordinal) {
            Ok(backend) => self.devices.push(Device::new(backend)),
            Err(error) => self.problems.push(format!("cuda:{ordinal}: {error}")),
        }
    }
}
