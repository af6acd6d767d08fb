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
    names = [
        _column(column)
        for column in (columns if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns])
    ]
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


def _labels_of(labels: Dynamic) -> Array | list[Cells]:
    """Returns an array of integers if every label is one, and otherwise a column for each target."""
    if is_frame(labels):
        return [cells_of(column, "labels") for _, column in labels.items()]
    column = labels if hasattr(labels, "isna") and labels.ndim == 1 else np.asanyarray(labels)
    if column.dtype.kind == "U" and not isinstance(labels, np.ndarray):  # NumPy spells a NaN among words as "nan".
        column = np.asarray(labels, object)
    if column.ndim == 2 and column.shape[1] > 0:
        return [cells_of(target, "labels") for target in column.T]
    if column.ndim != 1 or (isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu"):
        return c_array(labels, np.int64, "labels", rank=1)
    cells = cells_of(column, "labels")
    are_integers = (
        cells.kind == "number" and ((cells.values == np.trunc(cells.values)) & (abs(cells.values) <= 2**53)).all()
    )
    return c_array(cells.values, np.int64, "labels") if are_integers else [cells]


def _place(names: list[str] | None, count: int, index: int) -> str:
    """A column's number. The library looks for a name first, so the number is counted from the end if it is one."""
    return next(text for text in (str(index - count), str(index), f"+{index}") if text not in (names or ()))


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
        labels: A number or a name for each sample, or a row of numbers to predict. Training leaves out samples that
            have none.
        weights: How much each sample counts in training.
    """

    @takes(MlpTableOptions)
    def __init__(
        self,
        features: "ArrayLike",
        labels: "ArrayLike | None" = None,
        *,
        weights: "ArrayLike | None" = None,
        **keywords: "Unpack[MlpTableOptions]",
    ) -> None:
        samples = _features_of(features)
        rows = len(samples[0].values if isinstance(samples, list) else samples)
        classes = None if labels is None else _labels_of(labels)
        targets = classes if isinstance(classes, list) else []
        count = rows if classes is None else len(targets[0].values if targets else classes)
        if count != rows:
            raise ArgumentError(f"there are {rows} samples, but {count} labels")
        extra = [] if weights is None else [Cells("number", c_array(weights, np.float64, "weights", rank=1))]
        if extra and len(extra[0].values) != rows:
            raise ArgumentError(f"there are {rows} samples, but {len(extra[0].values)} weights")
        names = column_names(features)
        options = set_keywords(native.gpu_mlp_data_options_init(), MlpTableOptions, keywords)
        if isinstance(samples, np.ndarray) and not targets and not extra:
            create, dtype = _creator_for(samples.dtype)
            values = c_array(samples, dtype, "features")
            self._attach(create(*values.shape, values, classes, names))
            return
        columns = samples if isinstance(samples, list) else [cells_of(column, "features") for column in samples.T]
        first, columns = len(columns), [*columns, *targets, *extra]
        headings = column_names(labels) or []
        if headings and set(headings).isdisjoint(names or ()):
            names = [*(names or [""] * first), *headings]
        places = [_place(names, len(columns), index) for index in range(first, len(columns))]
        options.set(label_column=",".join(places[: len(targets)]) or None, weight_column=places[-1] if extra else None)
        names, classes = names and [*names, *[""] * (len(columns) - len(names))], None if targets else classes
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
        label_column: Column | Iterable[Column] | None = None,
        weight_column: Column | None = None,
        keep_columns: Column | Iterable[Column] = (),
        category_columns: Column | Iterable[Column] = (),
        ignore_columns: Column | Iterable[Column] = (),
        header: bool | Literal["skip"] | None = None,
        **keywords: "Unpack[MlpDataOptions]",
    ) -> "Dataset":
        """Reads a table in text, an array whose first axis is the samples, or a folder laid out as MNIST's is.

        A column is given by its name, by its number from 0 or from -1 at the end, or as "first" or "last".

        Args:
            label_column: The column of labels, or several of numbers to predict; by default found from the table.
            weight_column: The column with each row's weight in training.
            keep_columns: The columns that predictions carry along, such as identifiers.
            category_columns: The columns whose numbers name categories.
            ignore_columns: The columns to leave out.
            header: Whether the table has one; by default found from its content. With "skip" it has one whose
                names are not used.
        """
        options = set_keywords(native.gpu_mlp_data_options_init(), MlpDataOptions, keywords).set(
            label_column=label_column
            if label_column is None or isinstance(label_column, str)
            else _columns(label_column),
            weight_column=None if weight_column is None else _column(weight_column),
            keep_columns=_columns(keep_columns),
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


def as_dataset(data: Dynamic, labels: "ArrayLike | None", weights: "ArrayLike | None" = None) -> Dataset:
    if not isinstance(data, Dataset):
        return Dataset(data, labels, weights=weights)
    if labels is not None or weights is not None:
        raise ArgumentError("a Dataset has its own labels and weights, so no others can be given")
    return data
