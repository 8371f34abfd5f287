//! Events.

use super::context::required_callback;
use super::prelude::*;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateUserEvent(
    context: Handle<Context>,
    status: Out<cl_int>,
) -> Handle<Event> {
    create(context, status, |context| Ok(Handle::give(Event::user(context.clone()))))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetUserEventStatus(event: Handle<Event>, status: cl_int) -> cl_int {
    // A callback may release the application's last reference.
    call(event, |event| event.clone().set_user_status(status))
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainEvent(event: Handle<Event>) -> cl_int {
    call(event, |_| event.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseEvent(event: Handle<Event>) -> cl_int {
    call(event, |_| event.release(|_| ()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clWaitForEvents(count: cl_uint, list: In<Handle<Event>>) -> cl_int {
    let Some(first) = list.elements(count as usize).next() else {
        return call(super::platform::the_platform(), |_| {
            fail!(CL_INVALID_VALUE, "the list of events is null or empty")
        });
    };
    call(first, |first| {
        let events = list.elements(count as usize).map(Handle::get).collect::<Result<Vec<_>>>()?;
        events.iter().try_for_each(|event| first.context.owns(&event.context, "event"))?;
        // The last event tends to end last, and one wait for it then serves for all.
        let failure = events.iter().rfold(None, |failure, event| event.wait().err().or(failure));
        failure.map_or(Ok(()), |cause| {
            Err(Error { code: CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, ..cause })
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetEventCallback(
    event: Handle<Event>,
    wanted: cl_int,
    callback: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    data: UserData,
) -> cl_int {
    call(event, |event| {
        let (callback, held) = (required_callback(callback)?, event.clone());
        event.clone().on_status(wanted, move |status| callback(Handle::of(&held), status, data))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetEventInfo(
    event: Handle<Event>,
    name: cl_event_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(event, |event| {
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => {
                Answer::of(event.queue.as_ref().map(Handle::of).unwrap_or_default())
            }
            CL_EVENT_CONTEXT => Answer::of(Handle::of(&event.context)),
            CL_EVENT_COMMAND_TYPE => Answer::of(event.command_type),
            CL_EVENT_COMMAND_EXECUTION_STATUS => Answer::of(event.poll()),
            CL_EVENT_REFERENCE_COUNT => Answer::references(&**event),
            _ => return Err(unknown(name)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetEventProfilingInfo(
    event: Handle<Event>,
    name: cl_profiling_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(event, |event| {
        let index = match name {
            CL_PROFILING_COMMAND_QUEUED => 0,
            CL_PROFILING_COMMAND_SUBMIT => 1,
            CL_PROFILING_COMMAND_START => 2,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => 3,
            _ => return Err(unknown(name)),
        };
        Ok(Answer::of(event.times()?[index]))
    })
}
