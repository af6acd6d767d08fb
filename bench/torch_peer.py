"""Timing PyTorch on a GPU."""

from collections.abc import Callable

import torch
from harness import median_seconds


def seconds_on_gpu(run: Callable[[], object], burst: int = 20) -> float:
    """Of one call, from bursts of them."""

    def all_calls() -> None:
        for _ in range(burst):
            run()
        torch.cuda.synchronize()

    return median_seconds(all_calls) / burst


def graphed(run: Callable[[], object]) -> Callable[[], object]:
    """The same work as a CUDA graph. PyTorch asks for a first run on another stream."""
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        run()
        torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()
    replay: Callable[[], object] = graph.replay
    return replay
