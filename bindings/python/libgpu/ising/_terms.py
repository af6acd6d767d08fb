"""Reads sparse matrices, graphs and dictionaries as lists of terms."""

import numbers
import sys
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from libgpu._arrays import Array, c_array, is_sparse
from libgpu._errors import ArgumentError
from libgpu._typing import Dynamic


class Terms(NamedTuple):
    variables: int
    rows: Array
    columns: Array
    weights: Array
    offset: float = 0.0
    labels: tuple[Hashable, ...] | None = None


def terms_of(kind: str, couplings: object, linear: object, weight: str | None) -> Terms | None:
    """None for what is not one of the three."""
    if isinstance(couplings, Terms):
        return couplings
    # SciPy's dictionary of keys is a Mapping too, but means a matrix.
    if is_sparse(couplings):
        return _matrix_terms(kind, couplings)
    if isinstance(couplings, getattr(sys.modules.get("networkx"), "Graph", ())):
        return _graph_terms(couplings, weight)
    if isinstance(couplings, Mapping):
        return _dictionary_terms(couplings, linear if isinstance(linear, Mapping) else ())
    return None


def check_square(shape: tuple[int, ...]) -> int:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ArgumentError(f"the couplings have the shape {shape}; a matrix of them must be square")
    return shape[0]


def _matrix_terms(kind: str, matrix: Dynamic) -> Terms:
    """With the meaning that the C ABI gives a dense matrix."""
    size = check_square(matrix.shape)
    entries = matrix.tocoo()
    rows, columns = entries.row.astype(np.int64), entries.col.astype(np.int64)
    weights = c_array(entries.data, np.float64, "the couplings")
    if kind == "ising":
        pairs = rows != columns
        return Terms(size, rows[pairs], columns[pairs], weights[pairs] / 2, -weights[~pairs].sum() / 2)
    if kind == "maxcut":
        summed = type(entries)((weights, (rows, columns)), shape=matrix.shape).tocsr()
        turned = summed.T.tocsr()
        filled_rows, filled_columns = summed.nonzero()
        if (filled_rows < filled_columns).any() and (filled_rows > filled_columns).any():
            # As loose as the library is with a dense matrix, which may have been computed in float32.
            if (abs(summed - turned) - 1e-6 * abs(summed).minimum(abs(turned))).max() > 0:
                raise ArgumentError("a Max-Cut matrix must be symmetric or triangular")
            weights = weights / 2
    return Terms(size, rows, columns, weights)


def _graph_terms(graph: Dynamic, weight: str | None) -> Terms:
    if graph.is_directed():
        raise ArgumentError("the graph is directed, so an edge may be there twice; pass graph.to_undirected()")
    edges = list(graph.edges() if weight is None else graph.edges(data=weight, default=1))
    weights = [1] * len(edges) if weight is None else [edge[2] for edge in edges]
    return _labelled_terms(tuple(graph), edges, weights)


def _dictionary_terms(couplings: Mapping[Any, Any], more_labels: Iterable[Hashable]) -> Terms:
    for key in couplings:
        if not isinstance(key, tuple) or len(key) != 2:
            raise TypeError(f"each key of the couplings must be a pair of variables, not {key!r}")
    labels: list[Any] = list(dict.fromkeys([*(label for pair in couplings for label in pair), *more_labels]))
    if all(isinstance(label, numbers.Integral) for label in labels):
        labels.sort()
    return _labelled_terms(tuple(labels), list(couplings), list(couplings.values()))


def _labelled_terms(labels: tuple[Hashable, ...], pairs: list[Any], weights: list[Any]) -> Terms:
    places = {label: place for place, label in enumerate(labels)}
    rows, columns = (np.fromiter((places[pair[end]] for pair in pairs), np.int64, len(pairs)) for end in (0, 1))
    return Terms(len(labels), rows, columns, c_array(weights, np.float64, "the weights", rank=1), labels=labels)
