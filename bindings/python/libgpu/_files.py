"""Files of numbers."""

from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Array, Path, c_array, counted
from libgpu._errors import warn
from libgpu._native.calls import native
from libgpu._native.pointer import Pointer
from libgpu._native.values import choose

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


def _is_float64(dtype: "DTypeLike") -> bool:
    return choose(np.dtype(dtype).name, ("float32", "float64"), "dtype") == "float64"


def open_arrays(path: Path, header: bool | None) -> Pointer:
    file: Pointer
    if header is None:
        file = native.gpu_tensor_file_read(path)
    else:
        file = native.gpu_tensor_file_read_with_header(path, "yes" if header else "no")
    return file


def read_array(path: Path, dtype: "DTypeLike" = "float32", *, header: bool | None = None) -> Array:
    """Reads .npy, IDX, safetensors with one array, or a table in text, as float32 or float64. It may be gzipped.

    `header` says whether a table's first row names its columns, where that is ambiguous, as with `0,1`.
    """
    if _is_float64(dtype):
        file = open_arrays(path, header)
        warn(native.gpu_tensor_file_get_info(file).warnings)
        stored = native.gpu_tensor_file_get_array(file, None)
        doubles = np.empty(stored.integers("shape", stored.rank) if stored.readable else 0, np.float64)
        native.gpu_tensor_file_get_float64(file, None, doubles, doubles.size)
        return doubles
    if header is None:
        info = native.gpu_array_get_info(native.gpu_array_read(path))
    else:
        info = native.gpu_array_get_info(native.gpu_array_read_with_header(path, "yes" if header else "no"))
    warn(info.warnings)
    values: Array = info.array("values", *info.integers("shape", info.rank))
    return values


def write_array(path: Path, values: "ArrayLike", dtype: "DTypeLike" = "float32") -> None:
    """Writes .npy, .safetensors, .csv or .tsv by the extension, and otherwise text with spaces."""
    write = native.gpu_array_write_float64 if _is_float64(dtype) else native.gpu_array_write
    array = c_array(values, dtype, "values")
    write(path, *counted(array.shape, "shape"), array)


def check_writable(path: Path) -> None:
    """Raises what writing to `path` would, and changes nothing. Use it to refuse a bad path before long work."""
    native.gpu_file_check_writable(path)
