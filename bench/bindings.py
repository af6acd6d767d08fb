"""A large product and a solve through each binding, beside the bare C calls, and the time to load the library."""

import argparse
import ctypes
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
from harness import TOP, Row, figures_in, figures_of, find_program, main, output_of, use_own_binding

use_own_binding()
from libgpu._native.calls import native  # noqa: E402
from libgpu._native.library import library  # noqa: E402
from libgpu._native.types import ENUMS  # noqa: E402

import libgpu  # noqa: E402
from libgpu import ising, tensor  # noqa: E402

REPEATS = 45
LOAD = "import ctypes, sys, time; t = time.perf_counter(); ctypes.CDLL(sys.argv[1]); print(time.perf_counter() - t)"


def compare(
    name: str, bound: Callable[[], object], bare: Callable[[], int], context: libgpu.Context
) -> dict[str, float]:
    """They alternate, so that both meet the same clocks. The first turn warms up."""
    if bare() != 0:
        raise SystemExit(native.gpu_last_error())
    seconds: list[list[float]] = [[], []]
    for turn in range(REPEATS + 1):
        for times, call in list(zip(seconds, (bound, bare), strict=True))[:: -1 if turn % 2 else 1]:
            start = time.perf_counter()
            call()
            context.synchronize()
            times.append(time.perf_counter() - start)
    return {name: statistics.median(seconds[0][1:]), f"{name}_bare": statistics.median(seconds[1][1:])}


def time_gemm(context: libgpu.Context, size: int) -> dict[str, float]:
    tensors = [tensor.uniform((size, size), seed=seed, context=context) for seed in range(3)]
    a, b, c = map(np.from_dlpack, tensors) if context.device == "cpu" else tensors
    first, second, third = (item.address for item in tensors)
    no = ENUMS["transpose"]["no"]
    head = context._open().address, ENUMS["layout"]["row_major"], no, no, size, size, size
    arguments = *head, 1, first, size, second, size, 0, third, size, None
    return compare(
        "gemm",
        lambda: libgpu.gemm(a, b, out=c, context=context),
        lambda: native.gpu_sgemm.raw(*arguments),
        context,
    )


def time_solve(context: libgpu.Context, steps: int) -> dict[str, float]:
    problem = ising.Problem.generate("complete", 2000)
    options = native.gpu_ising_options_init().set(steps=steps)
    arguments = context._open().address, problem._open().address, ctypes.addressof(options.raw)

    def bare() -> int:
        result = ctypes.c_void_p()
        status: int = native.gpu_ising_solve.raw(*arguments, ctypes.byref(result))
        library().gpu_ising_result_destroy(result)
        return status

    return compare("solve", lambda: ising.solve(problem, steps=steps, context=context), bare, context)


def rows_of(binding: str, seconds: dict[str, float]) -> Iterator[Row]:
    for name, title in (("gemm", "product"), ("solve", "solve")):
        bound, bare = seconds[name], seconds[f"{name}_bare"]
        yield Row(f"{binding}, {title}", "ms", 1e3 * bound, 1e3 * bare, f"{bound / bare - 1:+.1%} beside C")


def cpp(options: argparse.Namespace) -> Iterator[Row]:
    return rows_of("C++", figures_of("overhead_bench", options.device))


def csharp(options: argparse.Namespace) -> Iterator[Row]:
    """scripts/test builds the program, which then needs only the .NET runtime."""
    bundled = TOP / "bench/csharp/Overhead.dll"
    built = find_program("gpucli").parent.parent / "csharp/bin/Overhead/release/Overhead.dll"
    return rows_of("C#", figures_in(output_of("dotnet", bundled if bundled.exists() else built, options.device)))


def python(options: argparse.Namespace) -> Iterator[Row]:
    context = libgpu.Context(options.device)
    size, steps = (2048, 200) if context.device == "cpu" else (12_288, 10_000)
    return rows_of("Python", time_gemm(context, size) | time_solve(context, steps))


def load(_: argparse.Namespace) -> Iterator[Row]:
    times = [float(output_of(sys.executable, "-c", LOAD, os.environ["GPU_LIBRARY"])) for _ in range(REPEATS)]
    yield Row("Loading the library", "ms", 1e3 * statistics.median(times), note="by dlopen, in a new process")


if __name__ == "__main__":
    main(__doc__, {part.__name__: part for part in (cpp, csharp, python, load)})
