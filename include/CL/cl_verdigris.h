/* cl_verdigris_cuda_sharing: use CUDA's memory and streams from OpenCL, in one process and with no copy. */
#ifndef CL_VERDIGRIS_H
#define CL_VERDIGRIS_H

#include <CL/cl.h>

#define cl_verdigris_cuda_sharing 1

/* For clGetCommandQueueInfo: the queue's CUstream, in the device's primary context. The call returns once every
   command enqueued so far is in the stream. From then on the queue sends each launch at once. The stream lasts as
   long as the queue. */
#define CL_QUEUE_CUDA_STREAM_VERDIGRIS 0x7E00

/* A buffer over `size` bytes of CUDA memory at `pointer`, which must outlive the buffer and its commands. The context
   has one device, and `flags` has no host pointer flag. Get the function, clCreateBufferFromCudaPointerVERDIGRIS, from
   clGetExtensionFunctionAddressForPlatform. */
typedef cl_mem(CL_API_CALL *clCreateBufferFromCudaPointerVERDIGRIS_fn)(cl_context context, cl_mem_flags flags,
                                                                       cl_ulong pointer, size_t size,
                                                                       cl_int *errcode_ret);

#endif
