"""The tensor's operators and methods."""

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from libgpu._arrays import Array, Shape, counted, integers
from libgpu._context import Context, resolve
from libgpu._errors import ArgumentError
from libgpu._native.calls import Function, native
from libgpu._typing import Dynamic
from libgpu.tensor._base import TensorBase, is_integer, is_number, type_name
from libgpu.tensor._indexing import Selection, select

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[["Tensor", Any], Array]:
    def method(self: "Tensor", other: object) -> Array:
        result: Array = compare(self.numpy(), other.numpy() if isinstance(other, Tensor) else other)
        return result

    return method


class Tensor(TensorBase):
    """An array of float32 or int64 on a device, with up to 8 axes.

    `Tensor(values)` copies host values: floats become float32, and integers int64. Arithmetic broadcasts, also with
    numbers and NumPy arrays. On integers it is exact where PyTorch's gives integers, and refuses an overflow.
    Comparisons give NumPy arrays, so a recording refuses them. An index is made of integers, slices with a positive
    step, None and `...`, which give a view, and at most one array of integers, which gives a copy.
    """

    # NumPy then leaves `array + tensor` to this class, which keeps the gradient.
    __array_ufunc__ = None

    def _apply(self, function: Function, *arguments: object) -> "Tensor":
        return Tensor._adopt(function(self, *arguments))

    def _takes_as_float(self, other: object) -> bool:
        return is_number(other) and not (is_integer(other) and self._is_int64)

    def _combine(self, other: object, with_tensor: Function, with_number: Function) -> "Tensor":
        if self._takes_as_float(other):
            return self._apply(with_number, other)
        return self._apply(with_tensor, self._partner(other))

    def _reflect(self, other: object, with_tensor: Function, with_number: Function | None = None) -> "Tensor":
        if with_number is not None and self._takes_as_float(other):
            return Tensor._adopt(with_number(other, self))
        return Tensor._adopt(with_tensor(self._partner(other), self))

    def _update(self, other: object, function: Function) -> "Tensor":
        if self._takes_as_float(other):
            # Unlike a copy from the host, this does not wait for the card.
            other = Tensor._adopt(native.gpu_tensor_full(self._home(), "float32", 0, None, other))
        function(self, self._partner(other))
        return self

    def _reduce(self, function: Function, axis: Shape | None, keepdims: bool) -> "Tensor":
        count, axes = counted(() if axis is None else axis, "axis")
        if axis is not None and count == 0:
            raise ArgumentError("axis is empty; to reduce over all axes, leave it out")
        return self._apply(function, count, axes, bool(keepdims))

    def __add__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_add, native.gpu_tensor_add_scalar)

    def __sub__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_sub, native.gpu_tensor_sub_scalar)

    def __mul__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_mul, native.gpu_tensor_mul_scalar)

    def __truediv__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_div, native.gpu_tensor_div_scalar)

    def __pow__(self, other: object) -> "Tensor":
        return self._combine(other, native.gpu_tensor_pow, native.gpu_tensor_pow_scalar)

    def __matmul__(self, other: object) -> "Tensor":
        return self._apply(native.gpu_tensor_matmul, self._partner(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: object) -> "Tensor":
        return self._reflect(other, native.gpu_tensor_sub, native.gpu_tensor_scalar_sub)

    def __rtruediv__(self, other: object) -> "Tensor":
        return self._reflect(other, native.gpu_tensor_div, native.gpu_tensor_scalar_div)

    def __rpow__(self, other: object) -> "Tensor":
        return self._reflect(other, native.gpu_tensor_pow)

    def __rmatmul__(self, other: object) -> "Tensor":
        return self._reflect(other, native.gpu_tensor_matmul)

    def __iadd__(self, other: object) -> "Tensor":
        return self._update(other, native.gpu_tensor_add_in_place)

    def __isub__(self, other: object) -> "Tensor":
        return self._update(other, native.gpu_tensor_sub_in_place)

    def __imul__(self, other: object) -> "Tensor":
        return self._update(other, native.gpu_tensor_mul_in_place)

    def __itruediv__(self, other: object) -> "Tensor":
        return self._update(other, native.gpu_tensor_div_in_place)

    def __neg__(self) -> "Tensor":
        return self._apply(native.gpu_tensor_neg)

    def abs(self) -> "Tensor":
        """Each element's magnitude."""
        return self._apply(native.gpu_tensor_abs)

    __abs__ = abs
    __eq__ = _comparison(operator.eq)  # type: ignore[assignment]
    __ne__ = _comparison(operator.ne)  # type: ignore[assignment]
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
    __hash__ = TensorBase.__hash__

    def _along(self, selection: Selection) -> tuple["Tensor", tuple[int, ...]]:
        """A selection's indices as `take_along_axis` wants them, and the shape that they pick."""
        _, shape, axis, indices = selection
        picks = indices if isinstance(indices, Tensor) else Tensor._adopt(self._operand(indices))
        spread = picks.reshape([picks.size if at == axis else 1 for at in range(len(shape))])
        return spread, shape[:axis] + picks.shape + shape[axis + 1 :]

    def __getitem__(self, key: object) -> "Tensor":
        selection = select(self._open(), self.shape, key)
        view = Tensor._adopt(selection.view)
        if selection.indices is None:
            return view
        indices, shape = self._along(selection)
        return view.take_along_axis(indices, selection.axis).reshape(shape)

    def __setitem__(self, key: Dynamic, values: Dynamic) -> None:
        selection = select(self._open(), self.shape, key)
        view = Tensor._adopt(selection.view)
        if selection.indices is None:
            view.assign(values)
        else:
            view.put_along_axis(self._along(selection)[0], values, selection.axis)

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[index] for index in range(len(self)))

    def sqrt(self) -> "Tensor":
        """Each element's square root."""
        return self._apply(native.gpu_tensor_sqrt)

    def exp(self) -> "Tensor":
        """Each element's exponential."""
        return self._apply(native.gpu_tensor_exp)

    def log(self) -> "Tensor":
        """Each element's natural logarithm."""
        return self._apply(native.gpu_tensor_log)

    def tanh(self) -> "Tensor":
        """Each element's hyperbolic tangent."""
        return self._apply(native.gpu_tensor_tanh)

    def sigmoid(self) -> "Tensor":
        """`1 / (1 + exp(-x))` of each element."""
        return self._apply(native.gpu_tensor_sigmoid)

    def relu(self) -> "Tensor":
        """With negative elements set to 0."""
        return self._apply(native.gpu_tensor_relu)

    def softmax(self, axis: int = -1) -> "Tensor":
        """Exponentials that sum to 1 along the axis."""
        return self._apply(native.gpu_tensor_softmax, axis)

    def log_softmax(self, axis: int = -1) -> "Tensor":
        """The logarithm of `softmax`, without its underflow."""
        return self._apply(native.gpu_tensor_log_softmax, axis)

    def sum(self, axis: Shape | None = None, *, keepdims: bool = False) -> "Tensor":
        """Over some axes, or over all."""
        return self._reduce(native.gpu_tensor_sum, axis, keepdims)

    def mean(self, axis: Shape | None = None, *, keepdims: bool = False) -> "Tensor":
        """Over some axes, or over all."""
        return self._reduce(native.gpu_tensor_mean, axis, keepdims)

    def max(self, axis: Shape | None = None, *, keepdims: bool = False) -> "Tensor":
        """Over some axes, or over all. It is NaN if any value is, and equal maxima share the gradient."""
        return self._reduce(native.gpu_tensor_max, axis, keepdims)

    def argmax(self, axis: Shape | None = None, *, keepdims: bool = False) -> "Tensor":
        """The position of the first maximum, counted row by row through the reduced axes."""
        return self._reduce(native.gpu_tensor_argmax, axis, keepdims)

    def reshape(self, shape: Shape, *more: int) -> "Tensor":
        """A view where strides allow one, and otherwise a copy. One length may be -1."""
        return self._apply(native.gpu_tensor_reshape, *counted(integers(shape, "shape") + more, "shape"))

    def expand(self, shape: Shape, *more: int) -> "Tensor":
        """A read-only view that is broadcast to a shape, in which -1 keeps a length."""
        return self._apply(native.gpu_tensor_expand, *counted(integers(shape, "shape") + more, "shape"))

    def permute(self, axes: Shape, *more: int) -> "Tensor":
        """A view whose axis `i` is this tensor's `axes[i]`."""
        return self._apply(native.gpu_tensor_permute, *counted(integers(axes, "axes") + more, "axes"))

    def transpose(self, first_axis: int = -2, second_axis: int = -1) -> "Tensor":
        """A view with two axes exchanged."""
        return self._apply(native.gpu_tensor_transpose, first_axis, second_axis)

    @property
    def T(self) -> "Tensor":
        """A view with its axes reversed."""
        return self.permute(reversed(range(self.ndim)))

    def tile(self, count: int, axis: int = 0) -> "Tensor":
        """`count` copies, one after another along the axis."""
        return self._apply(native.gpu_tensor_repeat, axis, count)

    def take_along_axis(self, indices: object, axis: int) -> "Tensor":
        """As NumPy's: `indices` has this rank, and on every other axis this length or 1. None may be negative."""
        return self._apply(native.gpu_tensor_select, axis, self._operand(indices, "int64"))

    def put_along_axis(self, indices: object, value: float, axis: int) -> None:
        """Sets the entries that `take_along_axis` would pick to one number."""
        native.gpu_tensor_select_set(self, axis, self._operand(indices, "int64"), value)

    def detach(self) -> "Tensor":
        """A view through which no gradient flows."""
        return self._apply(native.gpu_tensor_detach)

    def clone(self) -> "Tensor":
        """A contiguous copy."""
        return self._apply(native.gpu_tensor_clone)

    def contiguous(self) -> "Tensor":
        """A view if it is contiguous, and otherwise a copy that is."""
        return self._apply(native.gpu_tensor_contiguous)

    def astype(self, dtype: "DTypeLike") -> "Tensor":
        """A view if it has that type, and otherwise a converted copy."""
        return self._apply(native.gpu_tensor_convert, type_name(dtype))

    def to(self, device: str | None = None, *, context: Context | None = None) -> "Tensor":
        """A copy on any device or context. No gradient flows through it."""
        return self._apply(native.gpu_tensor_to_context, resolve(device, context, self.device))
