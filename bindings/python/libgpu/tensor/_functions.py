"""Operations on several tensors."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from libgpu._arrays import integers
from libgpu._errors import ArgumentError
from libgpu._native.calls import Function, native
from libgpu._native.values import wrong_type
from libgpu.tensor._tensor import Tensor

Pair = int | tuple[int, int]


def _tensor(value: object, name: str) -> Tensor:
    if not isinstance(value, Tensor):
        raise wrong_type(name, "a libgpu Tensor", value)
    return value


def _pair(value: Pair, name: str) -> tuple[int, int]:
    both = integers(value, name)
    if len(both) not in (1, 2):
        raise ArgumentError(f"{name} is {value}; it must be one integer, or one for each of y and x")
    return both[0], both[-1]


def _elementwise(
    operate: Callable[[Any, Any], Any], into: Function, a: object, b: object, out: Tensor | None
) -> Tensor:
    if out is None:
        if not isinstance(b, Tensor):
            _tensor(a, "a or b")
        return _tensor(operate(a, b), "the result")
    like = next(each for each in (a, b, _tensor(out, "out")) if isinstance(each, Tensor))
    into(like._partner(a), like._partner(b), out)
    return out


def add(a: object, b: object, *, out: Tensor | None = None) -> Tensor:
    """`a + b`. `out` may overlap them in any way."""
    return _elementwise(operator.add, native.gpu_tensor_add_into, a, b, out)


def subtract(a: object, b: object, *, out: Tensor | None = None) -> Tensor:
    """`a - b`. `out` may overlap them in any way."""
    return _elementwise(operator.sub, native.gpu_tensor_sub_into, a, b, out)


def multiply(a: object, b: object, *, out: Tensor | None = None) -> Tensor:
    """`a * b`. `out` may overlap them in any way."""
    return _elementwise(operator.mul, native.gpu_tensor_mul_into, a, b, out)


def divide(a: object, b: object, *, out: Tensor | None = None) -> Tensor:
    """`a / b`. `out` may overlap them in any way."""
    return _elementwise(operator.truediv, native.gpu_tensor_div_into, a, b, out)


def relu_backward(operand: Tensor, grad: Tensor) -> Tensor:
    """0 where the operand of a relu is not positive, and `grad` elsewhere."""
    return Tensor._adopt(native.gpu_tensor_relu_backward(operand, grad))


def concatenate(tensors: Iterable[Tensor], axis: int = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    parts = list(tensors)
    return Tensor._adopt(native.gpu_tensor_concatenate(len(parts), parts, axis))


def cross_entropy(logits: Tensor, labels: object) -> Tensor:
    """The mean loss of logits `[samples, classes, ...]` or `[classes]`. The labels have that shape less the classes."""
    return Tensor._adopt(native.gpu_tensor_cross_entropy(logits, _tensor(logits, "logits")._operand(labels, "int64")))


def conv2d(
    images: Tensor, weights: Tensor, bias: Tensor | None = None, *, stride: Pair = 1, padding: Pair = 0
) -> Tensor:
    """Correlates `[images, channels, y, x]`, or one image, with weights `[filters, channels, y, x]`."""
    steps = *_pair(stride, "stride"), *_pair(padding, "padding")
    return Tensor._adopt(native.gpu_tensor_conv2d(images, weights, bias, *steps))


def max_pool2d(images: Tensor, window: Pair, *, stride: Pair | None = None, padding: Pair = 0) -> Tensor:
    """The largest value in each window of the last two axes. The stride is by default the window."""
    steps = *_pair(window if stride is None else stride, "stride"), *_pair(padding, "padding")
    return Tensor._adopt(native.gpu_tensor_max_pool2d(images, *_pair(window, "window"), *steps))
