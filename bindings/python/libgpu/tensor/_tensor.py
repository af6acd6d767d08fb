"""The class Tensor: indexing, comparisons and the methods that the table of operations does not give it."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from libgpu._arrays import integers
from libgpu._context import Context, resolve
from libgpu._errors import ArgumentError
from libgpu._native.calls import native
from libgpu._typing import Dynamic
from libgpu.tensor._base import is_integer, is_number
from libgpu.tensor._generated_methods import TensorOperations
from libgpu.tensor._indexing import is_mask, select, simple_view, true_positions


def _on_host(value: Dynamic) -> Dynamic:
    if type(value) in (list, tuple):
        return type(value)(map(_on_host, value))
    return value.numpy() if isinstance(value, Tensor) else value


class Tensor(TensorOperations):
    """An array of float32, int64 or bool on a device, with up to 8 axes.

    `Tensor(values)` copies host values: floats become float32, and integers int64. Arithmetic broadcasts, also with
    numbers and NumPy arrays. On integers it is exact where PyTorch's gives integers, and refuses an overflow.
    Comparisons give bool tensors, which `&`, `|`, `^` and `~` combine. An index is made of integers, slices with a
    positive step, None and `...`, which give a view, and at most one array of integers or booleans, which gives a copy.
    """

    # NumPy then leaves `array + tensor` to this class, which keeps the gradient.
    __array_ufunc__ = None

    def __array_function__(
        self, function: Callable[..., object], types: object, arguments: Sequence[object], keywords: dict[str, object]
    ) -> object:
        """NumPy's functions work on copies. Otherwise they would call these methods with keywords of their own."""
        plain = getattr(function, "__wrapped__", function)
        return plain(*_on_host(arguments), **{name: _on_host(value) for name, value in keywords.items()})

    def __matmul__(self, other: object) -> "Tensor":
        return self._apply(native.gpu_tensor_matmul, self._partner(other))

    def __rmatmul__(self, other: object) -> "Tensor":
        return self._reflect(other, native.gpu_tensor_matmul)

    __abs__ = TensorOperations.abs
    __hash__ = TensorOperations.__hash__

    def __eq__(self, other: object) -> "Tensor":  # type: ignore[override]
        if other is None or isinstance(other, str):
            return NotImplemented
        return self._combine(other, native.gpu_tensor_equal, native.gpu_tensor_equal_scalar)

    def __ne__(self, other: object) -> "Tensor":  # type: ignore[override]
        if other is None or isinstance(other, str):
            return NotImplemented
        return self._combine(other, native.gpu_tensor_not_equal, native.gpu_tensor_not_equal_scalar)

    def __lt__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_less, native.gpu_tensor_less_scalar)

    def __le__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_less_equal, native.gpu_tensor_less_equal_scalar)

    def __gt__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_greater, native.gpu_tensor_greater_scalar)

    def __ge__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_greater_equal, native.gpu_tensor_greater_equal_scalar)

    def _flags(self, value: object) -> "Tensor":
        """An operand of `&`, `|`, `^` or `~`, which on integers would mean their bits."""
        flags = value if isinstance(value, Tensor) else Tensor._adopt(self._operand(value))
        if flags.dtype != bool:
            raise TypeError(f"&, |, ^ and ~ take bool tensors, and this one is {flags.dtype}")
        return flags

    def __and__(self, other: object) -> "Tensor":
        return self._flags(self).logical_and(self._flags(other))

    def __or__(self, other: object) -> "Tensor":
        return self._flags(self).logical_or(self._flags(other))

    def __xor__(self, other: object) -> "Tensor":
        return self._flags(self).logical_xor(self._flags(other))

    def __invert__(self) -> "Tensor":
        return self._flags(self).logical_not()

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def _masked_rows(self, mask: object) -> tuple["Tensor", object]:
        """The tensor with the axes that a mask indexes joined into one, and the true positions along that."""
        flags = np.asarray(mask)
        rank = flags.ndim
        positions = true_positions(flags, self.shape[:rank])
        return self.reshape(math.prod(self.shape[:rank]), *self.shape[rank:]), positions

    def __getitem__(self, key: object) -> "Tensor":
        if pointer := simple_view(self._pointer or self._open(), self._layout[0], key):
            result = object.__new__(Tensor)
            result._pointer = pointer
            return result
        if is_mask(key):
            rows, positions = self._masked_rows(key)
            return rows.take(positions, 0)
        pointer, axis, indices = select(self._open(), self.shape, key)
        view = Tensor._adopt(pointer)
        return view if indices is None else view.take(indices, axis)

    def __setitem__(self, key: Dynamic, values: Dynamic) -> None:
        if is_mask(key):
            self._assign_masked(key, values)
            return
        pointer, axis, indices = select(self._open(), self.shape, key)
        if indices is None:
            Tensor._adopt(pointer).assign(values)
        else:
            Tensor._adopt(pointer)._put(indices, values, axis)

    def _assign_masked(self, mask: object, values: Dynamic) -> None:
        flags = self._flags(mask)
        if is_number(values) and flags.shape == self.shape[: flags.ndim]:
            # This never leaves the device, so a recording can follow it.
            self.assign(self.masked_fill(flags.reshape(flags.shape + (1,) * (self.ndim - flags.ndim)), values))
            return
        rows, positions = self.clone()._masked_rows(flags)
        rows._put(positions, values, 0)
        self.assign(rows.reshape(self.shape))

    def _put(self, indices: object, values: Dynamic, axis: int) -> None:
        """Writes the slices that `take` would give."""
        picks = indices if isinstance(indices, Tensor) else Tensor._adopt(self._operand(indices))
        before, after = self.shape[:axis], self.shape[axis + 1 :]
        if not is_number(values):
            values = values if isinstance(values, Tensor) else Tensor._adopt(self._operand(values))
            values = values.expand(before + picks.shape + after).reshape((*before, picks.size, *after))
        self.put_along_axis(picks.reshape((1,) * axis + (picks.size,) + (1,) * len(after)), values, axis)

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[index] for index in range(len(self)))

    @property
    def T(self) -> "Tensor":
        """A view with its axes reversed."""
        return (
            self._apply(native.gpu_tensor_transpose, 0, 1)
            if len(self._layout[0]) == 2
            else self.permute(reversed(range(self.ndim)))
        )

    def split(self, parts: int | Sequence[int], axis: int = 0) -> list["Tensor"]:
        """Views of consecutive parts of an axis: so many equal ones, or one of each of these lengths."""
        if isinstance(parts, int):
            return [self._apply(native.gpu_tensor_split_part, axis, parts, part) for part in range(max(parts, 1))]
        lengths = integers(parts, "parts")
        ends = [0, *itertools.accumulate(lengths)]
        views = [self._apply(native.gpu_tensor_slice, axis, start, stop, 1) for start, stop in itertools.pairwise(ends)]
        if min(lengths, default=-1) < 0 or ends[-1] != self.shape[axis]:
            raise ArgumentError(f"split: the lengths {lengths} do not make up axis {axis} of the shape {self.shape}")
        return views

    def take(self, indices: object, axis: int) -> "Tensor":
        """As NumPy's: the slices that the indices pick along an axis, which the indices' axes replace."""
        return self._apply(native.gpu_tensor_take, axis, self._operand(indices, "int64"))

    def tile(self, count: int, axis: int = 0) -> "Tensor":
        """`count` copies, one after another along the axis."""
        return self._apply(native.gpu_tensor_repeat, axis, count)

    def take_along_axis(self, indices: object, axis: int) -> "Tensor":
        """As NumPy's, and PyTorch's `gather`: `indices` has this rank, and on every other axis this length or 1."""
        return self._apply(native.gpu_tensor_select, axis, self._operand(indices, "int64"))

    def put_along_axis(self, indices: object, value: object, axis: int) -> None:
        """Sets the entries that `take_along_axis` would pick to a number or to values, which are broadcast."""
        if is_number(value) and (self._is_float or not is_integer(value)):
            native.gpu_tensor_select_set(self, axis, self._operand(indices, "int64"), value)
        else:
            native.gpu_tensor_select_assign(self, axis, self._operand(indices, "int64"), self._partner(value))

    def to(self, device: str | None = None, *, context: Context | None = None) -> "Tensor":
        """A copy on any device or context. No gradient flows through it."""
        return self._apply(native.gpu_tensor_to_context, resolve(device, context, self.device))


TensorOperations._result_class = Tensor
