"""MLP training beside PyTorch. --data is a folder with MNIST's four IDX files."""

import argparse
import gzip
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from harness import Row, build_original, find_program, gpucli, main, median_seconds, output_of, use_own_binding
from torch_peer import graphed, seconds_on_gpu

PEER_STEPS = 50
MOST_VALUES = 25_000_000  # In the random samples of an epoch.
# Widths, and the batch.
SHAPES = [
    ((54, 100, 7), 200),
    ((54, 256, 256, 256, 7), 256),
    ((108, 128, 128, 2), 128),
    ((784, 1024, 10), 128),
    ((784, 512, 256, 10), 64),
    ((3072, 1024, 10), 32),
    ((784, 2048, 10), 32),
    ((768, 512, 100), 64),
    ((28, 512, 512, 512, 2), 4096),
    ((784, 4096, 4096, 10), 4096),
]


def mnist(options: argparse.Namespace) -> Path:
    if options.data is None:
        raise SystemExit("this part needs --data, a folder with MNIST")
    return Path(options.data)


def our_step(options: argparse.Namespace, hidden: str, batch: int, *flags: object) -> tuple[float, str]:
    """Microseconds in the median epoch, with its shuffling and without its test."""
    run = gpucli("mlp", "train", mnist(options), "--hidden", hidden, "--batch", batch, "--epochs", 5, *flags)
    return batch / statistics.median(run["samples_per_second"]) * 1e6, run["kernel"]


def mnist_widths(hidden: str) -> list[int]:
    return [784, *map(int, hidden.split(",")), 10]


def peer_steps(widths: Sequence[int], batch: int, device: str, adam: bool = False) -> Callable[[], None]:
    """Its batches lie ready, so it neither shuffles nor gathers."""
    layers = [
        part for pair in zip(widths, widths[1:], strict=False) for part in (torch.nn.Linear(*pair), torch.nn.ReLU())
    ]
    net = torch.nn.Sequential(*layers[:-1]).to(device)
    optimizer = (
        torch.optim.Adam(net.parameters(), fused=True, capturable=True)
        if adam
        else torch.optim.SGD(net.parameters(), lr=0.01, fused=True)
    )
    images = torch.randn(PEER_STEPS, batch, widths[0], device=device)
    labels = torch.randint(widths[-1], (PEER_STEPS, batch), device=device)

    def steps() -> None:
        for x, y in zip(images, labels, strict=True):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(net(x), y).backward()
            optimizer.step()

    return steps


def peer_step_on_gpu(widths: Sequence[int], batch: int, adam: bool) -> float:
    """Microseconds."""
    return seconds_on_gpu(graphed(peer_steps(widths, batch, "cuda", adam)), 1) / PEER_STEPS * 1e6


def our_adam_step(widths: Sequence[int], batch: int, members: int = 0) -> tuple[float, str]:
    """Microseconds in the median epoch on random samples, for a step of all members."""
    use_own_binding()
    from libgpu import mlp

    rows = batch * min(max(MOST_VALUES // (batch * widths[0]), 8), 500)
    random = np.random.default_rng(0)
    samples, labels = random.standard_normal((rows, widths[0]), np.float32), random.integers(widths[-1], size=rows)
    model = mlp.train(
        samples,
        labels,
        hidden=widths[1:-1],
        batch_size=batch,
        epochs=5,
        optimizer="adam",
        holdout=0,
        members=members,
        device="cuda",
    )
    speed = statistics.median(epoch.samples_per_second for epoch in model.history)
    return batch * max(members, 1) / speed * 1e6, model.report.kernel if model.report else ""


def shapes(_options: argparse.Namespace) -> Iterator[Row]:
    torch.backends.cuda.matmul.allow_tf32 = False
    for widths, batch in SHAPES:
        ours, kernel = our_adam_step(widths, batch)
        name = f"{'-'.join(map(str, widths))}, batch {batch}, adam"
        yield Row(name, "µs a step", ours, peer_step_on_gpu(widths, batch, adam=True), kernel)


def members(_options: argparse.Namespace) -> Iterator[Row]:
    widths, batch = SHAPES[1]
    peer = peer_step_on_gpu(widths, batch, adam=True)
    steps = {count: our_adam_step(widths, batch, members=count)[0] for count in (1, 8, 64)}
    for count, step in steps.items():
        name = f"{'-'.join(map(str, widths))}, batch {batch}, `--members {count}`"
        note = f"{step / steps[1]:.1f} times one member; PyTorch takes them in turn"
        yield Row(name, "µs a step", step, count * peer, note)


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
        theirs = peer_step_on_gpu(mnist_widths(hidden), batch, optimizer == "adam")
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
        theirs = median_seconds(peer_steps(mnist_widths(hidden), batch, "cpu")) / PEER_STEPS * 1e6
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
    main(
        __doc__,
        {
            "cuda": cuda,
            "shapes": shapes,
            "members": members,
            "original": original,
            "cpu": cpu,
            "memory": memory,
            "accuracy": accuracy,
        },
    )
