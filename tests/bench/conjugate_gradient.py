"""A conjugate-gradient solve on small PyOpenCL arrays, timed on each platform in turn."""

import statistics
import time
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from pyopencl.elementwise import ElementwiseKernel

SIZE = 4096
ITERATIONS = 100


class Solver:
    """Solves 2.1 x[i] - x[i - 1] - x[i + 1] = b[i]."""

    def __init__(self, platform: Any) -> None:  # noqa: ANN401
        context = cl.Context(platform.get_devices()[:1])
        self.name: str = platform.name
        self.queue = cl.CommandQueue(context)
        operation = f"y[i] = 2.1 * x[i] - (i > 0 ? x[i - 1] : 0) - (i < {SIZE - 1} ? x[i + 1] : 0)"
        self.multiply = ElementwiseKernel(context, "double *y, double *x", operation)

    def seconds(self) -> float:
        b = np.random.default_rng(1).random(SIZE)
        start = time.perf_counter()
        r = cla.to_device(self.queue, b)
        x, p, q = cla.zeros_like(r), r.copy(), cla.empty_like(r)
        square = cla.dot(r, r).get().item()
        for _ in range(ITERATIONS):
            self.multiply(q, p)
            step = square / cla.dot(p, q).get().item()
            x += step * p
            r -= step * q
            previous, square = square, cla.dot(r, r).get().item()
            p = r + (square / previous) * p
        solution = x.get()
        elapsed = time.perf_counter() - start
        np.testing.assert_allclose(np.convolve(solution, [-1, 2.1, -1], "same"), b, atol=1e-9)
        return elapsed


def main() -> None:
    solvers = sorted(map(Solver, cl.get_platforms()), key=lambda solver: solver.name != "Verdigris")
    rounds = [[solver.seconds() for solver in solvers] for _ in range(6)][1:]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for solver, median in zip(solvers, medians, strict=True):
        print(f"{solver.name}: {1e6 * median / ITERATIONS:.0f} us an iteration")
    if len(medians) == 2:
        print(f"Speed ratio: {medians[1] / medians[0]:.2f}")


if __name__ == "__main__":
    main()
