"""Ordinary tensor work beside PyTorch in float32, from Python. Usage: tensor_breadth.py operations calls chain loading

Every length over 64 is moved by up to a quarter, and each result is compared with PyTorch's before it is timed.
"""

import argparse
import functools
import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from harness import Row, main, output_of
from tensor_contest import Contest, tensor
from torch.nn import functional

Work = Callable[..., Any]


@dataclass
class Case:
    family: str
    name: str
    shapes: list[tuple[int, ...]]
    ours: Work
    theirs: Work | None = None  # If it is not the same.
    trains: bool = False


def moved(length: int) -> int:
    return length if length <= 64 else round(length * random.Random(length).uniform(0.75, 1.25))


def convolution(
    batch: int, channels: int, filters: int, side: int, window: int, stride: int = 1, groups: int = 1
) -> Case:
    settings: dict[str, Any] = {"stride": stride, "padding": window // 2, "groups": groups}
    return Case(
        "Convolution and pooling",
        f"{channels} to {filters} channels, {side}², window {window}, stride {stride}" + ", depthwise" * (groups > 1),
        [(batch, channels, side, side), (filters, channels // groups, window, window)],
        lambda x, w: tensor.conv2d(x, w, **settings),
        lambda x, w: functional.conv2d(x, w, **settings),
        trains=True,
    )


def layer(name: str, shapes: list[tuple[int, ...]], ours: Work, theirs: Work) -> Case:
    return Case("Layers", name, shapes, ours, theirs, trains=True)


def network_cases(contest: Contest, batch: int) -> Iterator[Case]:
    for form in [
        (3, 64, 224, 7, 2),
        (64, 64, 56, 3),
        (64, 128, 56, 3, 2),
        (256, 64, 56, 1),
        (256, 256, 14, 3),
        (512, 512, 7, 3),
        (16, 16, 32, 3),
        (64, 64, 56, 3, 1, 64),
        (512, 512, 1, 1),
    ]:
        yield convolution(batch, *form)
    images: list[tuple[int, ...]] = [(batch, 64, 112, 112)]
    family = "Convolution and pooling"
    yield Case(
        family,
        "Max pooling",
        images,
        lambda x: tensor.max_pool2d(x, 3, stride=2, padding=1),
        lambda x: functional.max_pool2d(x, 3, 2, 1),
        True,
    )
    yield Case(
        family,
        "Average pooling",
        images,
        lambda x: tensor.avg_pool2d(x, 2),
        lambda x: functional.avg_pool2d(x, 2),
        True,
    )
    yield Case(
        family,
        "Bilinear resizing",
        images,
        lambda x: tensor.resize(x, 150, "bilinear"),
        lambda x: functional.interpolate(x, 150, mode="bilinear"),
        True,
    )

    tokens = batch * 128
    words = torch.randint(moved(50257), (moved(tokens),), device=contest.device)
    own_words = contest.ours(words)
    yield layer(
        "Layer norm",
        [(2 * tokens, 768), (768,), (768,)],
        tensor.layer_norm,
        lambda x, w, b: functional.layer_norm(x, w.shape, w, b),
    )
    yield layer(
        "Batch norm",
        [(batch, 64, 56, 56), (64,), (64,)],
        lambda x, w, b: tensor.batch_norm(x, weights=w, bias=b),
        lambda x, w, b: functional.batch_norm(x, None, None, w, b, True),
    )
    yield layer("GELU", [(tokens, 3072)], tensor.gelu, functional.gelu)
    yield layer("Attention", [(batch // 4, 12, 512, 64)] * 3, tensor.attention, functional.scaled_dot_product_attention)
    yield layer("Linear", [(tokens, 768), (3072, 768), (3072,)], tensor.linear, functional.linear)
    yield layer(
        "Embedding", [(50257, 768)], lambda w: tensor.embedding(w, own_words), lambda w: functional.embedding(words, w)
    )
    yield layer(
        "Cross-entropy",
        [(tokens // 4, 50257)],
        lambda x: tensor.cross_entropy(x, own_words[: len(x)]),
        lambda x: functional.cross_entropy(x, words[: len(x)]),
    )


def along(method: str, name: str, shape: tuple[int, ...], axis: int | tuple[int, ...]) -> Case:
    return Case("Along an axis", f"{method.title()}, {name}", [shape], lambda x: getattr(x, method)(axis))


def permutation(name: str, shape: tuple[int, ...], *axes: int) -> Case:
    return Case("Layout and elements", name, [shape], lambda x: x.permute(axes).contiguous())


def array_cases(batch: int) -> Iterator[Case]:
    many = batch << 16
    yield along("sum", "rows of 3", (many, 3), 1)
    yield along("sum", "3 columns", (many, 3), 0)
    yield along("sum", "rows of 33", (many // 4, 33), 1)
    yield along("sum", "a middle axis", (batch, 1000, 300), 1)
    yield along("sum", "each channel", (batch, 64, 56, 56), (0, 2, 3))
    yield along("sum", "5 long rows", (5, many), 1)
    yield along("argmax", "rows of 10", (many, 10), 1)
    yield along("var", "rows of 1000", (batch * 256, 1000), 1)
    yield along("cumsum", "rows of 1000", (batch * 256, 1000), 1)
    yield along("softmax", "rows of 10", (many // 2, 10), 1)
    yield along("softmax", "rows of 200", (batch * 2400, 200), 1)
    yield along("softmax", "very long rows", (batch * 2, 128000), 1)
    yield along("softmax", "columns", (batch * 64, 4096), 0)
    yield along("softmax", "21 channels", (batch, 21, 128, 128), 1)
    yield Case("Along an axis", "Sort", [(batch * 16, 4000)], lambda x: x.sort(), lambda x: x.sort().values)
    yield Case("Along an axis", "Top 10", [(batch * 16, 50000)], lambda x: x.top_k(10), lambda x: x.topk(10).values)
    yield permutation("Colours last", (batch, 3, 224, 224), 0, 2, 3, 1)
    yield permutation("Colours first", (batch, 224, 224, 3), 0, 3, 1, 2)
    yield permutation("Heads first", (batch, 512, 12, 64), 0, 2, 1, 3)
    yield permutation("Reversed axes", (batch * 4, 250, 260), 2, 1, 0)
    wide = (batch * 64, 4096)
    elements: list[tuple[str, list[tuple[int, ...]], Work, Work | None]] = [
        ("Add a transpose", [wide, wide[::-1]], lambda a, b: a + b.T, None),
        ("Differences of neighbours", [wide], lambda a: a[:, 1:] - a[:, :-1], None),
        ("Differences of all pairs", [(batch * 32, 1, 3), (1, 2048, 3)], lambda a, b: a - b, None),
        ("Join 16 columns", [(many // 4, 1)] * 16, lambda *x: tensor.concatenate(x, 1), lambda *x: torch.cat(x, 1)),
        ("Cube", [wide], lambda a: a**3, None),
        (
            "Compare and choose",
            [wide, wide],
            lambda a, b: tensor.where(a > b, a, 0.0),
            lambda a, b: torch.where(a > b, a, 0.0),
        ),
    ]
    yield from (Case("Layout and elements", *each) for each in elements)


def timed(contest: Contest, case: Case) -> tuple[float, float]:
    theirs = case.theirs or case.ours
    inputs = [torch.randn([*map(moved, shape)], device=contest.device) for shape in case.shapes]
    copies = [*map(contest.ours, inputs)]
    expected = theirs(*inputs)
    if contest.error(case.ours(*copies), expected) > 1e-4:
        raise SystemExit(f"{case.name}: the results differ")
    if not case.trains:
        return contest.seconds(lambda: case.ours(*copies), lambda: theirs(*inputs))
    seed = torch.randn_like(expected)
    own_seed = contest.ours(seed)
    for each in inputs + copies:
        each.requires_grad = True

    def step() -> None:
        for each in copies:
            each.zero_grad()
        case.ours(*copies).backward(own_seed)

    return contest.seconds(step, lambda: torch.autograd.grad(theirs(*inputs), inputs, seed))


def operations(options: argparse.Namespace) -> Iterator[Row]:
    contest = Contest(options)
    batch = 64 if contest.device == "cuda" else 4
    times = []
    for case in (*network_cases(contest, batch), *array_cases(batch)):
        times.append([1e6 * seconds for seconds in timed(contest, case)])
        yield Row(case.name, "µs", times[-1][0], times[-1][1], case.family + ", with backward" * case.trains)
    ours, theirs = map(statistics.geometric_mean, zip(*times, strict=True))
    yield Row(f"Geometric mean of {len(times)} cases", "µs", ours, theirs)


def calls(options: argparse.Namespace) -> Iterator[Row]:
    contest = Contest(options)
    theirs = torch.randn(32, 32, device=contest.device)
    ours = contest.ours(theirs)
    works: dict[str, Work] = {
        "a + a": lambda a: a + a,
        "a * 2.0": lambda a: a * 2.0,
        "a.sum(1)": lambda a: a.sum(1),
        "a.reshape(16, 64)": lambda a: a.reshape(16, 64),
        "a.T": lambda a: a.T,
        "a[3]": lambda a: a[3],
        "a[:, 1:9]": lambda a: a[:, 1:9],
    }
    for name, work in works.items():
        own, peer = contest.seconds(functools.partial(work, ours), functools.partial(work, theirs))
        yield Row(f"`{name}` from Python, 32²", "µs", own * 1e6, peer * 1e6)


def chain(options: argparse.Namespace) -> list[Row]:
    contest = Contest(options)
    x = contest.ours(torch.randn(1 << 26, device=contest.device))
    with tensor.record(context=contest.context) as one:
        x * 1.5
    with tensor.record(context=contest.context) as ten:
        last = ((((x * 1.5 + 0.25).relu() * x - 1.0).abs() + x) * 0.5).maximum(x) - 2.0
    seconds, single = contest.seconds(ten.replay, one.replay)
    note = f"The peer is a recording of one of them, on {last.size:,} values"
    return [Row("Ten elementwise operations, replayed", "ms", seconds * 1e3, single * 1e3, note)]


def loading(_: argparse.Namespace) -> list[Row]:
    """Each side loads in a process of its own, which reports how much its peak memory grew."""
    peak = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    sides = [
        (
            f"sys.path[:0] = {sys.path[:2]}; from libgpu import tensor; tensor.zeros(1, device='cpu')",
            "tensor.load_all(sys.argv[1], device='cpu')",
        ),
        ("from safetensors.numpy import load_file", "load_file(sys.argv[1])"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "weights.safetensors"
        tensor.save_all(path, {str(number): tensor.normal((2500, 2000), device="cpu") for number in range(20)})
        programs = [
            f"import sys; {start}; before = {peak}; kept = {load}; print({peak} - before)" for start, load in sides
        ]
        ours, theirs = (int(output_of(sys.executable, "-c", program, path)) * 1024 / 1e6 for program in programs)
    return [Row("Memory to load 400 MB of safetensors", "MB", ours, theirs, "The peer is the safetensors package")]


if __name__ == "__main__":
    main(__doc__, {"operations": operations, "calls": calls, "chain": chain, "loading": loading})
