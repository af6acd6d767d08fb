"""Files of numbers."""

from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Array, Path, c_array, counted
from libgpu._errors import warn
from libgpu._native.calls import native

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def read_array(path: Path) -> Array:
    """Reads .npy, IDX, safetensors with one array, or a table in text, as float32. Any of them may be gzipped."""
    info = native.gpu_array_get_info(native.gpu_array_read(path))
    warn(info.warnings)
    values: Array = info.array("values", *info.integers("shape", info.rank))
    return values


def write_array(path: Path, values: "ArrayLike") -> None:
    """Writes float32 as .npy, .safetensors, .csv or .tsv by the extension, and otherwise as text with spaces."""
    array = c_array(values, np.float32, "values")
    native.gpu_array_write(path, *counted(array.shape, "shape"), array)


def check_writable(path: Path) -> None:
    """Raises what writing to `path` would, and changes nothing. For refusing a path before long work."""
    native.gpu_file_check_writable(path)
