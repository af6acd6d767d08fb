"""The Ising solver's time and memory on large problems."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Row, gpucli, main, use_own_binding

use_own_binding()
import libgpu  # noqa: E402
from libgpu import ising  # noqa: E402


def memory(options: argparse.Namespace) -> Iterator[Row]:
    """A child's peak starts at its parent's, so this process must stay small."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large"
        for family, weights in [("maxcut", "unit"), ("ising", "real")]:
            edges = gpucli("ising", "generate", family, "--size", 10**6, "--degree", 10, "--out", path)["couplings"]
            run = gpucli("ising", "solve", path, "--device", options.device, "--replicas", 64, "--steps", 20)
            on_gpu = 0 if run["device"] == "cpu" else run["memory"]
            note = "the process's peak" + (f", and {on_gpu / 1e9:.2f} on the GPU" if on_gpu else "")
            name = f"A million spins, {edges:,} {weights} edges, 64 replicas"
            yield Row(name, "GB", (run["resident"] + on_gpu) / 1e9, note=note)


def doubled_edges(options: argparse.Namespace) -> Iterator[Row]:
    for algorithm in ("discrete", "annealing"):
        for degree in (10, 20, 40):
            problem = ising.Problem.generate("maxcut", 200_000, degree=degree)
            with libgpu.Context(options.device, threads=options.threads) as context:
                steps = 100 if context.device == "cpu" else 2000
                runs = [
                    ising.solve(problem, algorithm=algorithm, replicas=64, steps=count, context=context)
                    for count in (10, 10, 10 + steps)
                ]
                name = f"200,000 spins, {problem.num_couplings:,} edges, {algorithm}"
                note = f"{runs[0].kernel}; the context's peak is {context.memory_usage().peak / 1e6:.0f} MB"
                yield Row(name, "µs a step", 1e6 * (runs[2].seconds - runs[1].seconds) / steps, note=note)


def huge_dense(options: argparse.Namespace) -> Iterator[Row]:
    spins = 100_000
    problem = ising.Problem.generate("complete", spins)
    with libgpu.Context(options.device) as context:
        found = ising.solve(problem, time_limit=5, context=context)
        # A cut is half the total weight less half the energy, and the total is of the order of the number of spins.
        note = (
            f"about {2 * found.objective / spins**1.5:.3f} of N^1.5 in energy, where the ground state has 0.763; "
            f"{found.seconds:.3g} s, {found.kernel}, {context.memory_usage().peak / 1e9:.1f} GB on {context.device}"
        )
        yield Row("100,000 spins, dense ±1, a limit of 5 s", "cut", found.objective, note=note)


if __name__ == "__main__":
    main(__doc__, {"memory": memory, "doubled-edges": doubled_edges, "huge-dense": huge_dense})
