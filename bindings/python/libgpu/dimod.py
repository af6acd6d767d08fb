"""The Ising engine as a dimod sampler. It needs dimod."""

import os
from collections.abc import Callable
from typing import Any

import dimod
import numpy as np

from libgpu import ising
from libgpu._context import Context
from libgpu._errors import ArgumentError, Interrupted
from libgpu._native.values import integer, real
from libgpu._typing import Dynamic
from libgpu.ising._terms import Terms

__all__ = ["Sampler"]

_MOST_SOLUTIONS = 100_000
_PASSED_ON = ("time_limit", "target", "exact_up_to", "checkpoint", "progress", *ising.Dynamics.__annotations__)
_TRANSLATED = ("num_reads", "seed", "num_sweeps", "timeout", "initial_states")
# These tune D-Wave's annealers and hardware, and have no meaning here.
_IGNORED = (
    "anneal_schedule",
    "annealing_time",
    "answer_mode",
    "auto_scale",
    "beta_range",
    "beta_schedule",
    "beta_schedule_type",
    "chain_break_method",
    "chain_strength",
    "initial_states_generator",
    "label",
    "num_restarts",
    "num_spin_reversal_transforms",
    "num_sweeps_per_beta",
    "tenure",
)


class Sampler(dimod.Sampler):  # type: ignore[misc, name-defined, unused-ignore]
    """Stands in for a sampler of D-Wave's. It minimises, and does not draw from a Boltzmann distribution."""

    def __init__(self, *, device: str | None = None, context: Context | None = None) -> None:
        self._device = device
        self._context = context

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keywords that `sample` takes."""
        return {name: [] for name in (*_TRANSLATED, *_PASSED_ON, *_IGNORED)}

    @property
    def properties(self) -> dict[str, Any]:
        """Which of those keywords have no effect."""
        return {"ignored_parameters": list(_IGNORED)}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int | None = None,
        seed: int | None = None,
        num_sweeps: int | None = None,
        timeout: float | None = None,
        initial_states: object = None,
        **parameters: object,
    ) -> dimod.SampleSet:
        """Searches for low energies. Ctrl-C raises `libgpu.Interrupted`, whose `result` has the samples so far.

        Args:
            num_reads: The number of rows: the best distinct samples of one search, repeated if it found too few.
            seed: By default a fresh one.
            num_sweeps: The solver's `steps`.
            timeout: Its `time_limit`, in milliseconds.
            initial_states: Samples, of which the best is the search's start.
            **parameters: Passed to `libgpu.ising.solve`, such as `time_limit` and `target`.
        """
        reads = 1 if num_reads is None else integer(num_reads, "num_reads")
        if reads < 1:
            raise ArgumentError(f"num_reads is {reads}; it must be positive")
        known = self.remove_unknown_kwargs(**parameters)
        options = {name: value for name, value in known.items() if name in _PASSED_ON}
        options["seed"] = int.from_bytes(os.urandom(8), "little") if seed is None else seed
        if num_sweeps is not None:
            options.setdefault("steps", num_sweeps)
        if timeout is not None:
            options.setdefault("time_limit", real(timeout, "timeout") / 1000)
        if initial_states is not None:
            options["start"] = _best_state(bqm, initial_states)
        top = min(reads, _MOST_SOLUTIONS)
        try:
            result = ising.solve(_problem_of(bqm), top=top, device=self._device, context=self._context, **options)
        except Interrupted as interrupted:
            if interrupted.result is not None:
                interrupted.result = _samples_of(bqm, interrupted.result, reads)
            raise
        return _samples_of(bqm, result, reads)


def _problem_of(bqm: Dynamic) -> ising.Problem:
    linear, (rows, columns, weights), offset = bqm.to_numpy_vectors(variable_order=list(bqm.variables))
    arrays = rows.astype(np.int64), columns.astype(np.int64), np.asarray(weights, np.float64)
    terms = Terms(len(linear), *arrays, offset=float(offset), labels=tuple(bqm.variables))
    if bqm.vartype is dimod.SPIN:
        return ising.Problem("ising", terms, linear=linear, convention="dimod")
    return ising.Problem("qubo", terms, linear=linear)


def _best_state(bqm: dimod.BinaryQuadraticModel, states: Dynamic) -> Dynamic:
    samples, labels = dimod.as_samples(states)
    if set(labels) != set(bqm.variables):
        raise ArgumentError("initial_states must have the model's variables, and no others")
    if not np.isin(samples, (-1, 0, 1)).all():
        raise ArgumentError("initial_states must be binary or spin values")
    samples = np.where(samples > 0, 1, min(bqm.vartype.value))
    best = dict(zip(labels, samples[bqm.energies((samples, labels)).argmin()], strict=True))
    return [best[label] for label in bqm.variables]


def _samples_of(bqm: dimod.BinaryQuadraticModel, result: ising.Result, reads: int) -> dimod.SampleSet:
    rows = np.sort(np.arange(reads) % len(result.solutions))
    samples = np.stack([solution.values for solution in result.solutions])[rows]
    info = {name: getattr(result, name) for name in ("ending", "seconds", "seconds_to_best", "kernel", "method")}
    build: Callable[..., dimod.SampleSet] = dimod.SampleSet.from_samples_bqm
    return build((samples, list(bqm.variables)), bqm, info=info)
