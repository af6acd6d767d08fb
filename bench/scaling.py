"""Two ranks of one thread each beside one process, on the same work."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, find_program, gpucli, main

# Runs a rank, and leaves its peak memory in a file.
MEASURE = """
import os, resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
with open(f"{sys.argv[1]}/peak-{os.getpid()}", "w") as file:
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, file=file)
sys.exit(status)
"""
TEXT = (
    "a long road leads from the coast to the high pastures and those who walk it in the spring will meet the herds "
    "coming up from the winter barns with their bells and dogs and children running on ahead to open every gate "
)


def on_ranks(ranks: int, *arguments: object) -> tuple[float, float]:
    """The seconds of the work, and the peak resident bytes of the largest rank."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["mpirun", "-n", ranks, sys.executable, "-c", MEASURE, folder, find_program("gpucli-mpi"), *arguments]
        as_root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        flags = ["--device", "cpu", "--threads", "1", "--json"]
        output = subprocess.check_output([*map(str, command), *flags], env=os.environ | as_root)
        return json.loads(output)["seconds"], max(int(path.read_text()) for path in Path(folder).iterdir())


def two_ranks(_: argparse.Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        graph, cipher = Path(folder) / "graph", Path(folder) / "cipher"
        gpucli("ising", "generate", "maxcut", "--size", 5000, "--out", graph)
        cipher.write_text(
            " ".join(str(3 * ord(letter) + at % 3) for at, letter in enumerate(2 * TEXT.replace(" ", "")))
        )
        for name, arguments in {
            "Ising, 5,000 spins, 256 replicas": ("ising", "solve", graph, "--replicas", 256, "--steps", 10_000),
            "Homophonic cipher, 128 chains": ("cipher", "solve", cipher, "--chains", 128, "--rounds", 7),
        }.items():
            runs = [(on_ranks(2, *arguments), on_ranks(1, *arguments)) for _ in range(5)]
            for at, (unit, scale) in enumerate([("s", 1), ("MB of the largest rank", 1e6)]):
                two, one = (statistics.median(run[side][at] for run in runs) / scale for side in range(2))
                yield Row(name, unit, two, one, "two ranks; one rank")


if __name__ == "__main__":
    main(__doc__, {"two-ranks": two_ranks})
