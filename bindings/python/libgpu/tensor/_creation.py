"""The ways to make a tensor that the table of operations does not give."""

from typing import TYPE_CHECKING

from libgpu import _dlpack
from libgpu._arrays import Shape, counted
from libgpu._context import Context, resolve
from libgpu._native.calls import native
from libgpu.tensor._base import beyond_double, is_integer, type_name
from libgpu.tensor._functions import leaf
from libgpu.tensor._tensor import Tensor

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import TypedDict, Unpack

    class Placement(TypedDict, total=False):
        requires_grad: bool
        device: str | None
        context: Context | None


def full(
    shape: Shape,
    value: float,
    dtype: "DTypeLike" = "float32",
    *,
    requires_grad: bool = False,
    device: str | None = None,
    context: Context | None = None,
) -> Tensor:
    """A tensor with one value throughout."""
    head = resolve(device, context), type_name(dtype), *counted(shape, "shape")
    pointer = native.gpu_tensor_full(*head, 0 if beyond_double(value) else value)
    if beyond_double(value):
        Tensor._adopt(pointer).assign(value)
    return leaf(pointer, requires_grad)


def zeros(shape: Shape, dtype: "DTypeLike" = "float32", **keywords: "Unpack[Placement]") -> Tensor:
    """A tensor of zeros. It takes the keywords of `full`."""
    return full(shape, 0, dtype, **keywords)


def ones(shape: Shape, dtype: "DTypeLike" = "float32", **keywords: "Unpack[Placement]") -> Tensor:
    """A tensor of ones. It takes the keywords of `full`."""
    return full(shape, 1, dtype, **keywords)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    dtype: "DTypeLike | None" = None,
    **keywords: "Unpack[Placement]",
) -> Tensor:
    """Python's `range` as a vector, which is int64 if all three are integers. It takes the keywords of `full`."""
    ends = (0, start) if stop is None else (start, stop)
    name = type_name(dtype or ("int64" if all(map(is_integer, (*ends, step))) else "float32"))
    return _range(name, *ends, step, **keywords)


def _range(
    name: str, *numbers: float, requires_grad: bool = False, device: str | None = None, context: Context | None = None
) -> Tensor:
    return leaf(native.gpu_tensor_arange(resolve(device, context), name, *numbers), requires_grad)


def from_dlpack(array: object, *, context: Context | None = None) -> Tensor:
    """Shares the memory of a float32, int64 or bool array of NumPy, PyTorch, CuPy or any library with `__dlpack__`.

    The tensor is on the default context of the array's device, unless one is given. That context's work from now on
    follows what the array's current stream has been given so far. A read-only array gives a read-only tensor.
    """
    return Tensor._adopt(_dlpack.import_tensor(array, resolve(None, context, _dlpack.device_of(array))))
