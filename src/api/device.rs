//! Devices. All are root devices, which last as long as the process.

use super::prelude::*;
use crate::process;

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceInfo(
    device: Handle<Device>,
    name: cl_device_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(device, |device| {
        super::device_info::answer(device, name).ok_or_else(|| unknown(name))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainDevice(device: Handle<Device>) -> cl_int {
    call(device, |_| Ok(()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseDevice(device: Handle<Device>) -> cl_int {
    call(device, |_| Ok(()))
}

/// Profiling times are on the host's clock, so both timers are that clock.
#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceAndHostTimer(
    device: Handle<Device>,
    device_time: Out<cl_ulong>,
    host_time: Out<cl_ulong>,
) -> cl_int {
    call(device, |_| set_times(&[device_time, host_time]))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetHostTimer(device: Handle<Device>, host_time: Out<cl_ulong>) -> cl_int {
    call(device, |_| set_times(&[host_time]))
}

fn set_times(results: &[Out<cl_ulong>]) -> Result<()> {
    ensure!(results.iter().all(|result| !result.is_null()), CL_INVALID_VALUE, "a result is null");
    let now = process::now();
    results.iter().for_each(|result| result.set(now));
    Ok(())
}
