"""Simulated bifurcation alone, without the search around it."""

from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Array, c_array, frozen
from libgpu._context import Context, ContextHandle, resolve
from libgpu._errors import ArgumentError, warn
from libgpu._generated_options import Dynamics
from libgpu._native.calls import Function, native
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu.ising._problem import Problem

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


class Replicas(ContextHandle):
    """Replicas of a problem under one rule of bifurcation, with no restarts and no local search.

    The state starts small and random. It takes the keywords of `Dynamics`, but not the annealing algorithm.
    """

    @takes(Dynamics)
    def __init__(
        self,
        problem: Problem,
        *,
        seed: int = 0,
        device: str | None = None,
        context: Context | None = None,
        **dynamics: "Unpack[Dynamics]",
    ) -> None:
        options = set_keywords(native.gpu_ising_options_init(), Dynamics, dynamics).set(seed=seed)
        self._attach(native.gpu_ising_replicas_create(resolve(device, context), problem, options))
        info = native.gpu_ising_replicas_get_info(self)
        self._shape: tuple[int, int] = info.replicas, info.variables
        self._steps: int = info.steps
        self._kernel: str = info.kernel
        warn(info.warnings)

    def _describe(self) -> str:
        return f"{self._shape[0]} of {self._shape[1]} variables on {self.device}"

    def _get(self, function: Function) -> Array:
        values = np.empty(self._shape, np.float32)
        function(self, values, values.size)
        # Writing to the copy would silently do nothing.
        return frozen(values)

    def _set(self, function: Function, values: "ArrayLike", name: str) -> None:
        array = c_array(values, np.float32, name)
        if array.shape != self._shape:
            raise ArgumentError(f"the {name} have the shape {array.shape}; it must be {self._shape}")
        function(self, array, array.size)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of replicas and of variables."""
        return self._shape

    @property
    def steps(self) -> int:
        """The length of one run."""
        return self._steps

    @property
    def kernel(self) -> str:
        """The name of the kernel that was chosen."""
        return self._kernel

    @property
    def positions(self) -> Array:
        """A copy of them, from -1 to 1, with a row for each replica. Assign a whole array to change them."""
        return self._get(native.gpu_ising_replicas_get_positions)

    @positions.setter
    def positions(self, values: "ArrayLike") -> None:
        self._set(native.gpu_ising_replicas_set_positions, values, "positions")

    @property
    def momenta(self) -> Array:
        """A copy of them, with a row for each replica. Assign a whole array to change them."""
        return self._get(native.gpu_ising_replicas_get_momenta)

    @momenta.setter
    def momenta(self, values: "ArrayLike") -> None:
        self._set(native.gpu_ising_replicas_set_momenta, values, "momenta")

    def run(self, *, progress: ProgressCallback | None = None) -> None:
        """One run from the present state. A run that is stopped keeps the state that it reached."""
        watch = Watch(progress)
        native.gpu_ising_replicas_run(self, watch.progress(), None, watch=watch)
        watch.finish(None)

    def objectives(self) -> Array:
        """The objective of each replica's solution."""
        objectives = np.empty(self._shape[0], np.float64)
        native.gpu_ising_replicas_get_objectives(self, objectives, len(objectives))
        return objectives

    def solution(self, replica: int) -> Array:
        """The values that one replica's positions stand for."""
        values = np.empty(self._shape[1], np.int8)
        native.gpu_ising_replicas_get_solution(self, replica, values, len(values))
        return values
