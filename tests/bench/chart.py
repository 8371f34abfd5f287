#!/usr/bin/env python3
"""Draws the speed ratios of `bench kernels`, read from standard input, as an SVG on standard output."""

import math
import re
import sys

ROW, WIDTH, LEFT, TOP = 15, 760, 170, 30
# The scale is logarithmic, in pixels for each doubling. Longer bars are cut at the edge.
DOUBLING, PARITY, LONGEST = 110, LEFT + 40, 20


def position(ratio: float) -> float:
    return PARITY + DOUBLING * math.log2(min(max(ratio, 0.8), LONGEST))


def main() -> None:
    found = re.findall(r"^\| (\w+) +\|.* us \| +([\d.]+) \|$", sys.stdin.read(), re.MULTILINE)
    rows = sorted(((float(ratio), name) for name, ratio in found), reverse=True)
    bottom = TOP + ROW * len(rows)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 8}" font-family="sans-serif">')
    print('<rect width="100%" height="100%" fill="white"/><g font-size="11">')
    for tick in (1, 2, 4, 8, 16):
        x, label = position(tick), f"{tick}x" if tick > 1 else "NVIDIA's OpenCL"
        print(f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{"#ddd" if tick > 1 else "black"}"/>')
        print(f'<text x="{x:.0f}" y="{TOP - 10}" text-anchor="middle">{label}</text>')
    for index, (ratio, name) in enumerate(rows):
        y, (start, end) = TOP + ROW * index, sorted((PARITY, position(ratio)))
        colour = "#2e9c87" if ratio >= 1 else "#c4622d"
        print(f'<text x="{LEFT}" y="{y + 10}" text-anchor="end">{name}</text>', end="")
        print(f'<rect x="{start:.1f}" y="{y}" width="{end - start:.1f}" height="{ROW - 3}" fill="{colour}"/>', end="")
        print(f'<text x="{end + 4:.0f}" y="{y + 10}">{ratio:.2f}</text>')
    print("</g></svg>")


if __name__ == "__main__":
    main()
