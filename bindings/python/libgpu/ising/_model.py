"""Models: bounded integer variables, a quadratic objective and linear constraints."""

import math
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Array, Shape, c_array, frozen, integers
from libgpu._context import Context, resolve
from libgpu._errors import ArgumentError
from libgpu._generated_enums import IsingEnding
from libgpu._generated_options import IsingModelOptions
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Turn
from libgpu._native.values import choose, wrong_type
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu._typing import Dynamic
from libgpu.ising._expression import Constraint, Expression, as_expression
from libgpu.ising._polynomials import Polynomials
from libgpu.ising._problem import Problem, Sense

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

_LARGEST_BOUND = 2**31


@dataclass(frozen=True, eq=False)
class Answer:
    """A value for each variable of a model. `answer[expression]` is the value of any of its expressions."""

    objective: float
    """The model's objective, without penalties."""
    feasible: bool
    """Whether every constraint holds."""
    values: Array
    """The values of all variables, in the order that they were added."""
    violations: Array = field(repr=False)
    """By how much each constraint misses its bounds; 0 where it holds."""
    _model: bytes = field(repr=False)

    def __getitem__(self, expression: Expression) -> Dynamic:
        """A number or an array, of integers where the coefficients are."""
        if not isinstance(expression, Expression):
            raise wrong_type("the key of an answer", "an Expression", expression)
        terms = expression._terms_in(self._model)
        if max(terms.first.max(initial=-1), terms.second.max(initial=-1)) >= len(self.values):
            raise ArgumentError("the expression has variables that were added after this answer")
        values = terms.evaluate(self.values).reshape(expression.shape)
        return values if values.ndim else values.item()


@dataclass(frozen=True, eq=False)
class ModelResult(Answer):
    """The best answer of a search, and how the search went. Check `feasible`: finding none is no error."""

    answers: tuple[Answer, ...] = field(repr=False)
    """Best first. Feasible answers come first, and the others follow in order of their violation."""
    ending: IsingEnding
    target_reached: bool
    seconds: float
    bits: int
    """The size of the QUBO."""


def _spread(values: "ArrayLike", dtype: type, shape: tuple[int, ...], name: str) -> Array:
    array = c_array(values, dtype, name)
    try:
        return np.broadcast_to(array, shape).reshape(-1)
    except ValueError:
        raise ArgumentError(f"{name} has the shape {array.shape}, which does not broadcast to {shape}") from None


class Model(Handle):
    """Integer variables with a quadratic objective and linear constraints, solved as a QUBO.

    The library chooses the bits and the penalties. A call that fails adds nothing.
    """

    def __init__(self, sense: Sense = "minimize") -> None:
        pointer = native.gpu_ising_model_create(choose(sense, ("minimize", "maximize"), "sense"))
        # Unlike other handles without a context, it changes.
        self._turn = pointer.turn = Turn()
        self._attach(pointer)
        self._sense = sense
        self._id = os.urandom(16)

    def _describe(self) -> str:
        if self._turn.busy:
            return self._sense
        return f"{self._sense}, {self.num_variables} variables, {self.num_constraints} constraints"

    @property
    def sense(self) -> Sense:
        """Whether the objective is minimised or maximised."""
        return self._sense

    @property
    def num_variables(self) -> int:
        """How many variables have been added."""
        return int(native.gpu_ising_model_get_info(self).variables)

    @property
    def num_constraints(self) -> int:
        """How many constraints have been added."""
        return int(native.gpu_ising_model_get_info(self).constraints)

    def add_variables(self, shape: Shape = (), *, lower: "ArrayLike" = 0, upper: "ArrayLike" = 1) -> Expression:
        """Adds an array of integers; by default one binary variable. The bounds are inclusive, and broadcast."""
        lengths = integers(shape, "shape")
        if min(lengths, default=0) < 0:
            raise ArgumentError(f"the shape {lengths} has a negative length")
        lows, highs = _spread(lower, np.int64, lengths, "lower"), _spread(upper, np.int64, lengths, "upper")
        wrong = np.flatnonzero((lows > highs) | (lows < -_LARGEST_BOUND) | (highs > _LARGEST_BOUND))
        if wrong.size:
            bounds = f"{lows[wrong[0]]} and {highs[wrong[0]]}"
            raise ArgumentError(f"a variable's bounds are {bounds}; they must be in order, and within 2^31 of 0")
        count = len(lows)
        changes = np.flatnonzero((lows[1:] != lows[:-1]) | (highs[1:] != highs[:-1])) + 1
        starts = [0, *changes.tolist()] if count else []
        with self._turn.lock:
            first = self.num_variables
            for start, end in zip(starts, [*starts[1:], count], strict=False):
                native.gpu_ising_model_add_variables(self, end - start, lows[start], highs[start])
        return Expression._of(self._id, lengths, Polynomials.monomials(first + np.arange(count), np.ones(count)))

    def add_objective(self, expression: Expression | float) -> None:
        """Adds a single expression to the objective, which starts at 0."""
        expression = as_expression(expression)
        if expression.size != 1:
            raise ArgumentError(f"the objective has the shape {expression.shape}; sum it to a single expression")
        terms = expression._terms_in(self._id)
        native.gpu_ising_model_add_objective(self, len(terms.weight), *terms.monomial_arrays())

    def add_constraint(self, constraint: Constraint) -> Dynamic:
        """Adds a comparison such as `weights @ x <= 50`, or an array of them.

        Returns:
            Its index into an answer's `violations`, or an array of indices.
        """
        if not isinstance(constraint, Constraint):
            raise wrong_type("constraint", "a comparison of expressions", constraint)
        lower, upper = {"<=": (-math.inf, 0), "==": (0, 0), ">=": (0, math.inf)}[constraint._relation]
        return self.add_range(constraint._difference, lower, upper)

    def add_range(self, expression: Expression, lower: "ArrayLike", upper: "ArrayLike") -> Dynamic:
        """Adds `lower <= expression <= upper` as one constraint for each element, and returns their indices."""
        expression = as_expression(expression)
        terms = expression._terms_in(self._id)
        bounds = (_spread(bound, np.float64, expression.shape, "a bound").copy() for bound in (lower, upper))
        first = native.gpu_ising_model_add_constraints(
            self, terms.size, *bounds, len(terms.weight), np.ascontiguousarray(terms.element), *terms.monomial_arrays()
        )
        return first + np.arange(terms.size).reshape(expression.shape) if expression.shape else first

    def evaluate(self, values: "ArrayLike") -> Answer:
        """The objective and violations of a value for each variable, in the order that they were added."""
        array = c_array(values, np.int64, "values", rank=1).copy()
        with self._turn.lock:
            violations = np.empty(self.num_constraints, np.float64)
            objective = native.gpu_ising_model_evaluate(self, array, len(array), violations, len(violations))
        return Answer(objective, not violations.any(), frozen(array), frozen(violations), self._id)

    def to_problem(self) -> Problem:
        """The model as one QUBO, for other solvers. Its penalties enforce every constraint with integer weights."""
        return Problem._adopt(native.gpu_ising_model_to_problem(self))

    def decode(self, bits: "ArrayLike") -> Answer:
        """The answer that a solution of `to_problem()` stands for."""
        array = c_array(bits, np.int8, "bits", rank=1)
        with self._turn.lock:
            values = np.empty(self.num_variables, np.int64)
            native.gpu_ising_model_decode(self, array, len(array), values, len(values))
            return self.evaluate(values)

    @takes(IsingModelOptions)
    def solve(
        self,
        *,
        progress: ProgressCallback | None = None,
        device: str | None = None,
        context: Context | None = None,
        **keywords: "Unpack[IsingModelOptions]",
    ) -> ModelResult:
        """Searches for the best answer, with the keywords of `ising.solve`. Only a feasible one reaches the target."""
        watch = Watch(progress)
        options = set_keywords(native.gpu_ising_options_init(), IsingModelOptions, keywords)
        options.set(progress=watch.progress())
        found = native.gpu_ising_model_solve(resolve(device, context), self, options, watch=watch)
        info = native.gpu_ising_answers_get_info(found)
        answers = []
        for rank in range(info.count):
            entry = native.gpu_ising_answers_get_answer(found, rank)
            arrays = frozen(entry.array("values", info.variables)), frozen(entry.array("violations", info.constraints))
            answers.append(Answer(entry.objective, bool(entry.feasible), *arrays, self._id))
        result = ModelResult(
            **vars(answers[0]),
            answers=tuple(answers),
            target_reached=bool(info.target_reached),
            **info.pick("ending", "seconds", "bits"),
        )
        return watch.finish(result, info.warnings)
