"""Checks CLBlast's matrix product against NumPy's, and times it."""

import ctypes
import time
from ctypes import byref, c_double, c_float, c_size_t, c_void_p

import numpy as np
import pyopencl as cl
import pyopencl.array as cla

ROW_MAJOR, AS_IS = 101, 111


def measure(queue: cl.CommandQueue, name: str, real: type[c_float] | type[c_double], n: int) -> None:
    gemm = ctypes.CDLL("libclblast.so.1")[f"CLBlast{name}"]
    x, y = np.random.default_rng(1).standard_normal((2, n, n)).astype(real)
    arrays = [cla.to_device(queue, array) for array in (x, y, np.zeros_like(x))]
    a, b, c = ((c_void_p(array.data.int_ptr), c_size_t(0), c_size_t(n)) for array in arrays)
    arguments = [ROW_MAJOR, AS_IS, AS_IS, *[c_size_t(n)] * 3, real(1), *a, *b, real(0), *c]
    times: list[float] = []
    start = time.perf_counter()
    while len(times) < 2 or time.perf_counter() < start + times[0] + 0.3:
        before = time.perf_counter()
        status = gemm(*arguments, byref(c_void_p(queue.int_ptr)), None)
        queue.finish()
        times.append(time.perf_counter() - before)
        assert status == 0, f"{name} gave {status}"
    np.testing.assert_allclose(arrays[2].get()[-16:], x[-16:].astype(float) @ y, atol=n * 10 * np.finfo(x.dtype).eps)
    print(f"{name} {n:5}: {2e-9 * n**3 / min(times):9.1f} GFLOP/s; the first call took {times[0]:.2f} s")


def main() -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    for n in (512, 4096) if queue.device.type & cl.device_type.GPU else (70,):
        measure(queue, "Sgemm", c_float, n)
        measure(queue, "Dgemm", c_double, n)


if __name__ == "__main__":
    main()
