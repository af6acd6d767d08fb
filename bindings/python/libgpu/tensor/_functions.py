"""The checks and conversions that the generated functions share, and `where`, whose operands may be of any kind."""

import os
from collections.abc import Iterable

from libgpu._arrays import integers, real_array
from libgpu._errors import ArgumentError
from libgpu._native.calls import Function, native
from libgpu._native.pointer import Pointer
from libgpu._native.values import wrong_type
from libgpu.tensor._tensor import Tensor

Pair = int | tuple[int, int]


def checked(value: object, name: str) -> Tensor:
    if not isinstance(value, Tensor):
        raise wrong_type(name, "a libgpu Tensor", value)
    return value


def pair(value: Pair, name: str) -> tuple[int, int]:
    both = integers(value, name)
    if len(both) not in (1, 2):
        raise ArgumentError(f"{name} is {value}; it must be one integer, or one for each of y and x")
    return both[0], both[-1]


def apply_into(function: Function, a: object, b: object, out: Tensor) -> Tensor:
    like = next(each for each in (a, b, checked(out, "out")) if isinstance(each, Tensor))
    function(like._partner(a), like._partner(b), out)
    return out


def listed(tensors: Iterable[Tensor]) -> tuple[int, list[Tensor]]:
    parts = list(tensors)
    return len(parts), parts


def leaf(pointer: Pointer, requires_grad: bool) -> Tensor:
    tensor = Tensor._adopt(pointer)
    if requires_grad:
        tensor.requires_grad = True
    return tensor


def seed_or_random(seed: int | None) -> int:
    return int.from_bytes(os.urandom(8), "little") if seed is None else seed


def labels_for(logits: Tensor, labels: object) -> object:
    """Host values are soft targets if they have the shape of the logits, and otherwise int64."""
    if isinstance(labels, Tensor):
        return labels
    array = real_array(labels, "labels")
    return logits._operand(array, "float32" if array.shape == logits.shape else "int64")


def where(condition: object, a: object, b: object) -> Tensor:
    """The element of `a` where the bool condition holds, and that of `b` elsewhere. One of the three is a tensor."""
    like = checked(next((each for each in (a, b, condition) if isinstance(each, Tensor)), condition), "condition")
    return Tensor._adopt(native.gpu_tensor_where(like._operand(condition), like._partner(a), like._partner(b)))
