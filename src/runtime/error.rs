//! An OpenCL error code, with a sentence that names the cause.

use opencl_sys::*;

use crate::backend::{self, ErrorKind};

#[derive(Clone, Debug)]
pub struct Error {
    pub code: cl_int,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

macro_rules! error {
    ($code:expr, $($message:tt)+) => {
        $crate::runtime::Error { code: $code, message: format!($($message)+) }
    };
}

macro_rules! fail {
    ($($error:tt)+) => {
        return Err(error!($($error)+))
    };
}

/// Fails unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            fail!($($error)+);
        }
    };
}

impl From<backend::Error> for Error {
    fn from(error: backend::Error) -> Self {
        let code = match error.kind {
            ErrorKind::OutOfDeviceMemory => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            ErrorKind::OutOfHostMemory => CL_OUT_OF_HOST_MEMORY,
            ErrorKind::Failed => CL_OUT_OF_RESOURCES,
        };
        Self { code, message: error.message }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        error!(CL_OUT_OF_HOST_MEMORY, "cannot start a thread: {error}")
    }
}

macro_rules! names {
    ($($code:ident)+) => {
        /// The name of a code that the driver returns.
        pub fn error_name(code: cl_int) -> &'static str {
            match code {
                $($code => stringify!($code),)+
                _ => "an error",
            }
        }
    };
}

names! {
    CL_DEVICE_NOT_FOUND CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
    CL_PROFILING_INFO_NOT_AVAILABLE CL_MEM_COPY_OVERLAP CL_IMAGE_FORMAT_MISMATCH
    CL_IMAGE_FORMAT_NOT_SUPPORTED CL_BUILD_PROGRAM_FAILURE CL_MISALIGNED_SUB_BUFFER_OFFSET
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST CL_COMPILE_PROGRAM_FAILURE CL_LINK_PROGRAM_FAILURE
    CL_INVALID_VALUE CL_INVALID_DEVICE_TYPE CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT
    CL_INVALID_QUEUE_PROPERTIES CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR CL_INVALID_MEM_OBJECT
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR CL_INVALID_IMAGE_SIZE CL_INVALID_SAMPLER CL_INVALID_BINARY
    CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE CL_INVALID_KERNEL_NAME
    CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL CL_INVALID_ARG_INDEX CL_INVALID_ARG_VALUE
    CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION CL_INVALID_WORK_GROUP_SIZE
    CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT
    CL_INVALID_OPERATION CL_INVALID_GL_OBJECT CL_INVALID_BUFFER_SIZE CL_INVALID_GLOBAL_WORK_SIZE
    CL_INVALID_PROPERTY CL_INVALID_IMAGE_DESCRIPTOR CL_INVALID_COMPILER_OPTIONS
    CL_INVALID_LINKER_OPTIONS CL_INVALID_SPEC_ID CL_INVALID_COMMAND_BUFFER_KHR
    CL_INVALID_SYNC_POINT_WAIT_LIST_KHR
    CL_INVALID_MUTABLE_COMMAND_KHR
}
