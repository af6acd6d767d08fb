"""Turns columns of pandas and NumPy types into the numbers, times and words that the library takes."""

import decimal
import numbers
import sys
from typing import NamedTuple

import numpy as np

from libgpu._arrays import Array, c_array
from libgpu._typing import Dynamic


class Cells(NamedTuple):
    kind: str
    """One of the C ABI's column kinds."""
    values: Array
    """float64, with NaN for a missing one. Those of text and categories are indices into `words`."""
    words: tuple[str, ...] = ()


def _is_missing(item: Dynamic) -> bool:
    pandas = sys.modules.get("pandas")
    return item is None or (pandas is not None and item is pandas.NA) or bool(item != item)


def _of_objects(items: Array, name: str) -> Cells:
    present = np.array([not _is_missing(item) for item in items], bool)
    values = np.full(len(items), np.nan)
    if all(isinstance(item, (numbers.Real, decimal.Decimal, np.bool_)) for item in items[present]):
        reals = [float(item) if isinstance(item, (decimal.Decimal, np.bool_)) else item for item in items[present]]
        values[present] = c_array(reals, np.float64, name)
        return Cells("number", values)
    places: dict[str, int] = {}
    values[present] = [places.setdefault(str(item), len(places)) for item in items[present]]
    return Cells("text", values, tuple(places))


def cells_of(column: Dynamic, name: str) -> Cells:
    """`column` is a Series, a pandas array or a NumPy vector."""
    dtype = column.dtype
    if dtype.name == "category":
        categorical = column.cat if hasattr(column, "cat") else column
        codes = np.asarray(categorical.codes)
        return Cells("category", np.where(codes < 0, np.nan, codes), tuple(map(str, categorical.categories)))
    if dtype.name.startswith("period"):
        return cells_of((column.dt if hasattr(column, "dt") else column).to_timestamp(), name)
    if dtype.kind in "mM":
        if not isinstance(dtype, np.dtype):  # Times with a zone become UTC.
            column = column.to_numpy(dtype=f"{dtype.kind}8[us]")
        spans = np.asarray(column) - np.datetime64(0, "s") if dtype.kind == "M" else np.asarray(column)
        return Cells("time" if dtype.kind == "M" else "number", spans / np.timedelta64(1, "s"))
    if dtype.kind in "OUT":
        return _of_objects(np.asarray(column, object), name)
    if dtype.kind in "biuf" and not isinstance(dtype, np.dtype):
        column = column.to_numpy(dtype=np.float64, na_value=np.nan)
    return Cells("number", c_array(column, np.float64, name))


def joined(columns: list[Cells]) -> tuple[Array, list[str]]:
    """The values as one matrix, and the one list of words that they refer to."""
    values = np.empty((len(columns[0].values), len(columns)))
    words: list[str] = []
    for place, column in enumerate(columns):
        values[:, place] = column.values + (len(words) if column.words else 0)
        words += column.words
    return values, words
