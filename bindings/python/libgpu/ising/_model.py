"""Models: their files, their solutions and the search."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from libgpu._arrays import Array, Path, c_array, frozen
from libgpu._context import Context, resolve_job
from libgpu._errors import ArgumentError, warn
from libgpu._files import check_writable
from libgpu._generated_options import IsingOptions
from libgpu._native.calls import native
from libgpu._native.values import choose
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu._typing import Dynamic
from libgpu.ising._answer import Answer, ModelResult, Variables
from libgpu.ising._model_base import spread
from libgpu.ising._model_constraints import ModelConstraints
from libgpu.ising._model_variables import ModelVariables
from libgpu.ising._problem import Problem, Sense

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

# A value for each variable in order, an answer, or a mapping from names and arrays of variables to their values.
ModelValues: TypeAlias = "ArrayLike | Answer | Mapping[Any, Any]"


def _is_keyed(values: Dynamic) -> bool:
    """A pandas Series is keyed if its index holds names."""
    if isinstance(values, Mapping):
        return True
    return hasattr(values, "keys") and all(isinstance(key, str) for key in values.index)


class Model(ModelVariables, ModelConstraints):
    """Binary, integer, continuous and permutation variables, with a polynomial objective and constraints.

    A call that fails adds nothing. A model can be copied and pickled, and the expressions and answers that it had by
    then work with the copy too.
    """

    def __init__(self, sense: Sense = "minimize") -> None:
        self._attach(native.gpu_ising_model_create(choose(sense, ("minimize", "maximize"), "sense")))

    @classmethod
    def read(cls, path: Path, format: str | None = None) -> "Model":
        """Reads a file, which may be gzipped.

        Args:
            format: "lp", "mps", "qplib", "opb", "cnf", "wcnf", "qaplib" or "tsplib"; by default found from the file.
                A DIMACS graph needs "independent-set", "clique", "colouring" for the fewest colours, or "colouring:K"
                for the fewest conflicts with K colours.
        """
        model = cls._adopt(native.gpu_ising_model_read(path, format))
        model._named = True
        warn(model._info().warnings)
        return model

    def write(self, path: Path) -> None:
        """Writes .lp or .mps, or its QUBO as `Problem.write` does. A format that cannot hold the model is refused."""
        native.gpu_ising_model_write(self, path)

    def _in_order(self, values: Dynamic, name: str) -> Array:
        """A float64 for each variable, which is NaN for one that is left out."""
        if isinstance(values, Answer):
            if self._id.startswith(values._variables.model) and len(values.values) <= self.num_variables:
                return np.append(values.values, np.full(self.num_variables - len(values.values), np.nan))
            values = values.assignment
        if not _is_keyed(values):
            return c_array(values, np.float64, name, rank=1)
        ordered = np.full(self.num_variables, np.nan)
        named = {}
        for key, value in values.items():
            if isinstance(key, str):
                named[key] = value
            else:
                indices = self._variable_indices(key, f"a key of {name}")
                ordered[indices.reshape(-1)] = spread(value, indices.shape, f"a value of {name}")
        try:
            indices = self._find(native.gpu_ising_model_find_variable, list(named))
        except KeyError as error:
            raise ArgumentError(f"{name} has a value for {error}, but no variable has that name") from None
        ordered[indices] = c_array(list(named.values()), np.float64, name, rank=1)
        return ordered

    def _remembered(self, integer: Array) -> Variables:
        return Variables(self._id, integer, self.variable_names if self._named else None)

    def read_solution(self, path: Path, *, partial: bool = False) -> Array:
        """Reads lines of `name value`, a list in text, .npy or JSON, or a .sol, .tour or .sln file.

        Args:
            partial: Whether the file may leave variables out. They are then NaN, as a start may have them.
        """
        with self._turn.lock:
            values = np.empty(self.num_variables)
            native.gpu_ising_model_read_solution(self, path, bool(partial), values, len(values))
            return values if partial or self._info().continuous_variables else values.astype(np.int64)

    def write_solution(self, path: Path, values: ModelValues) -> None:
        """Writes .npy, .json, .tour or .sln by the extension, and otherwise lines of `name value`."""
        array = self._in_order(values, "values")
        native.gpu_ising_model_write_solution(self, path, array, len(array))

    def evaluate(self, values: ModelValues) -> Answer:
        """The objective and violations of a value for each variable: in order, as an answer, or as a mapping."""
        with self._turn.lock:
            array, info = self._in_order(values, "values"), self._info()
            violations = np.empty(info.constraints)
            arguments = len(array), violations, len(violations)
            if info.continuous_variables or info.soft_constraints or not np.isfinite(array).all():
                objective, feasible = native.gpu_ising_model_evaluate_real(self, array, *arguments)
            else:
                objective = native.gpu_ising_model_evaluate(self, c_array(array, np.int64, "values"), *arguments)
                feasible = not violations.any()
            kept = frozen(array.astype(np.float64 if info.continuous_variables else np.int64))
            return Answer(objective, bool(feasible), kept, frozen(violations), self._remembered(self.is_integer))

    def to_problem(self) -> Problem:
        """The model as one QUBO, for other solvers. Its penalties enforce every constraint with integer weights.

        A model that has no exact QUBO, such as one with continuous variables, is refused.
        """
        return Problem._adopt(native.gpu_ising_model_to_problem(self))

    def decode(self, bits: "ArrayLike") -> Answer:
        """The answer that a solution of `to_problem()` stands for."""
        array = c_array(bits, np.int8, "bits", rank=1)
        with self._turn.lock:
            values = np.empty(self.num_variables, np.int64)
            native.gpu_ising_model_decode(self, array, len(array), values, len(values))
            return self.evaluate(values)

    @takes(IsingOptions)
    def solve(
        self,
        *,
        start: "ModelValues | None" = None,
        plot: Path | None = None,
        plot_title: str | None = None,
        progress: ProgressCallback | None = None,
        device: str | None = None,
        context: Context | None = None,
        **keywords: "Unpack[IsingOptions]",
    ) -> ModelResult:
        """Searches for the best answer, with the keywords of `ising.solve`. Only a feasible one reaches the target.

        Args:
            start: Values to search from, which need not be feasible: one for each variable, an earlier answer, or a
                mapping from names and arrays of variables to their values. A variable that is left out or NaN is open.
            plot: Where to write the best feasible objective over time, as SVG.
        """
        watch = Watch(progress)
        options = set_keywords(native.gpu_ising_options_init(), IsingOptions, keywords).set(progress=watch.progress())
        if plot is not None:
            check_writable(plot)
        arguments = resolve_job(device, context), self, options
        if start is None:
            found = native.gpu_ising_model_solve(*arguments, watch=watch)
        else:
            array = self._in_order(start, "start")
            found = native.gpu_ising_model_solve_from(*arguments, array, len(array), watch=watch)
        info = native.gpu_ising_answers_get_info(found)
        variables = self._remembered(info.array("integer", info.variables).view(bool))
        answers = []
        for rank in range(info.count):
            entry = native.gpu_ising_answers_get_answer(found, rank)
            values = entry.array("values" if variables.integer.all() else "real_values", info.variables)
            arrays = frozen(values), frozen(entry.array("violations", info.constraints))
            answers.append(Answer(entry.objective, bool(entry.feasible), *arrays, variables))
        if plot is not None:
            native.gpu_ising_answers_write_plot(found, plot, plot_title)
        result = ModelResult(
            **vars(answers[0]),
            answers=tuple(answers),
            target_reached=bool(info.target_reached),
            **info.pick("ending", "bound", "seconds", "seconds_to_best", "method", "bits"),
        )
        return watch.finish(result, info.warnings)
