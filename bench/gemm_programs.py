"""The matrix product inside other programs: PyTorch and CuPy on a GPU, and beside NumPy on the CPU."""

import argparse
import operator
import os
import sys
from collections.abc import Callable, Iterator

import numpy as np
from harness import Row, main, median_seconds, output_of, use_own_binding

use_own_binding()
import libgpu  # noqa: E402
from libgpu.tensor import Tensor  # noqa: E402

CUPY_PRODUCT = """
import cupy
from cupyx.profiler import benchmark
a, b = cupy.random.standard_normal((2, 4096, 4096), dtype=cupy.float32)
print(benchmark(lambda: a @ b, n_repeat=10).gpu_times.mean())
"""


def pytorch(_: argparse.Namespace) -> Iterator[Row]:
    import libgpu.torch
    import torch
    from torch_gpt import TOKENS, WORDS, Gpt
    from torch_peer import seconds_on_gpu

    def both_ways(measure: Callable[[], float]) -> tuple[float, float]:
        peer = measure()
        libgpu.torch.enable()
        ours = measure()
        libgpu.torch.disable()
        return ours, peer

    torch.manual_seed(1)
    model, tokens = Gpt().cuda(), torch.randint(WORDS, (64, TOKENS + 1), device="cuda")

    def loss() -> torch.Tensor:
        return torch.nn.functional.cross_entropy(model(tokens[:, :-1]), tokens[:, 1:].flatten())

    def gradient() -> torch.Tensor:
        return torch.cat([each.flatten() for each in torch.autograd.grad(loss(), list(model.parameters()))]).double()

    model.double()
    exact = gradient()
    model.float()
    errors = both_ways(lambda: float((gradient() - exact).norm() / exact.norm()))
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)

    def step() -> None:
        loss().backward()
        optimizer.step()
        optimizer.zero_grad()

    ours, peer = both_ways(lambda: 1e3 * seconds_on_gpu(step, 4))
    yield Row("GPT training step after `libgpu.torch.enable()`", "ms", ours, peer, "PyTorch in float32")
    yield Row("Error of its gradient", "relative", *errors, "against float64")

    a, b = torch.randn(2, 256, 256, device="cuda")
    ours, peer = both_ways(lambda: 1e6 * seconds_on_gpu(lambda: a @ b, 500))
    yield Row("`a @ b` of 256 × 256 after `enable()`", "µs", ours, peer, "it is passed on to PyTorch")
    yield Row("`libgpu.gemm(a, b)` of the same", "µs", 1e6 * seconds_on_gpu(lambda: libgpu.gemm(a, b), 500), peer)


def cupy(_: argparse.Namespace) -> Iterator[Row]:
    preload = os.path.join(os.path.dirname(os.environ["GPU_LIBRARY"]), "libgpu_preload.so")
    ours, peer = (
        float(output_of("env", f"LD_PRELOAD={each}", sys.executable, "-c", CUPY_PRODUCT)) for each in (preload, "")
    )
    yield Row("CuPy's `a @ b` of 4096 × 4096 with the preloaded library", "ms", 1e3 * ours, 1e3 * peer, "CuPy alone")


def thin(options: argparse.Namespace) -> Iterator[Row]:
    """Through tensors, whose calls cost little more than NumPy's."""
    context = libgpu.Context("cpu", threads=options.threads)
    random = np.random.default_rng(1)

    def microseconds(*factors: object) -> float:
        return 1e6 * median_seconds(lambda: [operator.matmul(*factors) for _ in range(10)]) / 10

    cases = {
        "Dot product of 4,000,000": ((4_000_000,), (4_000_000,)),
        "4096 × 4096 times a vector": ((4096, 4096), (4096,)),
        "A vector times 4096 × 4096": ((4096,), (4096, 4096)),
        "1,000,000 × 3 times a vector": ((1_000_000, 3), (3,)),
        **{
            f"{count:,} of {n} × {n} × {n}": ((count, n, n),) * 2
            for count, n in ((100_000, 3), (20_000, 8), (5000, 16), (1000, 32))
        },
    }
    arrays = {name: [random.standard_normal(shape, np.float32) for shape in shapes] for name, shapes in cases.items()}
    # NumPy's threads spin after a product, so all of libgpu's timings come first.
    ours = {name: microseconds(*(Tensor(each, context=context) for each in pair)) for name, pair in arrays.items()}
    for name, pair in arrays.items():
        yield Row(name, "µs", ours[name], microseconds(*pair))


if __name__ == "__main__":
    main(__doc__, {"pytorch": pytorch, "cupy": cupy, "thin": thin})
