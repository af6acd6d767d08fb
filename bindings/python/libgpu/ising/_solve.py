"""The search."""

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from libgpu._arrays import Array, Path, frozen
from libgpu._context import Context, resolve_job
from libgpu._files import check_writable
from libgpu._generated_enums import IsingEnding
from libgpu._generated_options import IsingOptions
from libgpu._native.calls import native
from libgpu._native.values import wrong_type
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu.ising._problem import Problem

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from libgpu.ising._problem import Values


@dataclass(frozen=True, eq=False)
class Solution:
    """A value for each variable of a problem."""

    objective: float
    values: Array
    """In the order of `labels`, as int8: 0 or 1 for a QUBO, and otherwise -1 or 1."""
    labels: Sequence[Hashable] = field(repr=False)

    @functools.cached_property
    def assignment(self) -> dict[Any, int]:
        """The values by label, such as by a graph's nodes."""
        return dict(zip(self.labels, self.values.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Result(Solution):
    """The best solution of a search, and how the search went."""

    solutions: tuple[Solution, ...] = field(repr=False)
    """The best distinct ones, best first. A cut and its complement count as one."""
    ending: IsingEnding
    target_reached: bool
    seconds: float
    seconds_to_best: float
    replicas: int
    steps: int
    """The steps of all runs together."""
    kernel: str
    method: str
    """What found the best solution, in a few words."""


@takes(IsingOptions)
def solve(
    problem: Problem,
    *,
    start: "Values | None" = None,
    plot: Path | None = None,
    plot_title: str | None = None,
    progress: ProgressCallback | None = None,
    device: str | None = None,
    context: Context | None = None,
    **keywords: "Unpack[IsingOptions]",
) -> Result:
    """Searches for the best solution. Ctrl-C raises `libgpu.Interrupted`, whose `result` has the best so far.

    Args:
        start: A solution to search from, in order or by label. The result is never worse.
        plot: Where to write the best objective over time, as SVG.
        progress: Its value is the best objective so far.
    """
    if not isinstance(problem, Problem):
        raise wrong_type("problem", "an ising.Problem", problem)
    watch = Watch(progress)
    options = set_keywords(native.gpu_ising_options_init(), IsingOptions, keywords).set(progress=watch.progress())
    if start is not None:
        values, count = problem._solution(start, "start")
        options.set(start=values, start_count=count)
    if problem._order is not None:
        options.set(order=problem._order, order_count=len(problem._order))
    if plot is not None:
        check_writable(plot)

    found = native.gpu_ising_solve(resolve_job(device, context), problem, options, watch=watch)
    info = native.gpu_ising_result_get_info(found)
    solutions = []
    for rank in range(info.solutions):
        values = np.empty(info.variables, np.int8)
        objective = native.gpu_ising_result_get_solution(found, rank, values, len(values))
        solutions.append(Solution(objective, frozen(values), problem.labels))
    if plot is not None:
        native.gpu_ising_result_write_plot(found, plot, plot_title)
    result = Result(
        **vars(solutions[0]),
        solutions=tuple(solutions),
        target_reached=bool(info.target_reached),
        **info.pick("ending", "seconds", "seconds_to_best", "replicas", "steps", "kernel", "method"),
    )
    return watch.finish(result, info.warnings)
