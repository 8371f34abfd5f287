//! Contexts.

use std::ffi::{c_char, c_void};

use super::handle::c_string;
use super::platform::the_platform;
use super::prelude::*;

type ErrorCallback = Option<extern "C" fn(*const c_char, *const c_void, usize, UserData)>;

fn new_context(
    properties: In<cl_context_properties>,
    callback: ErrorCallback,
    data: UserData,
    devices: impl FnOnce() -> Result<Vec<Arc<Device>>>,
) -> Result<Handle<Context>> {
    let properties = properties.properties();
    for (name, value) in pairs(&properties, CL_INVALID_PROPERTY)? {
        match name {
            CL_CONTEXT_PLATFORM => {
                ensure!(
                    value as usize == the_platform().value(),
                    CL_INVALID_PLATFORM,
                    "{value:#x} is not this platform"
                );
            }
            CL_CONTEXT_INTEROP_USER_SYNC => {
                ensure!(matches!(value, 0 | 1), CL_INVALID_PROPERTY, "{value} is no truth value");
            }
            _ => fail!(CL_INVALID_PROPERTY, "the context property {name:#x} is not supported"),
        }
    }
    check_callback(callback.is_some(), data)?;
    let notify = callback.map(|callback| -> Notify {
        Box::new(move |message| callback(c_string(message).as_ptr(), std::ptr::null(), 0, data))
    });
    Ok(Handle::give(Context::new(devices()?, properties, notify)))
}

/// The rule for an optional callback.
pub fn check_callback(given: bool, data: UserData) -> Result<()> {
    ensure!(given || data == 0, CL_INVALID_VALUE, "there is user data and no callback");
    Ok(())
}

pub fn required_callback<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| error!(CL_INVALID_VALUE, "the callback is null"))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateContext(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    callback: ErrorCallback,
    data: UserData,
    status: Out<cl_int>,
) -> Handle<Context> {
    create(the_platform(), status, |_| {
        new_context(properties, callback, data, || {
            devices.nonempty(count, "devices")?.map(Handle::get).collect()
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateContextFromType(
    properties: In<cl_context_properties>,
    types: cl_device_type,
    callback: ErrorCallback,
    data: UserData,
    status: Out<cl_int>,
) -> Handle<Context> {
    create(the_platform(), status, |platform| {
        new_context(properties, callback, data, || platform.devices_of_type(types))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainContext(context: Handle<Context>) -> cl_int {
    call(context, |_| context.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseContext(context: Handle<Context>) -> cl_int {
    call(context, |_| context.release(|_| ()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetContextInfo(
    context: Handle<Context>,
    name: cl_context_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(context, |context| {
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => Answer::references(&**context),
            CL_CONTEXT_NUM_DEVICES => Answer::of(context.devices.len() as cl_uint),
            CL_CONTEXT_DEVICES => Answer::list(context.devices.iter().map(Handle::of)),
            CL_CONTEXT_PROPERTIES => Answer::list(context.properties.iter().copied()),
            _ => return Err(unknown(name)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetContextDestructorCallback(
    handle: Handle<Context>,
    callback: Option<extern "C" fn(Handle<Context>, UserData)>,
    data: UserData,
) -> cl_int {
    call(handle, |context| {
        let callback = required_callback(callback)?;
        context.destructors.push(move || callback(handle, data));
        Ok(())
    })
}
