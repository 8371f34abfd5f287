//! Reads a GPU's properties, without creating a context.

use std::ffi::CStr;

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::*;

use super::driver::{self, failure};
use crate::abi::Target;
use crate::backend::{DeviceInfo, GpuInfo, Result};

const OLDEST_SM: u32 = 70;

pub fn describe(ordinal: u32) -> Result<(CUdevice, DeviceInfo)> {
    let (version, count) = (driver::start()?, driver::count()?);
    if ordinal >= count {
        return Err(failure(format!("CUDA shows {count} GPUs")));
    }
    let mut name = [0u8; 256];
    // SAFETY: the ordinal is in range, and the name is cut to the length given.
    let (device, memory, uuid) = unsafe {
        let device = create!(cuDeviceGet(ordinal as i32))?;
        call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
        (device, create!(cuDeviceTotalMem_v2(device))? as u64, create!(cuDeviceGetUuid_v2(device))?)
    };
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    // SAFETY: the device exists. An attribute that a driver has retired reads as 0.
    let number =
        |attribute| unsafe { create!(cuDeviceGetAttribute(attribute, device)) }.unwrap_or(0) as u32;
    let size = |attribute| number(attribute) as usize;
    // Each image is both a texture and a surface.
    let smallest =
        |attributes: &[CUdevice_attribute]| attributes.iter().copied().map(size).min().unwrap_or(0);

    let capability = [
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
    ]
    .map(number);
    let sm = capability[0] * 10 + capability[1];
    if sm < OLDEST_SM {
        return Err(failure(format!(
            "{name} is sm_{sm}, and the oldest supported is sm_{OLDEST_SM}"
        )));
    }
    let gpu = GpuInfo {
        driver_version: display_driver_version()
            .unwrap_or_else(|| format!("{}.{}", version / 1000, version % 1000 / 10)),
        compute_capability: capability,
        registers_per_block: number(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
        threads_per_unit: size(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        copy_engines: number(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT),
        has_watchdog: number(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0,
        integrated: number(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0,
        error_correction: number(CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0,
        uuid: uuid.bytes.map(|byte| byte as u8),
        pci: [
            number(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
            number(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
            number(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID),
            0,
        ],
    };
    let info = DeviceInfo {
        target: Target::Cuda { sm, driver: version },
        name,
        vendor: "NVIDIA Corporation".into(),
        vendor_id: 0x10DE,
        compute_units: number(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        clock_mhz: number(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
        memory_bytes: memory,
        // The rest is for CUDA's context, code and stacks.
        max_allocation_bytes: memory.saturating_sub((memory / 32).max(512 << 20)).max(memory / 2)
            & !0xF_FFFF,
        cache_bytes: number(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE).into(),
        local_memory_bytes: size(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        max_parameter_bytes: if version >= 12_010 { 32_764 } else { 4096 },
        max_group_size: size(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        max_block: [
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
        ]
        .map(size),
        max_grid: [
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
            CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
        ]
        .map(size),
        max_image_2d: [
            smallest(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH,
            ]),
            smallest(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT,
            ]),
        ],
        max_image_3d: [
            smallest(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH,
            ]),
            smallest(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT,
            ]),
            smallest(&[
                CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH,
                CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH,
            ]),
        ],
        max_image_layers: smallest(&[
            CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS,
            CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS,
        ]),
        max_image_buffer_pixels: linear_texture_width(device)?,
        fine_grained_sharing: number(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0,
        gpu: Some(gpu),
    };
    Ok((device, info))
}

/// The widest pixels have the lowest limit.
fn linear_texture_width(device: CUdevice) -> Result<usize> {
    // SAFETY: the device exists.
    unsafe {
        create!(cuDeviceGetTexture1DLinearMaxWidth(CUarray_format::CU_AD_FORMAT_FLOAT, 4, device))
    }
}

/// CUDA has no query for the release number, but libcuda's file is named after it.
fn display_driver_version() -> Option<String> {
    let mappings = std::fs::read_to_string("/proc/self/maps").ok()?;
    let version = mappings.lines().find_map(|line| line.split_once("/libcuda.so."))?.1;
    Some(version.split_whitespace().next()?.into())
}
