//! A context and a queue on the first device. Objects live until the process ends.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use cl_sys::*;

pub struct Session {
    pub device: cl_device_id,
    pub context: cl_context,
    pub queue: cl_command_queue,
}

#[track_caller]
pub fn check(code: cl_int) {
    assert_eq!(code, CL_SUCCESS);
}

#[track_caller]
pub fn created(create: impl FnOnce(&mut cl_int) -> *mut c_void) -> *mut c_void {
    let mut code = 1;
    let handle = create(&mut code);
    check(code);
    handle
}

pub fn info_text(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> String {
    let mut size = 0;
    check(query(0, null_mut(), &mut size));
    let mut bytes = vec![1u8; size];
    check(query(size, bytes.as_mut_ptr().cast(), null_mut()));
    CStr::from_bytes_with_nul(&bytes).unwrap().to_string_lossy().into()
}

pub fn set_argument<T>(kernel: cl_kernel, index: u32, value: &T) {
    // SAFETY: the value has the stated size.
    check(unsafe {
        clSetKernelArg(kernel, index, size_of::<T>(), std::ptr::from_ref(value).cast())
    });
}

impl Session {
    pub fn open() -> Self {
        let (mut platform, mut device) = (null_mut(), null_mut());
        // SAFETY: each list has room for the one handle asked for.
        unsafe {
            check(clGetPlatformIDs(1, &mut platform, null_mut()));
            check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &mut device, null_mut()));
            let context =
                created(|error| clCreateContext(null(), 1, &device, None, null_mut(), error));
            let queue = created(|error| clCreateCommandQueue(context, device, 0, error));
            Self { device, context, queue }
        }
    }

    /// The program, or the log of its failed build.
    pub fn build(&self, source: &CStr) -> Result<cl_program, String> {
        // SAFETY: the strings end with NULs, and `info_text` passes a place of the size that it states.
        unsafe {
            let program = created(|error| {
                clCreateProgramWithSource(self.context, 1, &source.as_ptr(), null(), error)
            });
            match clBuildProgram(program, 0, null(), c"-cl-std=CL1.1".as_ptr(), None, null_mut()) {
                CL_SUCCESS => Ok(program),
                _ => Err(info_text(|size, to, needed| {
                    clGetProgramBuildInfo(
                        program,
                        self.device,
                        CL_PROGRAM_BUILD_LOG,
                        size,
                        to,
                        needed,
                    )
                })),
            }
        }
    }

    /// The kernel named `k`.
    pub fn kernel(&self, source: &CStr) -> cl_kernel {
        let program = self.build(source).unwrap();
        // SAFETY: the program is live, and the name ends with a NUL.
        created(|error| unsafe { clCreateKernel(program, c"k".as_ptr(), error) })
    }

    pub fn buffer(&self, data: &[i32]) -> cl_mem {
        let (size, data) = (size_of_val(data), data.as_ptr().cast_mut().cast());
        // SAFETY: the call only reads `size` bytes.
        created(|error| unsafe {
            clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size, data, error)
        })
    }

    pub fn launch(&self, kernel: cl_kernel, offset: usize, count: usize) {
        // SAFETY: one dimension takes one offset and one size.
        check(unsafe {
            clEnqueueNDRangeKernel(
                self.queue,
                kernel,
                1,
                &offset,
                &count,
                null(),
                0,
                null(),
                null_mut(),
            )
        });
    }

    pub fn read<const N: usize>(&self, buffer: cl_mem) -> [i32; N] {
        let mut data = [0; N];
        let to = data.as_mut_ptr().cast();
        // SAFETY: the read blocks, and `data` has room for it.
        check(unsafe {
            clEnqueueReadBuffer(self.queue, buffer, CL_TRUE, 0, 4 * N, to, 0, null(), null_mut())
        });
        data
    }
}
