//! Entry points of features that no device advertises. Each gives the error that OpenCL has for that.

use super::platform::the_platform;
use super::prelude::*;

/// After each name comes the type of the first parameter, if the call is about an object. A function
/// that creates something also has a `_` for each further parameter before its status.
macro_rules! refuse {
    ($($what:literal { $($name:ident $parameters:tt $code:ident;)+ })+) => {
        $($(refuse!($what $name $parameters $code);)+)+
    };
    ($what:literal $name:ident () $code:ident) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name() -> cl_int {
            call(the_platform(), |_| fail!($code, "{} is not supported", $what))
        }
    };
    ($what:literal $name:ident ($subject:ident) $code:ident) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(subject: Handle<$subject>) -> cl_int {
            call(subject, |_| fail!($code, "{} is not supported", $what))
        }
    };
    ($what:literal $name:ident ($subject:ident $($ignored:tt)+) $code:ident) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(subject: Handle<$subject>, $($ignored: usize,)+ status: Out<cl_int>) -> usize {
            create(subject, status, |_| fail!($code, "{} is not supported", $what))
        }
    };
}

refuse! {
    "partitioning a device" {
        clCreateSubDevices(Device) CL_INVALID_VALUE;
    }
    "a pipe" {
        clCreatePipe(Context _ _ _ _) CL_INVALID_OPERATION;
        clGetPipeInfo(Memory) CL_INVALID_MEM_OBJECT;
    }
    "device-side enqueue" {
        clSetDefaultDeviceCommandQueue(Context) CL_INVALID_OPERATION;
    }
    "a program-scope destructor" {
        clSetProgramReleaseCallback(Program) CL_INVALID_OPERATION;
    }
    "sharing with OpenGL" {
        clCreateFromGLBuffer(Context _ _) CL_INVALID_CONTEXT;
        clCreateFromGLRenderbuffer(Context _ _) CL_INVALID_CONTEXT;
        clCreateFromGLTexture(Context _ _ _ _) CL_INVALID_CONTEXT;
        clCreateFromGLTexture2D(Context _ _ _ _) CL_INVALID_CONTEXT;
        clCreateFromGLTexture3D(Context _ _ _ _) CL_INVALID_CONTEXT;
        clCreateEventFromGLsyncKHR(Context _) CL_INVALID_CONTEXT;
        clGetGLObjectInfo(Memory) CL_INVALID_GL_OBJECT;
        clGetGLTextureInfo(Memory) CL_INVALID_GL_OBJECT;
        clEnqueueAcquireGLObjects(Queue) CL_INVALID_CONTEXT;
        clEnqueueReleaseGLObjects(Queue) CL_INVALID_CONTEXT;
        clGetGLContextInfoKHR() CL_INVALID_OPERATION;
    }
    "sharing with EGL" {
        clCreateFromEGLImageKHR(Context _ _ _ _) CL_INVALID_OPERATION;
        clCreateEventFromEGLSyncKHR(Context _ _) CL_INVALID_OPERATION;
        clEnqueueAcquireEGLObjectsKHR(Queue) CL_INVALID_OPERATION;
        clEnqueueReleaseEGLObjectsKHR(Queue) CL_INVALID_OPERATION;
    }
    "sharing with Direct3D" {
        clGetDeviceIDsFromD3D10KHR() CL_INVALID_OPERATION;
        clCreateFromD3D10BufferKHR(Context _ _) CL_INVALID_CONTEXT;
        clCreateFromD3D10Texture2DKHR(Context _ _ _) CL_INVALID_CONTEXT;
        clEnqueueAcquireD3D10ObjectsKHR(Queue) CL_INVALID_CONTEXT;
        clCreateFromDX9MediaSurfaceKHR(Context _ _ _ _) CL_INVALID_CONTEXT;
    }
}
