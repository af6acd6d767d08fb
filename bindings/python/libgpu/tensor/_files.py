"""Tensors in files."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from libgpu._arrays import Path
from libgpu._context import Context, resolve
from libgpu._errors import FileFormatError, warn
from libgpu._files import open_arrays
from libgpu._native.calls import native
from libgpu._native.pointer import Pointer
from libgpu._native.values import wrong_type
from libgpu.tensor._base import type_name
from libgpu.tensor._tensor import Tensor

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def _open(path: Path, header: bool | None = None) -> tuple[Pointer, tuple[str, ...]]:
    file = open_arrays(path, header)
    info = native.gpu_tensor_file_get_info(file)
    warn(info.warnings)
    return file, info.texts("names", info.count)


def load(
    path: Path,
    name: str | None = None,
    *,
    dtype: "DTypeLike | None" = None,
    header: bool | None = None,
    device: str | None = None,
    context: Context | None = None,
) -> Tensor:
    """Reads the only array of a .npy, safetensors, IDX or text file, or the one with that name.

    By default integers become int64 if they are stored as such or float32 would round one, and all else float32. Such
    an integer among fractions is an error, unless `dtype` is float32. `header` is as in `libgpu.read_array`.
    """
    home, kind = resolve(device, context), "auto" if dtype is None else type_name(dtype)
    # The call that does it all gives no warnings, but those are only about tables in text.
    if name is None and str(path).endswith(".npy"):
        return Tensor._adopt(native.gpu_tensor_read(home, path, kind))
    return Tensor._adopt(native.gpu_tensor_file_get_tensor(_open(path, header)[0], home, name, kind))


def load_all(path: Path, *, device: str | None = None, context: Context | None = None) -> dict[str, Tensor]:
    """Reads every array of a file by name. The one array of a format without names is "".

    An array that cannot be read, such as one of float8, is left out with a warning, unless that leaves none.
    """
    home, (file, names) = resolve(device, context), _open(path)
    tensors, refusals = {}, []
    for name in names:
        try:
            tensors[name] = Tensor._adopt(native.gpu_tensor_file_get_tensor(file, home, name, "auto"))
        except FileFormatError as error:
            refusals.append(error)
    if refusals and not tensors:
        raise refusals[0]
    warn("\n".join(f"an array was left out: {error}" for error in refusals))
    return tensors


def save(path: Path, tensor: Tensor) -> None:
    """Writes .npy, .safetensors, .csv or .tsv by the extension, and otherwise text with spaces."""
    native.gpu_tensor_write(tensor, path)


def save_all(path: Path, tensors: Mapping[str, Tensor]) -> None:
    """Writes tensors by name, as safetensors."""
    if not isinstance(tensors, Mapping):
        raise wrong_type("tensors", "a mapping from names to tensors", tensors)
    named = dict(tensors)
    native.gpu_tensor_file_write(path, len(named), named.keys(), named.values())
