//! The list of entry points. It fills the loader's dispatch table and answers lookups by name.

use once_cell::sync::Lazy;
use opencl_sys::cl_icd::cl_icd_dispatch;

use super::prelude::*;

/// Each file with its functions. Names after a `|` are further slots that the function serves.
macro_rules! slots {
    ($($file:ident: $($name:ident $(| $other:ident)*),+;)+) => {
        #[allow(clippy::missing_transmute_annotations, clippy::transmutes_expressible_as_ptr_casts)]
        fn fill() -> cl_icd_dispatch {
            // SAFETY: each slot is one pointer, and each function has the ABI of its prototype.
            unsafe {
                cl_icd_dispatch {
                    $($(
                        $name: std::mem::transmute(super::$file::$name as *const ()),
                        $($other: std::mem::transmute(super::$file::$name as *const ()),)*
                    )+)+
                }
            }
        }
    };
}

slots! {
    context: clCreateContext, clCreateContextFromType, clRetainContext, clReleaseContext,
        clGetContextInfo, clSetContextDestructorCallback;
    device: clGetDeviceInfo, clRetainDevice | clRetainDeviceEXT, clReleaseDevice |
        clReleaseDeviceEXT, clGetDeviceAndHostTimer, clGetHostTimer;
    dispatch: clGetExtensionFunctionAddress, clGetExtensionFunctionAddressForPlatform;
    enqueue: clEnqueueMarkerWithWaitList, clEnqueueBarrierWithWaitList, clEnqueueMarker,
        clEnqueueBarrier, clEnqueueWaitForEvents;
    event: clCreateUserEvent, clSetUserEventStatus, clRetainEvent, clReleaseEvent, clWaitForEvents,
        clSetEventCallback, clGetEventInfo, clGetEventProfilingInfo;
    image: clCreateImage, clCreateImageWithProperties, clCreateImage2D, clCreateImage3D,
        clGetSupportedImageFormats, clGetImageInfo;
    image_transfer: clEnqueueReadImage, clEnqueueWriteImage, clEnqueueCopyImage,
        clEnqueueCopyImageToBuffer, clEnqueueCopyBufferToImage, clEnqueueFillImage,
        clEnqueueMapImage;
    kernel: clCreateKernel, clCreateKernelsInProgram, clCloneKernel, clRetainKernel,
        clReleaseKernel, clSetKernelArg, clSetKernelArgSVMPointer, clSetKernelExecInfo,
        clGetKernelInfo, clGetKernelArgInfo, clGetKernelWorkGroupInfo, clGetKernelSubGroupInfo |
        clGetKernelSubGroupInfoKHR;
    launch: clEnqueueNDRangeKernel, clEnqueueTask, clGetKernelSuggestedLocalWorkSize,
        clEnqueueNativeKernel;
    memory: clCreateBuffer, clCreateBufferWithProperties, clCreateSubBuffer, clRetainMemObject,
        clReleaseMemObject, clSetMemObjectDestructorCallback, clGetMemObjectInfo;
    platform: clGetPlatformIDs, clGetPlatformInfo, clGetDeviceIDs, clUnloadPlatformCompiler,
        clUnloadCompiler;
    program: clCreateProgramWithSource, clCreateProgramWithIL, clSetProgramSpecializationConstant,
        clCreateProgramWithBinary, clCreateProgramWithBuiltInKernels, clRetainProgram,
        clReleaseProgram, clBuildProgram, clCompileProgram, clLinkProgram;
    program_info: clGetProgramInfo, clGetProgramBuildInfo;
    queue: clCreateCommandQueue, clCreateCommandQueueWithProperties, clRetainCommandQueue,
        clReleaseCommandQueue, clGetCommandQueueInfo, clSetCommandQueueProperty, clFlush, clFinish;
    sampler: clCreateSampler, clCreateSamplerWithProperties, clRetainSampler, clReleaseSampler,
        clGetSamplerInfo;
    svm: clSVMAlloc, clSVMFree, clEnqueueSVMFree, clEnqueueSVMMemcpy, clEnqueueSVMMemFill,
        clEnqueueSVMMap, clEnqueueSVMUnmap, clEnqueueSVMMigrateMem;
    transfer: clEnqueueReadBuffer, clEnqueueWriteBuffer, clEnqueueReadBufferRect,
        clEnqueueWriteBufferRect, clEnqueueCopyBuffer, clEnqueueCopyBufferRect, clEnqueueFillBuffer,
        clEnqueueMapBuffer, clEnqueueUnmapMemObject, clEnqueueMigrateMemObjects;
    unsupported: clCreateSubDevices | clCreateSubDevicesEXT, clCreatePipe, clGetPipeInfo,
        clSetDefaultDeviceCommandQueue, clSetProgramReleaseCallback, clCreateFromGLBuffer,
        clCreateFromGLRenderbuffer, clCreateFromGLTexture, clCreateFromGLTexture2D,
        clCreateFromGLTexture3D, clCreateEventFromGLsyncKHR, clGetGLObjectInfo, clGetGLTextureInfo,
        clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects, clGetGLContextInfoKHR,
        clCreateFromEGLImageKHR, clCreateEventFromEGLSyncKHR, clEnqueueAcquireEGLObjectsKHR,
        clEnqueueReleaseEGLObjectsKHR, clGetDeviceIDsFromD3D10KHR | clGetDeviceIDsFromD3D11KHR |
        clGetDeviceIDsFromDX9MediaAdapterKHR, clCreateFromD3D10BufferKHR |
        clCreateFromD3D11BufferKHR, clCreateFromD3D10Texture2DKHR | clCreateFromD3D10Texture3DKHR |
        clCreateFromD3D11Texture2DKHR | clCreateFromD3D11Texture3DKHR,
        clEnqueueAcquireD3D10ObjectsKHR | clEnqueueReleaseD3D10ObjectsKHR |
        clEnqueueAcquireD3D11ObjectsKHR | clEnqueueReleaseD3D11ObjectsKHR |
        clEnqueueAcquireDX9MediaSurfacesKHR | clEnqueueReleaseDX9MediaSurfacesKHR,
        clCreateFromDX9MediaSurfaceKHR;
}

/// Functions that programs get by name. A name after `as` stands in place of the function's own.
macro_rules! extensions {
    ($($file:ident: $($name:ident $(as $public:ident)?),+;)+) => {
        fn find(wanted: &[u8]) -> usize {
            $($(if wanted == [$(stringify!($public),)? stringify!($name)][0].as_bytes() {
                return super::$file::$name as *const () as usize;
            })+)+
            0
        }
    };
}

extensions! {
    command_buffer: clCreateCommandBufferKHR, clRetainCommandBufferKHR, clReleaseCommandBufferKHR,
        clFinalizeCommandBufferKHR, clEnqueueCommandBufferKHR, clGetCommandBufferInfoKHR,
        clUpdateMutableCommandsKHR, clGetMutableCommandInfoKHR;
    record: clCommandBarrierWithWaitListKHR, clCommandCopyBufferKHR, clCommandCopyBufferRectKHR,
        clCommandCopyBufferToImageKHR, clCommandCopyImageToBufferKHR, clCommandCopyImageKHR,
        clCommandFillBufferKHR, clCommandFillImageKHR, clCommandSVMMemcpyKHR, clCommandSVMMemFillKHR,
        clCommandNDRangeKernelKHR;
    kernel: clGetKernelSubGroupInfo as clGetKernelSubGroupInfoKHR, clSetKernelArgDevicePointerEXT;
    launch: clGetKernelSuggestedLocalWorkSize as clGetKernelSuggestedLocalWorkSizeKHR;
    memory: clCreateBufferFromCudaPointerVERDIGRIS;
    // The ocl-icd loader asks for `clGetPlatformInfo` in this way.
    platform: clIcdGetPlatformIDsKHR, clGetPlatformInfo;
    program: clCreateProgramWithIL as clCreateProgramWithILKHR;
    queue: clCreateCommandQueueWithProperties as clCreateCommandQueueWithPropertiesKHR;
}

/// The address of the dispatch table.
pub fn table() -> usize {
    static TABLE: Lazy<usize> = Lazy::new(|| Box::into_raw(Box::new(fill())) as usize);
    *TABLE
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetExtensionFunctionAddress(name: In<u8>) -> usize {
    name.terminated().map_or(0, find)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: In<u8>,
) -> usize {
    create(platform, Out::NULL, |_| Ok(clGetExtensionFunctionAddress(name)))
}
