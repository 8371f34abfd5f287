"""Every registered OpenCL platform and PyTorch take turns on the same numbers, in one process."""

import numpy as np
import pyopencl as cl
import torch


def add(platform: cl.Platform, values: np.ndarray, step: int) -> None:
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    source = f"kernel void add(global int *x) {{ x[get_global_id(0)] += {step}; }}"
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(context, source).build().add(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)


def main() -> None:
    platforms = cl.get_platforms()
    if len(platforms) < 2:
        raise SystemExit("this needs a second OpenCL platform")
    tensor = torch.arange(1 << 21, dtype=torch.int32, device="cuda")
    expected = np.arange(len(tensor))
    for step, platform in enumerate(2 * platforms, start=1):
        values = (2 * tensor).cpu().numpy()
        add(platform, values, step)
        tensor.copy_(torch.from_numpy(values))
        expected = 2 * expected + step
    np.testing.assert_array_equal(tensor.cpu().numpy(), expected)
    print("Right after two turns each:", *(f"{platform.name}," for platform in platforms), "and PyTorch.")


if __name__ == "__main__":
    main()
