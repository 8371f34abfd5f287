"""An OpenCL kernel on a PyTorch tensor, with no copy. Run: scripts/run python3 examples/pytorch_tensor.py"""

import ctypes
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

import numpy as np
import pyopencl as cl
import torch

# From include/CL/cl_verdigris.h. PyOpenCL has no wrappers for the extension, so ctypes calls it.
CL_QUEUE_CUDA_STREAM_VERDIGRIS = 0x7E00
opencl = ctypes.CDLL("libOpenCL.so.1")
opencl.clGetExtensionFunctionAddressForPlatform.argtypes = [c_void_p, c_char_p]
opencl.clGetExtensionFunctionAddressForPlatform.restype = c_void_p


def buffer_over(context: cl.Context, tensor: torch.Tensor) -> cl.Buffer:
    """The tensor must be contiguous, and outlive the buffer."""
    platform = context.devices[0].platform.int_ptr
    address = opencl.clGetExtensionFunctionAddressForPlatform(platform, b"clCreateBufferFromCudaPointerVERDIGRIS")
    create = ctypes.CFUNCTYPE(c_void_p, c_void_p, c_uint64, c_uint64, c_size_t, c_void_p)(address)
    error = c_int()
    handle = create(context.int_ptr, cl.mem_flags.READ_WRITE, tensor.data_ptr(), tensor.nbytes, byref(error))
    if error.value:
        raise RuntimeError(f"wrapping the tensor gave {error.value}; VERDIGRIS_LOG=1 shows why")
    return cl.Buffer.from_int_ptr(handle, retain=False)


def stream_of(queue: cl.CommandQueue) -> torch.cuda.ExternalStream:
    stream = c_void_p()
    query = CL_QUEUE_CUDA_STREAM_VERDIGRIS
    if error := opencl.clGetCommandQueueInfo(c_void_p(queue.int_ptr), query, c_size_t(8), byref(stream), None):
        raise RuntimeError(f"asking for the stream gave {error}; VERDIGRIS_LOG=1 shows why")
    return torch.cuda.ExternalStream(stream.value)


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    source = "kernel void lift(global float *x, float by) { size_t i = get_global_id(0); x[i] = hypot(x[i], by); }"
    lift = cl.Program(context, source).build().lift

    # On one stream, PyTorch's work and OpenCL's run in order, and the host waits for neither.
    with torch.cuda.stream(stream_of(queue)):
        x = torch.randn(1 << 24, device="cuda")
        expected = torch.sqrt(x * x + 4)
        lift(queue, x.shape, None, buffer_over(context, x), np.float32(2))
        torch.testing.assert_close(x, expected)
    print(f"OpenCL changed {len(x)} elements of a tensor in place, and they are right.")


if __name__ == "__main__":
    main()
