"""How a tensor's methods pass their operands to the library."""

from typing import TYPE_CHECKING, ClassVar, cast

from libgpu._arrays import Shape, counted
from libgpu._errors import ArgumentError
from libgpu._native.calls import Function, native
from libgpu.tensor._base import TensorBase, is_integer, is_number

if TYPE_CHECKING:
    from libgpu.tensor._tensor import Tensor


def reduced_axes(axis: Shape | None) -> tuple[int, object]:
    count, axes = counted(() if axis is None else axis, "axis")
    if axis is not None and count == 0:
        raise ArgumentError("axis is empty; to reduce over all axes, leave it out")
    return count, axes


class TensorOperands(TensorBase):
    # Every result is a Tensor. That class derives from this one, so its module sets this.
    _result_class: ClassVar[type["Tensor"]]

    def _apply(self, function: Function, *arguments: object) -> "Tensor":
        result = object.__new__(self._result_class)
        result._pointer = function.on(self._pointer or self._open(), arguments)
        return result

    def _takes_as_float(self, other: object) -> bool:
        return type(other) is float or is_number(other) and not (is_integer(other) and not self._is_float)

    def _combine(self, other: object, with_tensor: Function, with_number: Function) -> "Tensor":
        if type(other) is self._result_class:
            return self._apply(with_tensor, other)
        if self._takes_as_float(other):
            return self._apply(with_number, other)
        return self._apply(with_tensor, self._partner(other))

    def _reflect(self, other: object, with_tensor: Function, with_number: Function | None = None) -> "Tensor":
        if with_number is not None and self._takes_as_float(other):
            return self._result_class._adopt(with_number(other, self))
        return self._result_class._adopt(with_tensor(self._partner(other), self))

    def _update(self, other: object, function: Function) -> "Tensor":
        if self._takes_as_float(other):
            # Unlike a copy from the host, this does not wait for the GPU.
            other = self._result_class._adopt(native.gpu_tensor_full(self._home(), "float32", 0, None, other))
        function(self, self._partner(other))
        return cast("Tensor", self)
