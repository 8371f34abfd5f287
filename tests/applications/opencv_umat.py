"""Runs OpenCV's image operations on UMats, checks them against its CPU results, and times them."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

# Each takes a colour and a grey image.
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "cvtColor": lambda colour, _: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
    "GaussianBlur": lambda colour, _: cv2.GaussianBlur(colour, (7, 7), 1.5),
    "medianBlur": lambda _, grey: cv2.medianBlur(grey, 5),
    "bilateralFilter": lambda _, grey: cv2.bilateralFilter(grey, 7, 30, 3),
    "Sobel": lambda _, grey: cv2.Sobel(grey, cv2.CV_16S, 1, 0),
    "dilate": lambda _, grey: cv2.dilate(grey, np.ones((5, 5), np.uint8)),
    "resize": lambda colour, _: cv2.resize(colour, None, fx=1.5, fy=0.75),
    "pyrDown": lambda colour, _: cv2.pyrDown(colour),
    "equalizeHist": lambda _, grey: cv2.equalizeHist(grey),
    "Canny": lambda _, grey: cv2.Canny(grey, 20, 60),
}


def best_milliseconds(operation: Callable[..., Any], *images: object) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        operation(*images)
        cv2.ocl.finish()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main(programs: Path) -> int:
    os.environ.update(
        OPENCV_OPENCL_DEVICE=":ALL:0", OPENCV_OPENCL_RAISE_ERROR="1", OPENCV_OPENCL_CACHE_DIR=str(programs)
    )
    device = cv2.ocl.Device.getDefault()
    print(f"OpenCV {cv2.__version__} on {device.name()}")
    size = (3840, 2160) if device.type() & cv2.ocl.Device_TYPE_GPU else (320, 240)
    noise = np.random.default_rng(1).integers(0, 256, (size[1] // 16, size[0] // 16, 3), dtype=np.uint8)
    colour = cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC)
    images = colour, cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    on_device = [cv2.UMat(image) for image in images]

    def stored() -> int:
        return sum(path.stat().st_size for path in programs.rglob("*.bin"))

    failed = 0
    for name, operation in OPERATIONS.items():
        before = stored()
        difference = cv2.absdiff(operation(*on_device).get(), operation(*images))
        # OpenCV's two paths round differently, and it falls back to the CPU without a word when a build fails.
        apart, built = np.mean(difference > 1), stored() > before
        failed += apart > 0.001 or not built
        milliseconds = best_milliseconds(operation, *on_device)
        print(f"{name:16}{milliseconds:8.3f} ms, {apart:.3%} off by over 1{'' if built else ', no program was built'}")
    print(f"{len(OPERATIONS) - failed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(folder)))
