//! Handles, and the frame that every entry point runs in.
//!
//! A handle is the pointer of an `Arc`. Each reference of the application's is one strong count.

use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use opencl_sys::*;

use super::dispatch;
use super::pointers::Out;
use crate::runtime::*;
use crate::{process, settings};

/// No object lies this low, so a small integer in a handle's place is refused without a fault.
const FIRST_ADDRESS: usize = 1 << 16;

/// # Safety
/// The type is `repr(C)`, starts with a [`Header`] of this kind, and only ever lives in an `Arc`.
pub unsafe trait Object: Send + Sync + Sized {
    const KIND: Kind;
    const INVALID: cl_int;
    const NOUN: &str;

    fn header(&self) -> &Header;

    /// The context whose callback hears of errors.
    fn context(&self) -> Option<&Context>;
}

macro_rules! objects {
    ($($type:ident $noun:literal $invalid:ident |$object:pat_param| $context:expr;)+) => {$(
        const _: () = assert!(std::mem::offset_of!($type, header) == 0);

        // SAFETY: the header's place is checked above, and each constructor returns an `Arc`.
        unsafe impl Object for $type {
            const KIND: Kind = Kind::$type;
            const INVALID: cl_int = $invalid;
            const NOUN: &str = $noun;

            fn header(&self) -> &Header {
                &self.header
            }

            fn context(&self) -> Option<&Context> {
                let $object = self;
                $context
            }
        }
    )+};
}

objects! {
    Platform "platform" CL_INVALID_PLATFORM |_| None;
    Device "device" CL_INVALID_DEVICE |_| None;
    Context "context" CL_INVALID_CONTEXT |context| Some(context);
    Queue "command queue" CL_INVALID_COMMAND_QUEUE |queue| Some(&queue.context);
    Memory "memory object" CL_INVALID_MEM_OBJECT |memory| Some(&memory.context);
    Sampler "sampler" CL_INVALID_SAMPLER |sampler| Some(&sampler.context);
    Program "program" CL_INVALID_PROGRAM |program| Some(&program.context);
    Kernel "kernel" CL_INVALID_KERNEL |kernel| Some(&kernel.program.context);
    Event "event" CL_INVALID_EVENT |event| Some(&event.context);
    CommandBuffer "command buffer" CL_INVALID_COMMAND_BUFFER_KHR |buffer| Some(&buffer.queue.context);
    Command "mutable command" CL_INVALID_MUTABLE_COMMAND_KHR |command| Some(&command.queue.context);
}

#[repr(transparent)]
pub struct Handle<T>(*const T);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Self(std::ptr::null())
    }
}

// SAFETY: it points to an object that all threads share.
unsafe impl<T: Object> Send for Handle<T> {}
// SAFETY: likewise.
unsafe impl<T: Object> Sync for Handle<T> {}

impl<T: Object> Handle<T> {
    /// A handle that carries no reference, as queries return them.
    pub fn of(object: &Arc<T>) -> Self {
        object.header().dispatch.store(dispatch::table(), Relaxed);
        Self(Arc::as_ptr(object))
    }

    /// A handle that carries a new reference for the application.
    pub fn give(object: Arc<T>) -> Self {
        object.header().retain();
        Self::of(&ManuallyDrop::new(object))
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn value(self) -> usize {
        self.0 as usize
    }

    /// The object, without the cost of counting a reference.
    pub fn borrow(self) -> Result<ManuallyDrop<Arc<T>>> {
        let plausible = self.value() >= FIRST_ADDRESS && self.0.is_aligned();
        // SAFETY: the application vouches that a handle is some object, and each has a header.
        let valid = plausible && unsafe { &*self.0.cast::<Header>() }.is(T::KIND);
        ensure!(valid, T::INVALID, "{:p} is no {}", self.0, T::NOUN);
        // SAFETY: an object of this kind is a `T` in an `Arc`, whose count stays as it is.
        Ok(ManuallyDrop::new(unsafe { Arc::from_raw(self.0) }))
    }

    pub fn get(self) -> Result<Arc<T>> {
        self.borrow().map(|object| Arc::clone(&object))
    }

    /// Like [`Self::get`], where OpenCL has another code for a bad handle.
    pub fn get_or(self, code: cl_int) -> Result<Arc<T>> {
        self.get().map_err(|error| Error { code, ..error })
    }

    pub fn optional(self) -> Result<Option<Arc<T>>> {
        (!self.is_null()).then(|| self.get()).transpose()
    }

    pub fn retain(self) -> Result<()> {
        self.get().map(|object| _ = Self::give(object))
    }

    /// Calls `on_last` if the application has no reference left.
    pub fn release(self, on_last: impl FnOnce(&Arc<T>)) -> Result<()> {
        let object = self.borrow()?;
        let Some(left) = object.header().release() else {
            fail!(T::INVALID, "the {} is released more often than it was retained", T::NOUN);
        };
        let object = ManuallyDrop::into_inner(object);
        if left == 0 {
            on_last(&object);
        }
        Ok(())
    }
}

/// Runs an entry point that returns its error code. `subject` is the object that it is about.
#[inline]
pub fn call<T: Object, F: FnOnce(&Arc<T>) -> Result<()>>(subject: Handle<T>, body: F) -> cl_int {
    run(subject, body).err().unwrap_or(CL_SUCCESS)
}

/// Runs an entry point that returns a pointer, which is null on an error.
#[inline]
pub fn create<T: Object, R: Default>(
    subject: Handle<T>,
    status: Out<cl_int>,
    body: impl FnOnce(&Arc<T>) -> Result<R>,
) -> R {
    let outcome = run(subject, body);
    status.set(*outcome.as_ref().err().unwrap_or(&CL_SUCCESS));
    outcome.unwrap_or_default()
}

#[inline]
fn run<T: Object, R, F: FnOnce(&Arc<T>) -> Result<R>>(
    subject: Handle<T>,
    body: F,
) -> std::result::Result<R, cl_int> {
    let outcome = process::contain(|| {
        ensure!(
            !process::forked(),
            CL_OUT_OF_RESOURCES,
            "a process that forks after it has used OpenCL cannot use it in the child"
        );
        body(&*subject.borrow()?)
    });
    match outcome {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(report(subject, std::any::type_name::<F>(), error)),
        // The subject may be half dropped, so its context is not told.
        Err(panic) => Err(report::<T>(
            Handle::default(),
            std::any::type_name::<F>(),
            error!(CL_OUT_OF_RESOURCES, "{panic}"),
        )),
    }
}

/// `closure` is the type of an entry point's body, whose path has that entry point's name.
#[cold]
fn report<T: Object>(subject: Handle<T>, closure: &str, Error { code, message }: Error) -> cl_int {
    let is_entry = |word: &&str| {
        word.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase))
    };
    let entry = closure.split("::").find(is_entry).unwrap_or("a call");
    let message = format!("{entry} failed with {} ({code}): {message}", error_name(code));
    settings::log(format_args!("{message}"));
    if let Ok(object) = subject.borrow() {
        object
            .context()
            .iter()
            .flat_map(|context| &context.notify)
            .for_each(|notify| notify(&message));
    }
    code
}

/// A message for a callback.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}
