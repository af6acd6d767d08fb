"""libgpu's tensors and PyTorch's in true float32, on one device and in one process."""

import argparse
import statistics
import time
from collections.abc import Callable

import torch
from harness import use_own_binding

use_own_binding()
import libgpu  # noqa: E402
from libgpu import tensor  # noqa: E402

__all__ = ["Contest", "tensor"]


class Contest:
    def __init__(self, options: argparse.Namespace) -> None:
        self.context = libgpu.Context(options.device, threads=options.threads)
        self.device = self.context.device.split(":")[0]
        torch.set_num_threads(options.threads)
        torch.manual_seed(0)
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.benchmark = True

    def ours(self, theirs: torch.Tensor) -> tensor.Tensor:
        return tensor.Tensor(theirs.detach().cpu().numpy(), context=self.context)

    @staticmethod
    def error(ours: tensor.Tensor, theirs: torch.Tensor) -> float:
        """The largest difference, as a share of the largest value."""
        expected = theirs.detach().cpu().double()
        return float((torch.from_numpy(ours.numpy()).double() - expected).abs().max() / expected.abs().max())

    def _burst(self, work: Callable[[], object], count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            work()
        self.context.synchronize()
        if self.device == "cuda":
            torch.cuda.synchronize()
        return (time.perf_counter() - start) / count

    def seconds(self, ours: Callable[[], object], theirs: Callable[[], object], rounds: int = 7) -> tuple[float, float]:
        """The median time of a call of each. Their bursts alternate, so that both meet the same disturbances."""
        counts = {}
        for work in (ours, theirs):
            self._burst(work, 2)
            counts[work] = max(1, int(0.03 / self._burst(work, 1)))
        own, peer = zip(*([self._burst(*each) for each in counts.items()] for _ in range(rounds)), strict=True)
        return statistics.median(own), statistics.median(peer)
