"""The search."""

import functools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np

from libgpu._arrays import Array, Path, frozen
from libgpu._context import Context, resolve
from libgpu._files import check_writable
from libgpu._native.calls import native
from libgpu._native.values import Struct, wrong_type
from libgpu._progress import ProgressCallback, Watch, seconds_allowed
from libgpu.ising._problem import Problem

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from libgpu.ising._problem import Values

Ending = Literal["finished", "optimal", "target", "time_limit", "cancelled"]


class Dynamics(TypedDict, total=False):
    """The keywords that tune a search by hand. Whatever is left out, or None, is chosen from the problem."""

    algorithm: Literal["auto", "discrete", "ballistic", "heated", "generalized", "annealing"] | None
    replicas: int | None
    steps: int | None
    """Of one run. Without a time limit or a target, the search is then that one run."""
    dt: float | None
    xi: float | None
    delta: float | None
    heat: float | None
    control: float | None


def options_of(dynamics: Dynamics, time_limit: float | None = None, **fields: object) -> Struct:
    for name in dynamics:
        if name not in Dynamics.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
    options: Struct = native.gpu_ising_options_init()
    return options.set(**dynamics, **fields, time_limit=seconds_allowed(time_limit))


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
    """The best distinct ones, best first. A cut and its mirror image are one."""
    ending: Ending
    target_reached: bool
    seconds: float
    seconds_to_best: float
    replicas: int
    steps: int
    """Of all runs together."""
    kernel: str
    method: str
    """What found the best solution, in a few words."""


def solve(
    problem: Problem,
    *,
    time_limit: float | None = None,
    target: float | None = None,
    top: int = 1,
    seed: int = 0,
    start: "Values | None" = None,
    exact_up_to: int | None = None,
    checkpoint: Path | None = None,
    plot: Path | None = None,
    plot_title: str | None = None,
    progress: ProgressCallback | None = None,
    device: str | None = None,
    context: Context | None = None,
    **dynamics: "Unpack[Dynamics]",
) -> Result:
    """Searches for the best solution. Ctrl-C raises `libgpu.Interrupted`, whose `result` has the best so far.

    Args:
        time_limit: Seconds, all of which are used unless the target is reached.
        target: Stops at an objective this good.
        top: How many of the best distinct solutions to return.
        seed: Without a time limit, a seed gives one answer on one kind of device.
        start: A solution to search from, in order or by label. The result is never worse.
        exact_up_to: Problems with no more variables are enumerated: 20 by default, 24 at most, 0 for none.
        checkpoint: The search goes on from this file if it exists, and keeps it up to date.
        plot: Where to write the best objective over time, as SVG.
        progress: Its value is the best objective so far.
        **dynamics: The keywords of `Dynamics`.
    """
    if not isinstance(problem, Problem):
        raise wrong_type("problem", "an ising.Problem", problem)
    watch = Watch(progress)
    options = options_of(dynamics, time_limit, target=target, top=top, seed=seed, exact_up_to=exact_up_to)
    options.set(checkpoint_path=checkpoint, progress=watch.progress())
    if start is not None:
        values, count = problem._solution(start, "start")
        options.set(start=values, start_count=count)
    if problem._order is not None:
        options.set(order=problem._order, order_count=len(problem._order))
    if plot is not None:
        check_writable(plot)

    found = native.gpu_ising_solve(resolve(device, context), problem, options, watch=watch)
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
