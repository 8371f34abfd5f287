"""What the runner knows about each suite of the CTS."""

import os
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

IMAGE_SUITES = """cl_copy_images cl_fill_images cl_get_info cl_read_write_images image_streams kernel_image_methods
samplerless_reads"""
GROUPS = {
    "api": f"""allocations api basic buffers compiler computeinfo device_timer events mem_host_flags multiples printf
        profiling thread_dimensions {IMAGE_SUITES}""",
    "library": """atomics bruteforce commonfns contractions conversions geometrics half integer_ops relationals select
        vectors""",
    "modern": """c11_atomics cl_ext_cxx_for_opencl cl_khr_kernel_clock generic_address_space non_uniform_work_group
        spirv_new subgroups svm workgroups""",
    "extensions": "cl_ext_buffer_device_address cl_khr_command_buffer cl_khr_mutable_dispatch",
}

# Many tests size their data by the device's memory, so a quick run has the driver report this many MiB.
# The first pattern that matches counts.
QUICK_MEMORY = {
    "allocations/*": None,
    "basic/async_strided_*": 16,
    "image_streams/*:read:*": 2,
    "image_streams/*": 64,
    **{f"{suite}/*": 16 for suite in IMAGE_SUITES.split() if suite != "image_streams"},
    "*": 512,
}
QUICK_ARGUMENTS = {
    "allocations": ["1%"],
    "bruteforce": ["-[1024]"],
    "conversions": ["-[4096]"],
    "half": ["-[4096]"],
    "c11_atomics": ["-noGlobalVariables", "-noGenericAddressSpace", "-internalIterations", "100", "-continueOnError"],
}

FLOATS = ["half", "float", "double"]
TYPES = ["uchar", "char", "ushort", "short", "uint", "int", "ulong", "long", *FLOATS]
CHANNEL_TYPES = [f"CL_{kind}_INT{bits}" for kind in ("SNORM", "UNORM") for bits in (8, 16)]
CHANNEL_TYPES += [f"CL_{kind}_INT{bits}" for kind in ("SIGNED", "UNSIGNED") for bits in (8, 16, 32)]
CHANNEL_TYPES += ["CL_HALF_FLOAT", "CL_FLOAT"]


@dataclass
class Suite:
    name: str
    program: Path
    arguments: list[str]
    tests: list[str]
    usual_seconds: float = 3
    shares_process: bool = True
    quick: bool = False

    @property
    def group(self) -> str | None:
        return next((group for group, names in GROUPS.items() if self.name in names.split()), None)

    @property
    def runs_alone(self) -> bool:
        return self.name == "allocations"

    def selectors(self, test: str) -> list[str]:
        """The arguments that select a sub-test."""
        return [test]

    def memory_for(self, test: str) -> int | None:
        """The MiB that the driver should report, if they are limited."""
        limits = (limit for pattern, limit in QUICK_MEMORY.items() if fnmatchcase(f"{self.name}/{test}", pattern))
        return next(limits) if self.quick else None


class Conversions(Suite):
    """This suite has one long sub-test, which runs no conversion at all if it is selected by name.

    It is run in parts, `conversions:TYPE`, each naming every conversion to one type.
    """

    def selectors(self, test: str) -> list[str]:
        to = test.partition(":")[2]
        saturations = [""] if to in FLOATS else ["", "_sat"]
        roundings = ["", "_rte", "_rtp", "_rtn", "_rtz"]
        return [f"{to}{sat}{rounding}_{source}" for source in TYPES for sat in saturations for rounding in roundings]


class ImageStreams(Suite):
    """This suite's longest sub-tests are run in parts, `KIND:ACCESS`, with reads further split by channel type."""

    LONG = ("1Darray", "2D", "2Darray", "3D")

    def selectors(self, test: str) -> list[str]:
        return test.split(":")


def find_suites(folder: Path, quick: bool, overrides: dict[str, list[str]]) -> list[Suite]:
    suites: list[Suite] = []
    for program in sorted(folder.resolve().rglob("test_*")):
        if not (program.is_file() and os.access(program, os.X_OK)):
            continue
        name = program.name.removeprefix("test_")
        arguments = overrides.get(name, QUICK_ARGUMENTS.get(name, []) if quick else [])
        if name == "conversions":
            parts = [f"conversions:{to}" for to in TYPES]
            suites.append(Conversions(name, program, arguments, parts, usual_seconds=60, shares_process=False))
        else:
            listing = subprocess.run([program, "--list"], capture_output=True, text=True, check=True, timeout=60)
            tests = [line.strip() for line in listing.stdout.splitlines() if line.startswith("\t")]
            if name == "image_streams":
                accesses = ["write", "read_write", *(f"read:{channel}" for channel in CHANNEL_TYPES)]
                parts = [f"{test}:{access}" for test in ImageStreams.LONG for access in accesses]
                parts += [test for test in tests if test not in ImageStreams.LONG]
                suites.append(ImageStreams(name, program, arguments, parts, usual_seconds=15, shares_process=False))
            else:
                suites.append(Suite(name, program, arguments, tests))
        suites[-1].quick = quick
    return suites
