"""Times a large product and a solve through the Python binding, beside the bare C calls on the same memory."""

import argparse
import ctypes
import statistics
import time
from collections.abc import Callable

import numpy as np
from libgpu._native.calls import native
from libgpu._native.library import library
from libgpu._native.types import ENUMS

import libgpu
from libgpu import ising, tensor


def compare(
    name: str, bound: Callable[[], object], bare: Callable[[], int], context: libgpu.Context, reps: int
) -> None:
    """They alternate, so that both meet the same clocks. The first turn warms up."""
    if bare() != 0:
        raise SystemExit(native.gpu_last_error())
    seconds: list[list[float]] = [[], []]
    for turn in range(reps + 1):
        for times, call in list(zip(seconds, (bound, bare), strict=True))[:: -1 if turn % 2 else 1]:
            start = time.perf_counter()
            call()
            context.synchronize()
            times.append(time.perf_counter() - start)
    python, c = (statistics.median(times[1:]) for times in seconds)
    print(f"{name}: Python {python * 1e3:.3f} ms, C {c * 1e3:.3f} ms, {python / c - 1:+.2%}")


def time_gemm(context: libgpu.Context, size: int, reps: int) -> None:
    tensors = [tensor.uniform((size, size), seed=seed, context=context) for seed in range(3)]
    a, b, c = map(np.from_dlpack, tensors) if context.device == "cpu" else tensors
    first, second, third = (item.address for item in tensors)
    no = ENUMS["transpose"]["no"]
    head = context._open().address, ENUMS["layout"]["row_major"], no, no, size, size, size
    arguments = *head, 1, first, size, second, size, 0, third, size, None
    compare(
        f"gemm, n = {size}",
        lambda: libgpu.gemm(a, b, out=c, context=context),
        lambda: native.gpu_sgemm.raw(*arguments),
        context,
        reps,
    )


def time_solve(context: libgpu.Context, steps: int, reps: int) -> None:
    problem = ising.Problem.generate("complete", 2000)
    options = native.gpu_ising_options_init().set(steps=steps)
    arguments = context._open().address, problem._open().address, ctypes.addressof(options.raw)

    def bare() -> int:
        result = ctypes.c_void_p()
        status: int = native.gpu_ising_solve.raw(*arguments, ctypes.byref(result))
        library().gpu_ising_result_destroy(result)
        return status

    compare(f"solve, {steps} steps", lambda: ising.solve(problem, steps=steps, context=context), bare, context, reps)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--reps", type=int, default=15)
    arguments = parser.parse_args()
    context = libgpu.Context(arguments.device)
    on_cpu = context.device == "cpu"
    print(context.device_name)
    time_gemm(context, 2048 if on_cpu else 12_288, arguments.reps)
    time_solve(context, 200 if on_cpu else 10_000, arguments.reps)


if __name__ == "__main__":
    main()
