"""The Ising solver beside compiled PyTorch on a GPU and the simulated-bifurcation package on the CPU."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from harness import Row, gpucli, gset_edges, instance, main, median_seconds
from torch_peer import graphed, seconds_on_gpu


def couplings(path: Path) -> torch.Tensor:
    """J of a G-set file."""
    size, edges = gset_edges(path)
    rows, columns, weights = np.array(edges).T
    upper = np.zeros((size, size), np.float32)
    upper[rows.astype(int), columns.astype(int)] = -weights
    return torch.from_numpy(upper + upper.T)


def step_time(path: Path, steps: int, *flags: object) -> tuple[float, str]:
    """Microseconds of a whole discrete solve over its steps, so set-up and polishing count. The median of three."""
    runs = [gpucli("ising", "solve", path, "--algorithm", "discrete", "--steps", steps, *flags) for _ in range(3)]
    return statistics.median(run["seconds"] for run in runs) / steps * 1e6, runs[0]["kernel"]


def discrete_update(
    x: torch.Tensor, y: torch.Tensor, field: torch.Tensor, detuning: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    y = y + detuning * x + 0.01 * field
    x = x + y
    y = y.masked_fill(x.abs() > 1, 0)
    x = x.clamp(-1, 1)
    return x, y, x.sign().half()


def pytorch_step_time(matrix: torch.Tensor, replicas: int) -> float:
    """Microseconds of a float16 product and a compiled update, replayed from a CUDA graph."""
    steps = 100
    update = torch.compile(discrete_update, dynamic=False)
    weights = matrix.cuda().half()
    start = torch.rand(replicas, len(matrix), device="cuda") * 0.2 - 0.1
    detuning = torch.tensor(-0.5, device="cuda")

    def run() -> None:
        x, y, spins = start, start.clone(), start.sign().half()
        for _ in range(steps):
            x, y, spins = update(x, y, spins @ weights, detuning)

    return seconds_on_gpu(graphed(run), 2) / steps * 1e6


def steps_beside_pytorch(options: argparse.Namespace, shorter: int) -> list[Row]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        gaussian = Path(folder) / "gaussian"
        gpucli("ising", "generate", "gaussian", "--size", 2000, "--out", gaussian)
        for name, path, steps in [
            ("K2000", instance(options, "K2000"), 200_000),
            ("2,000 spins, dense normal weights", gaussian, 50_000),
            ("G22", instance(options, "G22"), 200_000),
        ]:
            ours, kernel = step_time(path, steps // shorter, "--device", "cuda", "--replicas", 1024)
            theirs = pytorch_step_time(couplings(path), 1024)
            rows.append(Row(f"{name}, 1,024 replicas", "µs a step", ours, theirs, f"{kernel}; compiled PyTorch"))
    return rows


def cuda_steps(options: argparse.Namespace) -> list[Row]:
    return steps_beside_pytorch(options, shorter=1)


def portable_steps(options: argparse.Namespace) -> list[Row]:
    with mock.patch.dict(os.environ, GPU_PORTABLE_KERNELS="1"):
        return steps_beside_pytorch(options, shorter=4)


def package_step_time(matrix: torch.Tensor, replicas: int, steps: int) -> float:
    import simulated_bifurcation

    def run() -> None:
        simulated_bifurcation.maximize(
            matrix,
            domain="spin",
            mode="discrete",
            agents=replicas,
            max_steps=steps,
            early_stopping=False,
            verbose=False,
        )

    return median_seconds(run, 3) / steps * 1e6


def cpu_steps(options: argparse.Namespace) -> list[Row]:
    torch.set_num_threads(options.threads)
    rows = []
    for name in ("K2000", "G22"):
        path = instance(options, name)
        ours, kernel = step_time(path, 5000, "--device", "cpu", "--replicas", 128, "--threads", options.threads)
        theirs = package_step_time(couplings(path), 128, 500)
        label = f"{name}, 128 replicas, {options.threads} threads"
        rows.append(Row(label, "µs a step", ours, theirs, f"{kernel}; simulated-bifurcation"))
    return rows


if __name__ == "__main__":
    main(
        __doc__,
        {"cuda-steps": cuda_steps, "portable-steps": portable_steps, "cpu-steps": cpu_steps},
    )
