"""`concatenate`, and the checks that the generated functions share."""

from collections.abc import Iterable

from libgpu._arrays import integers
from libgpu._errors import ArgumentError
from libgpu._native.calls import Function, native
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


def concatenate(tensors: Iterable[Tensor], axis: int = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    parts = list(tensors)
    return Tensor._adopt(native.gpu_tensor_concatenate(len(parts), parts, axis))
