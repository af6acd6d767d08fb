"""Raw memory from a context's pool."""

import math
from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Array, Shape, integers, real_array, view_of
from libgpu._context import Context, ContextHandle, resolve
from libgpu._errors import ArgumentError
from libgpu._native.calls import native
from libgpu._native.values import integer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike


def _plain_dtype(dtype: "DTypeLike") -> "np.dtype[np.generic]":
    plain = np.dtype(dtype)
    if plain.kind not in "biufc":
        raise TypeError(f"dtype must be numeric, not {plain}")
    return plain


def pinned_empty(
    shape: Shape, dtype: "DTypeLike" = "float32", *, device: str | None = None, context: Context | None = None
) -> Array:
    """An uninitialised NumPy array that a GPU copies at full speed. On the CPU it is an ordinary one."""
    lengths, dtype = integers(shape, "shape"), _plain_dtype(dtype)
    if min(lengths, default=0) < 0:
        raise ArgumentError(f"the shape {lengths} has a negative length")
    pointer = native.gpu_buffer_create(resolve(device, context), "host", math.prod(lengths) * dtype.itemsize)
    return view_of(native.gpu_buffer_data(pointer), lengths, dtype, pointer)


class Buffer(ContextHandle):
    """Uninitialised bytes on a context's device, for kernels of your own."""

    def __init__(self, nbytes: int, *, device: str | None = None, context: Context | None = None) -> None:
        self._attach(native.gpu_buffer_create(resolve(device, context), "device", nbytes))
        self._nbytes = integer(nbytes, "nbytes")

    def _describe(self) -> str:
        return f"{self._nbytes} bytes on {self.device}"

    @property
    def nbytes(self) -> int:
        """Its size."""
        return self._nbytes

    @property
    def address(self) -> int:
        """Where it starts on the device; 0 if it has no bytes."""
        return native.gpu_buffer_data(self) or 0

    def write(self, values: "ArrayLike") -> None:
        """Copies in an array of just as many bytes, after the context's queued work."""
        pointer, array = self._open(), np.ascontiguousarray(real_array(values, "values"))
        if array.nbytes != self._nbytes:
            raise ArgumentError(f"the values take {array.nbytes} bytes, but the buffer has {self._nbytes}")
        native.gpu_memory_copy(pointer.context, native.gpu_buffer_data(pointer), array, self._nbytes)

    def read(self, dtype: "DTypeLike" = "uint8") -> Array:
        """A copy of its content as a vector, after the context's queued work."""
        pointer, array = self._open(), np.empty(self._nbytes, np.uint8)
        native.gpu_memory_copy(pointer.context, array, native.gpu_buffer_data(pointer), self._nbytes)
        return array.view(_plain_dtype(dtype))
