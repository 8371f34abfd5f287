//! What all enqueue calls share, and the commands that only order others.

use super::prelude::*;

/// The last three parameters of an enqueue call: the wait list's length, the list, and the event.
#[derive(Clone, Copy)]
pub struct Events(pub cl_uint, pub In<Handle<Event>>, pub Out<Handle<Event>>);

impl Events {
    #[inline]
    pub fn submit(
        self,
        queue: &Arc<Queue>,
        command_type: cl_command_type,
        blocking: cl_bool,
        work: Work,
    ) -> Result<()> {
        let Self(count, list, event) = self;
        let handles = list.list(count, CL_INVALID_EVENT_WAIT_LIST, "event_wait_list")?;
        let mut wait_list = Vec::new();
        for awaited in handles {
            wait_list.push(awaited.get_or(CL_INVALID_EVENT_WAIT_LIST)?);
        }
        let request = Request {
            command_type,
            wait_list,
            wants_event: !event.is_null(),
            blocking: blocking != CL_FALSE,
        };
        queue.enqueue(request, work)?.into_iter().for_each(|made| event.set(Handle::give(made)));
        Ok(())
    }
}

/// Runs an enqueue entry point.
#[inline]
pub fn enqueue(
    queue: Handle<Queue>,
    command_type: cl_command_type,
    blocking: cl_bool,
    events: Events,
    work: impl FnOnce(&Queue) -> Result<Work>,
) -> cl_int {
    call(queue, |queue| events.submit(queue, command_type, blocking, work(queue)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMarkerWithWaitList(
    queue: Handle<Queue>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_MARKER, CL_FALSE, Events(waits, wait_list, event), |_| {
        Ok(Work::Nothing)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueBarrierWithWaitList(
    queue: Handle<Queue>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_BARRIER, CL_FALSE, Events(waits, wait_list, event), |_| {
        Ok(Work::Nothing)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMarker(queue: Handle<Queue>, event: Out<Handle<Event>>) -> cl_int {
    enqueue(queue, CL_COMMAND_MARKER, CL_FALSE, Events(0, In::NULL, event), |_| {
        ensure!(!event.is_null(), CL_INVALID_VALUE, "`event` is null");
        Ok(Work::Nothing)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueBarrier(queue: Handle<Queue>) -> cl_int {
    enqueue(queue, CL_COMMAND_BARRIER, CL_FALSE, Events(0, In::NULL, Out::NULL), |_| {
        Ok(Work::Nothing)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWaitForEvents(
    queue: Handle<Queue>,
    count: cl_uint,
    list: In<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_BARRIER, CL_FALSE, Events(count, list, Out::NULL), |_| {
        list.nonempty(count, "event_list")?.try_for_each(|event| event.borrow().map(|_| ()))?;
        Ok(Work::Nothing)
    })
}
