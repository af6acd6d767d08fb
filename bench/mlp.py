"""MLP training beside PyTorch. --data is a folder with MNIST's four IDX files."""

import argparse
import gzip
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from harness import Row, build_original, find_program, gpucli, main, median_seconds, output_of
from torch_peer import graphed, seconds_on_gpu

PEER_STEPS = 50


def mnist(options: argparse.Namespace) -> Path:
    if options.data is None:
        raise SystemExit("this part needs --data, a folder with MNIST")
    return Path(options.data)


def our_step(options: argparse.Namespace, hidden: str, batch: int, *flags: object) -> tuple[float, str]:
    """Microseconds in the median epoch, with its shuffling and without its test."""
    run = gpucli("mlp", "train", mnist(options), "--hidden", hidden, "--batch", batch, "--epochs", 5, *flags)
    return batch / statistics.median(run["samples_per_second"]) * 1e6, run["kernel"]


def peer_steps(hidden: str, batch: int, device: str, adam: bool = False) -> Callable[[], None]:
    """Its batches lie ready, so it neither shuffles nor gathers."""
    widths = [784, *map(int, hidden.split(",")), 10]
    layers = [
        part for pair in zip(widths, widths[1:], strict=False) for part in (torch.nn.Linear(*pair), torch.nn.ReLU())
    ]
    net = torch.nn.Sequential(*layers[:-1]).to(device)
    optimizer = (
        torch.optim.Adam(net.parameters(), fused=True, capturable=True)
        if adam
        else torch.optim.SGD(net.parameters(), lr=0.01, fused=True)
    )
    images = torch.randn(PEER_STEPS, batch, 784, device=device)
    labels = torch.randint(10, (PEER_STEPS, batch), device=device)

    def steps() -> None:
        for x, y in zip(images, labels, strict=True):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(net(x), y).backward()
            optimizer.step()

    return steps


def cuda(options: argparse.Namespace) -> list[Row]:
    rows = []
    for hidden, batch, precision, optimizer in [
        ("1024", 32, "float32", "sgd"),
        ("1024", 32, "float32", "adam"),
        ("1024", 1024, "float32", "sgd"),
        ("1024", 1024, "tf32", "sgd"),
        ("1024,512,256", 32, "float32", "sgd"),
        ("1024,1024,1024", 256, "float32", "sgd"),
        ("1024,512,256", 1024, "float32", "sgd"),
    ]:
        ours, kernel = our_step(
            options, hidden, batch, "--device", "cuda", "--precision", precision, "--optimizer", optimizer
        )
        torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
        theirs = seconds_on_gpu(graphed(peer_steps(hidden, batch, "cuda", optimizer == "adam")), 3) / PEER_STEPS * 1e6
        rows.append(
            Row(
                f"784-{hidden.replace(',', '-')}-10, batch {batch}, {optimizer}, {precision}",
                "µs a step",
                ours,
                theirs,
                kernel,
            )
        )
    return rows


def original(options: argparse.Namespace) -> list[Row]:
    """Its recipe is libgpu's with --limit 10000. It reads raw files from data/."""
    if options.original is None:
        raise SystemExit("this part needs --original, the source of v5.cu")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").mkdir()
        images, labels = (
            gzip.decompress((mnist(options) / f"train-{part}-ubyte.gz").read_bytes())
            for part in ("images-idx3", "labels-idx1")
        )
        (np.frombuffer(images, np.uint8, 784 * 10_000, 16) / np.float32(255)).tofile(folder / "data/X_train.bin")
        np.frombuffer(labels, np.uint8, 10_000, 8).astype(np.int32).tofile(folder / "data/y_train.bin")
        program = build_original(options.original.resolve(), folder)
        seconds = statistics.median(
            float(output_of(program, folder=folder).split("Total training time:")[1].split()[0]) for _ in range(3)
        )
    ours, kernel = our_step(options, "1024", 32, "--device", "cuda", "--limit", 10_000)
    return [Row("784-1024-10, batch 32, beside the original", "µs a step", ours, seconds / 3120 * 1e6, kernel)]


def cpu(options: argparse.Namespace) -> list[Row]:
    torch.set_num_threads(options.threads)
    rows = []
    for hidden, batch in [("1024", 32), ("1024,512,256", 256)]:
        ours, _ = our_step(options, hidden, batch, "--device", "cpu", "--threads", options.threads, "--limit", 10240)
        theirs = median_seconds(peer_steps(hidden, batch, "cpu")) / PEER_STEPS * 1e6
        rows.append(
            Row(
                f"784-{hidden.replace(',', '-')}-10, batch {batch}, {options.threads} threads",
                "µs a step",
                ours,
                theirs,
            )
        )
    return rows


def most_gpu_memory(*arguments: object) -> int:
    """The most bytes that the GPU loses while gpucli runs, whoever allocates them."""
    least = before = torch.cuda.mem_get_info()[0]
    with subprocess.Popen(
        [str(find_program("gpucli")), *map(str, arguments), "--device", "cuda"], stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            least = min(least, torch.cuda.mem_get_info()[0])
            time.sleep(0.002)
    if process.returncode != 0:
        raise SystemExit(f"gpucli {arguments} failed")
    return int(before - least)


def memory(options: argparse.Namespace) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        tiny = Path(folder) / "tiny.csv"
        tiny.write_text("0.5,a\n1.5,b\n")
        context = most_gpu_memory("mlp", "train", tiny, "--hidden", 1, "--epochs", 5000)
    used = most_gpu_memory("mlp", "train", mnist(options), "--recipe", "original") - context
    return [
        Row("GPU memory for all of MNIST", "MB", used / 1e6, note=f"beyond the {context / 1e6:.0f} of a two-row run")
    ]


def accuracy(options: argparse.Namespace) -> list[Row]:
    rows = []
    for flags in [
        "--recipe auto",
        "--recipe original --limit 10000",
        "--optimizer momentum --lr 0.02 --schedule cosine",
    ]:
        run = gpucli("mlp", "train", mnist(options), "--device", options.device, *flags.split())
        rows.append(
            Row(f"`{flags}`", "% right", 100 * run["test_accuracy"], note=f"{run['seconds']:.3f} s on {run['device']}")
        )
    return rows


if __name__ == "__main__":
    main(__doc__, {"cuda": cuda, "original": original, "cpu": cpu, "memory": memory, "accuracy": accuracy})
