"""A tensor's description, values and gradient. Its subclasses add the operations."""

import functools
import math
import numbers
from typing import TYPE_CHECKING, Any

import numpy as np

from libgpu import _dlpack
from libgpu._arrays import Array, c_array, counted, real_array
from libgpu._context import Context, ContextHandle, resolve
from libgpu._errors import ArgumentError, BusyError
from libgpu._native.calls import native
from libgpu._native.pointer import ContextPointer, Pointer
from libgpu._native.values import choose
from libgpu._typing import Dynamic

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike
    from typing_extensions import Self

_SHOWN_ELEMENTS = 1000


def type_name(dtype: "DTypeLike") -> str:
    return choose(np.dtype(dtype).name, ("float32", "int64", "bool"), "dtype")


def is_number(value: object) -> bool:
    return isinstance(value, (float, int)) or (not isinstance(value, TensorBase) and isinstance(value, numbers.Real))


def is_integer(value: object) -> bool:
    return isinstance(value, (int, numbers.Integral))


def beyond_double(value: object) -> bool:
    """The C ABI fills a tensor from a double, which would round such an integer."""
    return isinstance(value, numbers.Integral) and abs(int(value)) >= 2**53


def _holds_tracked(values: object) -> bool:
    """Whether a list has a tensor that requires a gradient, at any depth."""
    if not isinstance(values, (list, tuple)) or set(map(type, values)) <= {float, int}:
        return False
    return any(item.requires_grad if isinstance(item, TensorBase) else _holds_tracked(item) for item in values)


def create(context: ContextPointer, values: object, dtype: "DTypeLike | None" = None) -> Pointer:
    array = real_array(values, "values")
    if _holds_tracked(values):
        raise ArgumentError("no gradient flows through a list of tensors; join them by concatenate, or detach them")
    name = {"f": "float32", "b": "bool"}.get(array.dtype.kind, "int64") if dtype is None else type_name(dtype)
    array = c_array(array, name, "values")
    pointer: Pointer = native.gpu_tensor_create(context, name, *counted(array.shape, "shape"), array)
    return pointer


class TensorBase(ContextHandle):
    def __init__(
        self,
        values: "ArrayLike",
        dtype: "DTypeLike | None" = None,
        *,
        requires_grad: bool = False,
        device: str | None = None,
        context: Context | None = None,
    ) -> None:
        self._attach(create(resolve(device, context), values, dtype))
        self.requires_grad = requires_grad

    def _operand(self, value: object, dtype: "DTypeLike | None" = None) -> Dynamic:
        """Host values become a tensor beside this one."""
        return value if isinstance(value, TensorBase) else create(self._home(), value, dtype)

    def _partner(self, value: object) -> Dynamic:
        """An operand of arithmetic. Integers stay integers, for the library to keep exact."""
        if isinstance(value, TensorBase):
            return value
        if is_integer(value):
            return native.gpu_tensor_scalar_like(self, value)
        kind = real_array(value, "values").dtype.kind
        return self._operand(value, "float32" if kind == "f" else "bool" if kind == "b" else "int64")

    @property
    def _is_int64(self) -> bool:
        return self._layout[2] == "int64"

    @property
    def _is_float(self) -> bool:
        return self._layout[2] == "float32"

    @functools.cached_property
    def _layout(self) -> tuple[tuple[int, ...], tuple[int, ...], str]:
        info = native.gpu_tensor_get_info(self)
        return info.integers("shape", info.rank), info.integers("strides", info.rank), info.type

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._layout[0]

    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis, in elements."""
        return self._layout[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        """NumPy's float32, int64 or bool."""
        return np.dtype(self._layout[2])

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def read_only(self) -> bool:
        """Whether it shares a read-only array, and so refuses every write."""
        return bool(native.gpu_tensor_get_info(self).read_only)

    @property
    def address(self) -> int:
        """Of its first element on the device, for work on the context's stream. Autograd cannot see writes to it."""
        return native.gpu_tensor_get_data(self) or 0

    def numpy(self) -> Array:
        """A copy of its values. On the CPU, `numpy.from_dlpack` shares them instead."""
        values = np.empty(self.shape, self.dtype)
        native.gpu_tensor_get_values(self, self._layout[2], values, values.size)
        return values

    def item(self) -> float:
        """The value of a tensor with one element, as a float, an int or a bool."""
        # A double would round a large integer.
        exact = not self._is_float and self.size == 1
        value: float = self.numpy().item() if exact else native.gpu_tensor_get_item(self)
        return value

    def tolist(self) -> Dynamic:
        """Its values as nested lists."""
        return self.numpy().tolist()

    def assign(self, values: object) -> None:
        """Writes a number, an array or a tensor into it, broadcast. A float loses its fraction in an integer."""
        if is_number(values) and not beyond_double(values):
            native.gpu_tensor_fill(self, values)
            return
        if not isinstance(values, TensorBase):
            values = real_array(values, "values")
            # Passing through float32 would round a large float on its way to an integer.
            whole = self._is_int64 and values.dtype.kind == "f"
            name = "int64" if self._is_int64 or (values.dtype.kind in "iu" and values.ndim) else "float32"
            name = "bool" if self._layout[2] == "bool" else name
            values = c_array(np.trunc(values) if whole else values, name, "values")
            if values.shape == self.shape:
                native.gpu_tensor_set_values(self, name, values, values.size)
                return
        native.gpu_tensor_assign(self, self._operand(values))

    @property
    def requires_grad(self) -> bool:
        """Whether a gradient flows through it. Setting it makes a float32 tensor a leaf, which collects one."""
        return bool(native.gpu_tensor_get_info(self).requires_grad)

    @requires_grad.setter
    def requires_grad(self, required: bool) -> None:
        if required or self.requires_grad:
            native.gpu_tensor_set_requires_grad(self, bool(required))

    @property
    def grad(self) -> "Self | None":
        """A view of a leaf's gradient, or None while it has none."""
        pointer = native.gpu_tensor_get_grad(self)
        return None if pointer is None else self._adopt(pointer)

    def backward(self, grad: object = None, *, retain_graph: bool = False) -> None:
        """Adds the gradient of `(grad * self).sum()` to each leaf behind it. A single element needs no `grad`."""
        native.gpu_tensor_backward(self, None if grad is None else self._operand(grad, "float32"), bool(retain_graph))

    def zero_grad(self) -> None:
        """Forgets a leaf's gradient."""
        native.gpu_tensor_zero_grad(self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor with no axes has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)

    def __array__(self, dtype: "DTypeLike | None" = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ArgumentError("NumPy gets a copy of a tensor; to share one on the CPU, use numpy.from_dlpack")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.device_code(self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Dynamic:
        """Shares its memory, without its gradient. Work on `stream` from now on follows the context's so far."""
        pointer = self._open()
        moved = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if moved and (copy is False or tuple(dl_device or ()) != _dlpack.device_code("cpu")):
            raise BufferError(f"the tensor is on {self.device}, and can only leave it as a copy on the CPU")
        if moved or copy:
            pointer = native.gpu_tensor_to_context(pointer, resolve("cpu", None) if moved else self._home())
        return _dlpack.export_tensor(pointer, self.dtype, stream, max_version, copied=moved or bool(copy))

    def __repr__(self) -> str:
        try:
            small = not self.closed and self.size <= _SHOWN_ELEMENTS
            if not small:
                return super().__repr__()
            values = np.array2string(self.numpy(), separator=", ", prefix="Tensor(")
            tail = ", requires_grad=True" if self.requires_grad else ""
        except ArgumentError:  # Its values cannot be read while its context is recording.
            return super().__repr__()
        except BusyError:
            return f"<Tensor on {self.device}>"
        return f"Tensor({values}, dtype={self.dtype.name!r}, device={self.device!r}{tail})"

    def _describe(self) -> str:
        return f"{self.dtype} of shape {self.shape} on {self.device}"
