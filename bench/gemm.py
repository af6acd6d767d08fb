"""The matrix product beside cuBLAS float32, as gemm_bench times it."""

import argparse
import os
from collections.abc import Iterator
from functools import partial
from unittest import mock

from harness import Row, find_program, main, output_of

PARTS = ("square", "complex", "error", "host", "ordinary", "shapes", "drawn", "layers")


def rows_of(part: str, _: argparse.Namespace) -> Iterator[Row]:
    for line in output_of(find_program("gemm_bench"), part).splitlines():
        name, unit, ours, peer, note = line.split("\t")
        yield Row(name, unit, float(ours), float(peer), note)


def portable(options: argparse.Namespace) -> list[Row]:
    with mock.patch.dict(os.environ, GPU_PORTABLE_KERNELS="1"):
        return [row for row in rows_of("square", options) if row.name.startswith("Default")]


if __name__ == "__main__":
    main(__doc__, {"portable": portable, **{part: partial(rows_of, part) for part in PARTS}})
