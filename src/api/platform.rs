//! The platform.

use super::info::Named;
use super::prelude::*;
use crate::abi::{Target, capabilities};
use crate::settings;

pub const VERSION: &str = concat!("OpenCL 3.0 Verdigris ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: cl_version = make_version(3, 0, 0);
pub const PROFILE: &str = "FULL_PROFILE";

pub fn the_platform() -> Handle<Platform> {
    Handle::of(Platform::get())
}

/// A null platform means ours.
fn or_default(platform: Handle<Platform>) -> Handle<Platform> {
    if platform.is_null() { the_platform() } else { platform }
}

pub fn capabilities_of(
    target: Target,
    kind: capabilities::Kind,
) -> impl Iterator<Item = Named<'static>> {
    capabilities::of(target)
        .filter(move |row| row.kind == kind)
        .map(|row| Named(row.name, row.version))
}

pub fn extensions(target: Target) -> Answer {
    let names: Vec<_> =
        capabilities_of(target, capabilities::Kind::Extension).map(|row| row.0).collect();
    Answer::text(names.join(" "))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformIDs(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> cl_int {
    call(the_platform(), |_| {
        ensure!(
            !platforms.is_null() || !count.is_null(),
            CL_INVALID_VALUE,
            "both results are null"
        );
        platforms.set_list(room, [the_platform()], count)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> cl_int {
    clGetPlatformIDs(room, platforms, count)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: cl_platform_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    // Every device has what the CPU device has, so these answers need not start CUDA.
    let common = Target::Host;
    Reply(room, value, size).answer(or_default(platform), |_| {
        Ok(match name {
            CL_PLATFORM_PROFILE => Answer::text(PROFILE),
            CL_PLATFORM_VERSION => Answer::text(VERSION),
            CL_PLATFORM_NUMERIC_VERSION => Answer::of(NUMERIC_VERSION),
            CL_PLATFORM_NAME => Answer::text(Platform::NAME),
            CL_PLATFORM_VENDOR => {
                Answer::text(settings::get().platform_vendor.as_deref().unwrap_or(Platform::NAME))
            }
            CL_PLATFORM_EXTENSIONS => extensions(common),
            CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
                Answer::list(capabilities_of(common, capabilities::Kind::Extension))
            }
            CL_PLATFORM_HOST_TIMER_RESOLUTION => Answer::of::<cl_ulong>(1),
            CL_PLATFORM_ICD_SUFFIX_KHR => Answer::text("VERDIGRIS"),
            _ => return Err(unknown(name)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceIDs(
    platform: Handle<Platform>,
    types: cl_device_type,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> cl_int {
    call(or_default(platform), |platform| {
        ensure!(!devices.is_null() || !count.is_null(), CL_INVALID_VALUE, "both results are null");
        devices.set_list(room, [], count)?;
        devices.set_list(room, platform.devices_of_type(types)?.iter().map(Handle::of), count)
    })
}

/// The compiler is part of the library, so there is nothing to unload.
#[unsafe(no_mangle)]
pub extern "C" fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> cl_int {
    call(platform, |_| Ok(()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clUnloadCompiler() -> cl_int {
    clUnloadPlatformCompiler(the_platform())
}
