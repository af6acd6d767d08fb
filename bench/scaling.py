"""Two ranks of one thread each beside one process, on the same work."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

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


def apart(*arguments: object) -> float:
    """The seconds of two unrelated processes at once, which shows what the machine's two cores can give."""
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(gpucli, *arguments, "--device", "cpu", "--threads", 1) for _ in range(2)]
        return max(float(run.result()["seconds"]) for run in runs)


def compare(name: str, command: Sequence[object], count: int) -> Iterator[Row]:
    turns = [
        (*on_ranks(2, *command, count), *on_ranks(1, *command, count), apart(*command, count // 2)) for _ in range(9)
    ]
    two, two_peak, one, one_peak, halves = zip(*turns, strict=True)
    # Other tenants of a host only ever add time, and add more to whatever waits for the slower of two cores.
    medians = f"medians {median(two):.3g} and {median(one):.3g}"
    note = (
        f"{medians}; two unrelated processes with half the work each, {min(halves):.3g} (median {median(halves):.3g})"
    )
    yield Row(name, "s, best of 9", min(two), min(one), note)
    yield Row(name, "MB of the largest rank", median(two_peak) / 1e6, median(one_peak) / 1e6)


def two_ranks(_: argparse.Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        graph, cipher = Path(folder) / "graph", Path(folder) / "cipher"
        gpucli("ising", "generate", "maxcut", "--size", 5000, "--out", graph)
        cipher.write_text(
            " ".join(str(3 * ord(letter) + at % 3) for at, letter in enumerate(2 * TEXT.replace(" ", "")))
        )
        yield from compare(
            "Ising, 5,000 spins, 256 replicas", ["ising", "solve", graph, "--steps", 10_000, "--replicas"], 256
        )
        yield from compare("Homophonic cipher, 128 chains", ["cipher", "solve", cipher, "--rounds", 7, "--chains"], 128)
        graph.write_text("2 1\n1 2 1\n")
        two, one = (median(on_ranks(ranks, "ising", "solve", graph)[1] for _ in range(5)) / 1e6 for ranks in (2, 1))
        yield Row("A graph of one edge", "MB of the largest rank", two, one, "what MPI itself takes for a second rank")


if __name__ == "__main__":
    main(__doc__, {"two-ranks": two_ranks})
