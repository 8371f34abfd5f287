"""PyOpenCL's arrays, checked against NumPy. Run: scripts/run python3 examples/pyopencl_arrays.py"""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl import algorithm, clmath, clrandom


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    print(f"{queue.device.platform.name}: {queue.device.name}")

    rng = np.random.default_rng(1)
    x, y = rng.random((2, 50_000), dtype=np.float32)
    keys = rng.integers(0, 256, len(x), dtype=np.int32)
    dx, dy, dkeys = (cla.to_device(queue, array) for array in (x, y, keys))
    sort = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])

    results = {
        "arithmetic": ((2 * dx + dy / 3).get(), 2 * x + y / 3),
        "math": ((clmath.sin(dx) * clmath.exp(dy)).get(), np.sin(x) * np.exp(y)),
        "dot product": (cla.dot(dx, dy).get(), np.dot(x.astype(np.float64), y)),
        "maximum": (cla.max(dx).get(), x.max()),
        "prefix sum": (cla.cumsum(dkeys).get(), keys.cumsum()),
        "sort": (sort(dkeys, key_bits=8)[0][0].get(), np.sort(keys)),
    }
    for name, (got, expected) in results.items():
        np.testing.assert_allclose(got, expected, rtol=1e-5 if got.dtype.kind == "f" else 0, err_msg=name)
        print(f"{name}: right")
    mean = clrandom.rand(queue, len(x), np.float32).get().mean()
    np.testing.assert_allclose(mean, 0.5, atol=0.02)
    print("random numbers: right")


if __name__ == "__main__":
    main()
