"""Tensor operations and a conv net beside PyTorch and NumPy. Usage: tensor.py large small conv cpu"""

import argparse
from collections.abc import Callable

import numpy as np
import torch
from harness import Row, figures_of, main, median_seconds
from numpy.typing import NDArray
from torch_peer import graphed, seconds_on_gpu

# Each operation's title, and how many arrays of the full size it must read or write.
OPERATIONS = {
    "add": ("Add", 3),
    "exp": ("Exp", 2),
    "relu": ("ReLU", 2),
    "add_row": ("Add a row", 2),
    "mul_column": ("Multiply by a column", 2),
    "transpose": ("Transpose", 2),
    "sum_0": ("Sum, axis 0", 1),
    "sum_1": ("Sum, axis 1", 1),
    "max_0": ("Max, axis 0", 1),
    "max_1": ("Max, axis 1", 1),
    "softmax": ("Softmax", 2),
}


def in_torch(a: torch.Tensor, b: torch.Tensor) -> dict[str, Callable[[], object]]:
    row, column = b[0].clone(), b[:, :1].clone()
    return {
        "add": lambda: a + b,
        "exp": a.exp,
        "relu": a.relu,
        "add_row": lambda: a + row,
        "mul_column": lambda: a * column,
        "transpose": a.T.contiguous,
        "sum_0": lambda: a.sum(0),
        "sum_1": lambda: a.sum(1),
        "max_0": lambda: a.amax(0),
        "max_1": lambda: a.amax(1),
        "softmax": lambda: a.softmax(1),
    }


def in_numpy(a: NDArray[np.float32], b: NDArray[np.float32]) -> dict[str, Callable[[], object]]:
    row, column = b[0].copy(), b[:, :1].copy()
    return {
        "add": lambda: a + b,
        "exp": lambda: np.exp(a),
        "relu": lambda: np.maximum(a, 0),
        "add_row": lambda: a + row,
        "mul_column": lambda: a * column,
        "transpose": lambda: np.ascontiguousarray(a.T),
        "sum_0": lambda: a.sum(0),
        "sum_1": lambda: a.sum(1),
        "max_0": lambda: a.max(0),
        "max_1": lambda: a.max(1),
    }


def large(_: argparse.Namespace) -> list[Row]:
    side = 16384
    times = figures_of("tensor_bench", "cuda", 0, "large", side)
    a, b = torch.rand(2, side, side, device="cuda")
    copy_rate = 2 * a.nbytes / seconds_on_gpu(lambda: b.copy_(a))
    rows = []
    for name, peer in in_torch(a, b).items():
        title, passes = OPERATIONS[name]
        rate = passes * a.nbytes / times[name]
        note = f"{rate / 1e9:.0f} GB/s, {rate / copy_rate:.0%} of the copy rate of {copy_rate / 1e9:.0f}"
        rows.append(Row(f"{title}, {side}²", "µs", times[name] * 1e6, seconds_on_gpu(peer) * 1e6, note))
    return rows


def small(_: argparse.Namespace) -> list[Row]:
    times = figures_of("tensor_bench", "cuda", 0, "small")
    a, b = torch.rand(2, 32, 32, device="cuda")
    return [
        Row("Add, 32²", "µs", times["add"] * 1e6, seconds_on_gpu(lambda: a + b, 2000) * 1e6),
        Row("Sum, 32²", "µs", times["sum"] * 1e6, seconds_on_gpu(lambda: b.sum(1), 2000) * 1e6),
    ]


def conv_net_step(device: str) -> Callable[[], None]:
    nn = torch.nn
    torch.backends.cudnn.allow_tf32 = False
    stages = [(nn.Conv2d(i, o, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)) for i, o in ((1, 32), (32, 64))]
    net = nn.Sequential(*stages[0], *stages[1], nn.Flatten(), nn.Linear(64 * 7 * 7, 10)).to(device)
    adam = torch.optim.Adam(net.parameters(), fused=True, capturable=device == "cuda")
    images = torch.randn(128, 1, 28, 28, device=device)
    labels = torch.arange(128, device=device) % 10

    def step() -> None:
        adam.zero_grad()
        nn.functional.cross_entropy(net(images), labels).backward()
        adam.step()

    return step


def conv(_: argparse.Namespace) -> list[Row]:
    steps = 10_000
    figures = figures_of("tensor_bench", "cuda", 0, "conv", steps)
    step = conv_net_step("cuda")
    growth = f"{figures['memory_before'] / 1e6:.1f} MB before them"
    return [
        Row("Conv net step, eager", "µs", figures["eager"] * 1e6, seconds_on_gpu(step) * 1e6),
        Row("Conv net step, replayed", "µs", figures["replayed"] * 1e6, seconds_on_gpu(graphed(step)) * 1e6),
        Row(f"Conv net memory after {steps} steps", "MB", figures["memory_after"] / 1e6, note=growth),
    ]


def cpu(options: argparse.Namespace) -> list[Row]:
    side = 8192
    torch.set_num_threads(options.threads)
    times = figures_of("tensor_bench", "cpu", options.threads, "large", side)
    a, b = torch.rand(2, side, side)
    peers = {"PyTorch": in_torch(a, b), "NumPy": in_numpy(np.array(a.numpy()), np.array(b.numpy()))}
    rows = []
    for name, (title, _) in OPERATIONS.items():
        theirs = {peer: median_seconds(calls[name]) * 1e3 for peer, calls in peers.items() if name in calls}
        note = ", ".join(f"{peer} {time:.3g}" for peer, time in theirs.items())
        rows.append(
            Row(f"{title}, {side}², {options.threads} threads", "ms", times[name] * 1e3, min(theirs.values()), note)
        )
    step = figures_of("tensor_bench", "cpu", options.threads, "conv", 0)["eager"]
    peer_step = median_seconds(conv_net_step("cpu"), 11)
    return [*rows, Row(f"Conv net step, {options.threads} threads", "ms", step * 1e3, peer_step * 1e3, "PyTorch")]


if __name__ == "__main__":
    main(__doc__, {"large": large, "small": small, "conv": conv, "cpu": cpu})
