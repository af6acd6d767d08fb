"""The arithmetic behind expressions: a vector of polynomials of degree 2 at most, as one list of terms."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from libgpu._arrays import Array
from libgpu._errors import ArgumentError

# In place of a variable, the number 1.
ONE = -1


def _runs(starts: Array, counts: Array) -> tuple[Array, Array]:
    """The members of runs of consecutive numbers, after the run that each is in."""
    run = np.arange(len(counts)).repeat(counts)
    return run, np.arange(len(run)) + (starts + counts - counts.cumsum())[run]


@dataclass(frozen=True, eq=False)
class Polynomials:
    """Term t adds `weight[t] * v[first[t]] * v[second[t]]` to an element. `second` is ONE wherever `first` is."""

    size: int
    element: Array
    first: Array
    second: Array
    weight: Array

    @classmethod
    def monomials(cls, first: Array, weight: Array) -> "Polynomials":
        return cls(len(first), np.arange(len(first)), first, np.full(len(first), ONE), weight)

    @classmethod
    def sum_of(cls, parts: Sequence["Polynomials"]) -> "Polynomials":
        columns = zip(*((part.element, part.first, part.second, part.weight) for part in parts), strict=True)
        return cls(parts[0].size, *map(np.concatenate, columns))

    @functools.cached_property
    def _index(self) -> tuple[Array, Array, Array]:
        counts = np.bincount(self.element, minlength=self.size)
        return self.element.argsort(kind="stable"), counts.cumsum() - counts, counts

    def terms_of(self, elements: Array) -> tuple[Array, Array]:
        """The terms of those elements in turn, after the place in `elements` that each comes from."""
        order, starts, counts = self._index
        place, position = _runs(starts[elements], counts[elements])
        return place, order[position]

    def take(self, elements: Array) -> "Polynomials":
        place, terms = self.terms_of(elements)
        return Polynomials(len(elements), place, self.first[terms], self.second[terms], self.weight[terms])

    def scaled(self, factors: Array) -> "Polynomials":
        """Multiplies by one factor, or by one for each element."""
        weight = self.weight * (factors if factors.ndim == 0 else factors[self.element])
        return Polynomials(self.size, self.element, self.first, self.second, weight)

    def gathered(self, destinations: Array, size: int) -> "Polynomials":
        """Each element added into its destination."""
        return Polynomials(size, destinations[self.element], self.first, self.second, self.weight)

    def times(self, other: "Polynomials") -> "Polynomials":
        mine, theirs = other.terms_of(self.element)
        left, right = self.first[mine], other.first[theirs]
        extra = np.maximum(self.second[mine], other.second[theirs])
        constant = np.minimum(left, right) == ONE
        if (~constant & (extra != ONE)).any():
            raise ArgumentError("the product has a term of three or more variables; an expression is quadratic at most")
        second = np.where(constant, extra, np.minimum(left, right))
        weight = self.weight[mine] * other.weight[theirs]
        return Polynomials(self.size, self.element[mine], np.maximum(left, right), second, weight)

    def monomial_arrays(self) -> tuple[int, Array, Array]:
        """The degree, the factors and the weights, as the library takes them. It adds up like terms itself."""
        return 2, np.stack([self.first, self.second], axis=1), np.ascontiguousarray(self.weight, np.float64)

    def evaluate(self, values: Array) -> Array:
        """As int64 where the weights are integers and the sums fit."""
        # Index ONE is then the last entry.
        factors = np.append(values, 1)
        terms = self.weight * factors[self.first] * factors[self.second]
        sums = np.bincount(self.element, terms, self.size)
        exact = (self.weight == np.round(self.weight)).all() and np.abs(terms).sum() < 2**53
        return sums.astype(np.int64 if exact else np.float64)
