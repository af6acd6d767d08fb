"""Reads the labels of pandas objects. A caller who has one has imported pandas, so the package never needs to."""

import sys
from collections.abc import Hashable, Sequence

from libgpu._errors import ArgumentError
from libgpu._typing import Dynamic


def _is_pandas(value: object, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def _is_numbering(labels: Sequence[Hashable]) -> bool:
    return all(label == place for place, label in enumerate(labels))


def _check_distinct(labels: Sequence[Hashable], name: str) -> None:
    if len(set(labels)) < len(labels):
        raise ArgumentError(f"a label of {name} occurs twice; .to_numpy() takes the values in their order")


def is_frame(value: object) -> bool:
    return _is_pandas(value, "DataFrame")


def column_names(table: Dynamic) -> list[str] | None:
    """The column names of a DataFrame, unless they are only numbered from 0."""
    names = list(table.columns) if _is_pandas(table, "DataFrame") else []
    return None if _is_numbering(names) else [str(name) for name in names]


def by_label(values: Dynamic, labels: Sequence[Hashable], name: str) -> Dynamic:
    """Turns a Series into a dictionary, unless it can only be meant by position. Anything else is returned as is."""
    if not _is_pandas(values, "Series"):
        return values
    index = list(values.index)
    unlabelled = isinstance(labels, range)
    if index == list(labels) or ((unlabelled or _is_numbering(index)) and set(index).isdisjoint(labels)):
        return values
    if unlabelled:
        raise ArgumentError(f"the index of {name} is not the variables' order; pass its .to_numpy() or .to_dict()")
    _check_distinct(index, name)
    return values.to_dict()


def aligned(matrix: Dynamic) -> tuple[Dynamic, tuple[Hashable, ...] | None]:
    """A square DataFrame with its columns in the order of its rows, and their labels. Anything else as it is."""
    if not _is_pandas(matrix, "DataFrame") or len(matrix.index) != len(matrix.columns):
        return matrix, None
    rows, columns = tuple(matrix.index), tuple(matrix.columns)
    _check_distinct(rows, "the couplings' rows")
    _check_distinct(columns, "the couplings' columns")
    # A header that was read from a file is text, also where the index became numbers.
    places = {str(label): place for place, label in enumerate(columns)}
    if len(places) == len(rows) and places.keys() == set(map(str, rows)):
        matrix = matrix.iloc[:, [places[str(label)] for label in rows]]
    elif _is_numbering(rows):
        rows = columns
    elif not _is_numbering(columns):
        raise ArgumentError("the couplings' rows and columns have different labels; .to_numpy() takes them in order")
    return matrix, None if _is_numbering(rows) else rows
