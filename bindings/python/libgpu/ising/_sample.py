"""Independent anneals."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Array, c_array, frozen
from libgpu._context import Context, resolve_job
from libgpu._errors import ArgumentError
from libgpu._generated_options import IsingSampleOptions
from libgpu._native.calls import native
from libgpu._native.values import integer, wrong_type
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu.ising._problem import Problem

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

    from libgpu.ising._problem import Values


@dataclass(frozen=True, eq=False)
class Samples:
    """The state in which each read ended, in the order of their starts."""

    values: Array
    """A row of int8 for each read, and a column for each of the `labels`."""
    objectives: Array
    labels: Sequence[Hashable] = field(repr=False)


@takes(IsingSampleOptions)
def sample(
    problem: Problem,
    reads: int = 1,
    *,
    betas: "ArrayLike | None" = None,
    starts: "Iterable[Values]" = (),
    progress: ProgressCallback | None = None,
    device: str | None = None,
    context: Context | None = None,
    **keywords: "Unpack[IsingSampleOptions]",
) -> Samples:
    """Anneals each read on its own, by Gibbs sampling. Ctrl-C raises `libgpu.Interrupted` with the complete reads.

    Args:
        betas: The inverse temperature of each stage, in place of the range from `first_beta` to `last_beta`.
        starts: The solutions that the first reads start from. Other reads start at random.
    """
    if not isinstance(problem, Problem):
        raise wrong_type("problem", "an ising.Problem", problem)
    watch = Watch(progress)
    options = set_keywords(native.gpu_ising_sample_options_init(), IsingSampleOptions, keywords)
    options.set(progress=watch.progress())
    if betas is not None:
        stages = c_array(betas, np.float64, "betas", rank=1)
        if len(stages) == 0:
            raise ArgumentError("betas is empty")
        options.set(betas=stages, beta_count=len(stages))
    if rows := [problem._solution(start, "a start")[0] for start in starts]:
        if any(len(row) != problem.num_variables for row in rows):
            raise ArgumentError(f"each start must have {problem.num_variables} values")
        options.set(starts=np.concatenate(rows), start_count=len(rows) * problem.num_variables)

    objectives = np.empty(max(integer(reads, "reads"), 0))
    values = np.empty((len(objectives), problem.num_variables), np.int8)
    arrays = values, values.size, objectives, reads
    complete = native.gpu_ising_sample(resolve_job(device, context), problem, options, *arrays, watch=watch)
    return watch.finish(Samples(frozen(values[:complete]), frozen(objectives[:complete]), problem.labels))
