"""Samples and their labels."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

import numpy as np

from libgpu._arrays import Array, Path, c_array, real_array
from libgpu._errors import ArgumentError, warn
from libgpu._frames import column_names, is_frame
from libgpu._generated_options import MlpDataOptions, MlpTableOptions
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._native.values import integer
from libgpu._options import set_keywords, takes
from libgpu._typing import Dynamic
from libgpu.mlp._columns import Cells, cells_of, joined

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack

Column = str | int


def _column(column: Column) -> str:
    return column if isinstance(column, str) else str(integer(column, "a column"))


def _columns(columns: Column | Iterable[Column]) -> str | None:
    names = [_column(column) for column in ([columns] if isinstance(columns, (str, int)) else columns)]
    for name in names:
        if "," in name:
            raise ArgumentError(f"the column {name!r} has a comma in its name; give its number")
    return ",".join(names) or None


def _features_of(features: Dynamic) -> Array | list[Cells]:
    """Returns a matrix if all features are real numbers, and otherwise a list of columns."""
    if is_frame(features) and not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in features.dtypes):
        columns = [cells_of(column, f"the column {name!r}") for name, column in features.items()]
    elif (array := np.asarray(features)).dtype.kind in "OmM" and array.ndim > 1 and array.size:
        columns = [cells_of(column, "features") for column in array.reshape(len(array), -1).T]
    else:
        array = real_array(features if isinstance(features, np.ndarray) or array.ndim == 0 else array, "features")
        if array.ndim < 2:
            raise ArgumentError(f"the features have the shape {array.shape}; they need a row for each sample")
        return array.reshape(len(array), np.prod(array.shape[1:]))
    return joined(columns)[0] if all(column.kind == "number" for column in columns) else columns


def _labels_of(labels: Dynamic) -> Array | Cells:
    """Returns an array of integers if every label is one, and otherwise a column."""
    column = labels if hasattr(labels, "isna") and labels.ndim == 1 else np.asanyarray(labels)
    if column.dtype.kind == "U" and not isinstance(labels, np.ndarray):  # NumPy spells a NaN among words as "nan".
        column = np.asarray(labels, object)
    if column.ndim != 1 or (isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu"):
        return c_array(labels, np.int64, "labels", rank=1)
    cells = cells_of(column, "labels")
    if cells.kind != "number":
        return cells
    are_integers = (cells.values == np.trunc(cells.values)).all()
    return c_array(cells.values, np.int64, "labels") if are_integers else cells


def _creator_for(dtype: Dynamic) -> tuple[Dynamic, Dynamic]:
    """The C function that takes such values without rounding them, and its own type."""
    if np.can_cast(dtype, np.float32):
        return native.gpu_mlp_data_create, np.float32
    if np.can_cast(dtype, np.int64):
        return native.gpu_mlp_data_create_int64, np.int64
    return native.gpu_mlp_data_create_float64, np.float64


class Dataset(Handle):
    """A copy of some samples, perhaps with labels. Threads may share it.

    Args:
        features: An array whose first axis is the samples, or a DataFrame, whose columns are matched to a model by
            their names. Its columns may hold numbers, booleans, categories, times, or text, which is read as a file's
            cells are. NaN, NaT, None and pandas' NA are missing values.
        labels: A number or a name for each sample. Training leaves out those that have none.
    """

    @takes(MlpTableOptions)
    def __init__(
        self,
        features: "ArrayLike",
        labels: "ArrayLike | None" = None,
        **keywords: "Unpack[MlpTableOptions]",
    ) -> None:
        samples = _features_of(features)
        rows = len(samples[0].values if isinstance(samples, list) else samples)
        classes = None if labels is None else _labels_of(labels)
        count = rows if classes is None else len(classes.values if isinstance(classes, Cells) else classes)
        if count != rows:
            raise ArgumentError(f"there are {rows} samples, but {count} labels")
        names = column_names(features)
        options = set_keywords(native.gpu_mlp_data_options_init(), MlpTableOptions, keywords)
        if isinstance(samples, np.ndarray) and not isinstance(classes, Cells):
            create, dtype = _creator_for(samples.dtype)
            values = c_array(samples, dtype, "features")
            self._attach(create(*values.shape, values, classes, names))
            return
        columns = samples if isinstance(samples, list) else [cells_of(column, "features") for column in samples.T]
        if isinstance(classes, Cells):
            columns, names, classes = [*columns, classes], names and [*names, ""], None
            options.set(label_column="last" if "-1" in (names or ()) else "-1")
        values, words = joined(columns)
        kinds = [column.kind for column in columns]
        self._attach(
            native.gpu_mlp_data_create_table(*values.shape, values, kinds, len(words), words, classes, names, options)
        )

    @classmethod
    @takes(MlpDataOptions)
    def read(
        cls,
        path: Path,
        *,
        label_column: Column | None = None,
        category_columns: Column | Iterable[Column] = (),
        ignore_columns: Column | Iterable[Column] = (),
        header: bool | Literal["skip"] | None = None,
        **keywords: "Unpack[MlpDataOptions]",
    ) -> "Dataset":
        """Reads a table in text, an array whose first axis is the samples, or a folder laid out as MNIST's is.

        A column is given by its name, by its number from 0 or from -1 at the end, or as "first" or "last".

        Args:
            label_column: The column of labels; by default found from the table.
            category_columns: The columns whose numbers name categories.
            ignore_columns: The columns to leave out.
            header: Whether the table has one; by default found from its content. With "skip" it has one whose
                names are not used.
        """
        options = set_keywords(native.gpu_mlp_data_options_init(), MlpDataOptions, keywords).set(
            label_column=None if label_column is None else _column(label_column),
            category_columns=_columns(category_columns),
            ignore_columns=_columns(ignore_columns),
            header=("no", "yes")[int(header)] if header in (False, True) else header,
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
