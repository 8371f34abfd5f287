//! An OpenCL 1.1 program on `cl-sys`. It takes the arguments and prints the verdicts that the C tests do.

mod session;

use std::ffi::c_void;
use std::process::ExitCode;
use std::ptr::{null, null_mut};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use cl_sys::*;
use session::{Session, check, created, info_text, set_argument};

type Test = (&'static str, fn(&Session));

const TESTS: &[Test] = &[
    ("versions_parse", versions_parse),
    ("kernel_with_an_offset", kernel_with_an_offset),
    ("sub_buffer_and_rectangle", sub_buffer_and_rectangle),
    ("user_event_and_callback", user_event_and_callback),
    ("image_and_sampler", image_and_sampler),
    ("build_error", build_error),
];

fn main() -> ExitCode {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    if wanted == ["--list"] {
        TESTS.iter().for_each(|(name, _)| println!("{name}"));
        return ExitCode::SUCCESS;
    }
    let mut status = ExitCode::SUCCESS;
    for (name, test) in TESTS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            let passed = std::panic::catch_unwind(|| test(&Session::open())).is_ok();
            println!("{} {name}", if passed { "ok" } else { "FAILED" });
            status = if passed { status } else { ExitCode::FAILURE };
        }
    }
    status
}

fn versions_parse(session: &Session) {
    for (name, prefix) in
        [(CL_DEVICE_VERSION, "OpenCL "), (CL_DEVICE_OPENCL_C_VERSION, "OpenCL C ")]
    {
        // SAFETY: `info_text` passes a place of the size that it states.
        let text = info_text(|size, to, needed| unsafe {
            clGetDeviceInfo(session.device, name, size, to, needed)
        });
        let (number, _) = text.strip_prefix(prefix).unwrap().split_once(' ').unwrap();
        assert!(number.parse::<f32>().unwrap() >= 1.1, "{text}");
    }
}

fn kernel_with_an_offset(session: &Session) {
    let kernel = session.kernel(c"kernel void k(global int *x, int3 a) { size_t i = get_global_id(0); x[i] = a.x * x[i] + a.z; }");
    let buffer = session.buffer(&[1, 2, 3, 4]);
    set_argument(kernel, 0, &buffer);
    set_argument(kernel, 1, &[10, 0, 5, 0]);
    session.launch(kernel, 1, 2);
    assert_eq!(session.read(buffer), [1, 25, 35, 4]);
}

fn sub_buffer_and_rectangle(session: &Session) {
    let numbers: Vec<i32> = (0..2048).collect();
    let (parent, mut got) = (session.buffer(&numbers), [0; 4]);
    let region = cl_buffer_region { origin: 4096, size: 64 };
    // SAFETY: `region` is what the creation type asks for, and `got` holds 2 rows of 8 bytes.
    unsafe {
        let child = created(|error| {
            clCreateSubBuffer(
                parent,
                0,
                CL_BUFFER_CREATE_TYPE_REGION,
                (&raw const region).cast(),
                error,
            )
        });
        let (from, to, size) = ([4, 1, 0], [0; 3], [8, 2, 1]);
        check(clEnqueueReadBufferRect(
            session.queue,
            child,
            CL_TRUE,
            from.as_ptr(),
            to.as_ptr(),
            size.as_ptr(),
            16,
            0,
            0,
            0,
            got.as_mut_ptr().cast(),
            0,
            null(),
            null_mut(),
        ));
    }
    assert_eq!(got, [1029, 1030, 1033, 1034]);
}

fn user_event_and_callback(session: &Session) {
    extern "C" fn send(_: cl_event, status: cl_int, sender: *mut c_void) {
        // SAFETY: the callback runs once, and owns the box below.
        let _ = unsafe { Box::from_raw(sender.cast::<Sender<cl_int>>()) }.send(status);
    }
    let (sender, statuses) = channel::<cl_int>();
    let mut marker = null_mut();
    // SAFETY: the handles are live, and each list has its stated length.
    unsafe {
        let mut gate = created(|error| clCreateUserEvent(session.context, error));
        check(clEnqueueWaitForEvents(session.queue, 1, &mut gate));
        check(clEnqueueMarker(session.queue, &mut marker));
        check(clSetEventCallback(
            marker,
            CL_COMPLETE,
            Some(send),
            Box::into_raw(Box::new(sender)).cast(),
        ));
        check(clFlush(session.queue));
        assert!(statuses.recv_timeout(Duration::from_millis(20)).is_err());
        check(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    assert_eq!(statuses.recv_timeout(Duration::from_secs(20)), Ok(CL_COMPLETE));
}

fn image_and_sampler(session: &Session) {
    let kernel = session.kernel(
        c"kernel void k(global int4 *out, read_only image2d_t in, sampler_t s) { *out = read_imagei(in, s, (int2)(5, 0)); }",
    );
    let mut pixels: [i8; 8] = [1, 2, 3, 4, -5, 6, -7, 8];
    let mut format =
        cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_SIGNED_INT8 };
    // SAFETY: `pixels` holds the image's two pixels.
    let (image, sampler) = unsafe {
        let (context, pixels) = (session.context, pixels.as_mut_ptr().cast());
        (
            created(|error| {
                clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &mut format, 2, 1, 0, pixels, error)
            }),
            created(|error| {
                clCreateSampler(
                    context,
                    CL_FALSE,
                    CL_ADDRESS_CLAMP_TO_EDGE,
                    CL_FILTER_NEAREST,
                    error,
                )
            }),
        )
    };
    let out = session.buffer(&[0; 4]);
    for (index, handle) in (0..).zip([out, image, sampler]) {
        set_argument(kernel, index, &handle);
    }
    session.launch(kernel, 0, 1);
    assert_eq!(session.read(out), [-5, 6, -7, 8]);
}

fn build_error(session: &Session) {
    let log = session.build(c"kernel void k(void) {\n  oops;\n}").unwrap_err();
    assert!(log.contains(":2:3:") && log.contains("oops"), "{log}");
}
