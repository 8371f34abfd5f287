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
