"""Making tensors."""

import os
from typing import TYPE_CHECKING

from libgpu import _dlpack
from libgpu._arrays import Shape, counted
from libgpu._context import Context, resolve
from libgpu._errors import ArgumentError
from libgpu._native.calls import native
from libgpu._native.pointer import ContextPointer, Pointer
from libgpu.tensor._base import beyond_double, type_name
from libgpu.tensor._tensor import Tensor
from libgpu.tensor._training import is_recording

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import TypedDict, Unpack

    class Placement(TypedDict, total=False):
        requires_grad: bool
        device: str | None
        context: Context | None


def _leaf(pointer: Pointer, requires_grad: bool) -> Tensor:
    tensor = Tensor._adopt(pointer)
    if requires_grad:
        tensor.requires_grad = True
    return tensor


def _seed(seed: int | None, home: ContextPointer) -> int:
    if seed is None and is_recording(home):
        raise ArgumentError(
            "a random tensor with no seed is refused while recording, because every replay would draw the same "
            "numbers; make it before the recording and assign new numbers to it, or give a seed"
        )
    return int.from_bytes(os.urandom(8), "little") if seed is None else seed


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
    return _leaf(pointer, requires_grad)


def zeros(shape: Shape, dtype: "DTypeLike" = "float32", **keywords: "Unpack[Placement]") -> Tensor:
    """A tensor of zeros. It takes the keywords of `full`."""
    return full(shape, 0, dtype, **keywords)


def ones(shape: Shape, dtype: "DTypeLike" = "float32", **keywords: "Unpack[Placement]") -> Tensor:
    """A tensor of ones. It takes the keywords of `full`."""
    return full(shape, 1, dtype, **keywords)


def uniform(
    shape: Shape,
    low: float = 0.0,
    high: float = 1.0,
    *,
    seed: int | None = None,
    requires_grad: bool = False,
    device: str | None = None,
    context: Context | None = None,
) -> Tensor:
    """Random values in [low, high). A seed always gives the same ones, so each tensor needs its own, or None."""
    home = resolve(device, context)
    arguments = *counted(shape, "shape"), low, high, _seed(seed, home)
    return _leaf(native.gpu_tensor_random_uniform(home, *arguments), requires_grad)


def normal(
    shape: Shape,
    mean: float = 0.0,
    std: float = 1.0,
    *,
    seed: int | None = None,
    requires_grad: bool = False,
    device: str | None = None,
    context: Context | None = None,
) -> Tensor:
    """Normally distributed values. A seed always gives the same ones, so each tensor needs its own, or None."""
    home = resolve(device, context)
    arguments = *counted(shape, "shape"), mean, std, _seed(seed, home)
    return _leaf(native.gpu_tensor_random_normal(home, *arguments), requires_grad)


def from_dlpack(array: object, *, context: Context | None = None) -> Tensor:
    """Shares the memory of a float32 or int64 array of NumPy, PyTorch, CuPy or any library with `__dlpack__`.

    The tensor is on the default context of the array's device, unless one is given. That context's work from now on
    follows what the array's current stream has been given so far. A read-only array gives a read-only tensor.
    """
    return Tensor._adopt(_dlpack.import_tensor(array, resolve(None, context, _dlpack.device_of(array))))
