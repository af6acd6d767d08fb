"""The matrix product beside cuBLAS float32, as gemm_bench times it."""

import argparse
from collections.abc import Iterator
from functools import partial

from harness import Row, find_program, main, output_of


def rows_of(part: str, _: argparse.Namespace) -> Iterator[Row]:
    for line in output_of(find_program("gemm_bench"), part).splitlines():
        name, unit, ours, peer, note = line.split("\t")
        yield Row(name, unit, float(ours), float(peer), note)


if __name__ == "__main__":
    main(__doc__, {part: partial(rows_of, part) for part in ("square", "error", "shapes", "drawn", "host")})
