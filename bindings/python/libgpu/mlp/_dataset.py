"""Samples and their labels."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Path, c_array
from libgpu._errors import ArgumentError, warn
from libgpu._frames import column_names
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._native.values import integer
from libgpu._typing import Dynamic

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Column = str | int


def _column(column: Column) -> str:
    return column if isinstance(column, str) else str(integer(column, "a column"))


def _columns(columns: Column | Iterable[Column]) -> str | None:
    names = [_column(column) for column in ([columns] if isinstance(columns, (str, int)) else columns)]
    for name in names:
        if "," in name:
            raise ArgumentError(f"the column {name!r} has a comma in its name; give its number")
    return ",".join(names) or None


class Dataset(Handle):
    """A copy of some samples, perhaps with labels. Threads may share it.

    Args:
        features: An array whose first axis is the samples. NaN is a missing value. A DataFrame's columns are
            matched to a model by their names.
        labels: An integer for each sample.
    """

    def __init__(self, features: "ArrayLike", labels: "ArrayLike | None" = None) -> None:
        values = c_array(features, np.float32, "features")
        if values.ndim < 2:
            raise ArgumentError(f"the features have the shape {values.shape}; they need a row for each sample")
        classes = None if labels is None else c_array(labels, np.int64, "labels", rank=1)
        if classes is not None and len(classes) != len(values):
            raise ArgumentError(f"there are {len(values)} samples, but {len(classes)} labels")
        names = column_names(features)
        self._attach(native.gpu_mlp_data_create(len(values), np.prod(values.shape[1:]), values, classes, names))

    @classmethod
    def read(
        cls,
        path: Path,
        *,
        labels: Path | None = None,
        label_column: Column | None = None,
        category_columns: Column | Iterable[Column] = (),
        ignore_columns: Column | Iterable[Column] = (),
        header: bool | None = None,
        test_part: bool = False,
    ) -> "Dataset":
        """Reads a table in text, an array whose first axis is the samples, or a folder laid out as MNIST's is.

        A column is given by its name, by its number from 0 or from -1 at the end, or as "first" or "last".

        Args:
            labels: A file of them. By default they are found beside the samples, or in the table.
            category_columns: Those whose numbers are only names.
            header: Whether the table has one; by default found from its content.
            test_part: Reads a folder's test files.
        """
        options = native.gpu_mlp_data_options_init().set(
            labels_path=labels,
            label_column=None if label_column is None else _column(label_column),
            category_columns=_columns(category_columns),
            ignore_columns=_columns(ignore_columns),
            header={None: None, True: "yes", False: "no"}.get(header, header),
            test_part=bool(test_part),
        )
        return cls._adopt(native.gpu_mlp_data_read(path, options))

    def _attach(self, pointer: Pointer) -> None:
        super()._attach(pointer)
        info = native.gpu_mlp_data_get_info(pointer)
        self._shape: tuple[int, int] = info.rows, info.columns
        self._has_test_part = bool(info.has_test_part)
        warn(info.warnings)

    def _describe(self) -> str:
        return f"{self._shape[0]} rows, {self._shape[1]} columns"

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns. A table's columns include its labels."""
        return self._shape

    @property
    def has_test_part(self) -> bool:
        """Whether it is the training part of a folder that has test files too."""
        return self._has_test_part


def as_dataset(data: Dynamic, labels: "ArrayLike | None") -> Dataset:
    if not isinstance(data, Dataset):
        return Dataset(data, labels)
    if labels is not None:
        raise ArgumentError("a Dataset has its own labels, so no others can be given")
    return data
