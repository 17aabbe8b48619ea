"""Writes conductivity.npy: a made-up map of patches of rock, each with some grain.

Usage: python3 make_conductivity.py [FILE]
"""

import random
import struct
import sys
from pathlib import Path

SIDE = 258
PATCHES = 24


def conductivities() -> list[float]:
    draw = random.Random(1).random
    patches = [(SIDE * draw(), SIDE * draw(), 0.05 + 0.85 * draw()) for _ in range(PATCHES)]

    def nearest(y: int, x: int) -> float:
        return min(((y - py) * (y - py) + (x - px) * (x - px), k) for py, px, k in patches)[1]

    return [nearest(y, x) * (0.9 + 0.2 * draw()) for y in range(SIDE) for x in range(SIDE)]


def npy(values: list[float]) -> bytes:
    header = repr({"descr": "<f8", "fortran_order": False, "shape": (SIDE, SIDE)})
    padded = header.ljust(117).encode() + b"\n"  # so that the values start at byte 128
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(padded)) + padded
    return start + struct.pack(f"<{len(values)}d", *values)


if __name__ == "__main__":
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("conductivity.npy")
    path.write_bytes(npy(conductivities()))
