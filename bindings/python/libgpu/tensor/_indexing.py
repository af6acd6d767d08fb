"""What an index in square brackets means."""

from typing import Any, NamedTuple

import numpy as np

from libgpu._arrays import Array, c_array, counted, real_array
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._native.values import integer


class Selection(NamedTuple):
    """A view, from which an array of indices may still pick along one axis."""

    view: Pointer
    shape: tuple[int, ...]
    axis: int = 0
    indices: Any = None


def _is_array(item: object) -> bool:
    return isinstance(item, (list, tuple, range, Handle)) or getattr(item, "ndim", 0) > 0


def _spell_out(key: object, rank: int) -> list[Any]:
    """With an item for every axis."""
    items = list(key) if isinstance(key, tuple) else [key]
    gaps = [place for place, item in enumerate(items) if item is Ellipsis]
    used = sum(item is not None for item in items) - len(gaps)
    if len(gaps) > 1 or sum(map(_is_array, items)) > 1:
        raise IndexError("an index may have one ellipsis and one array at most")
    if used > rank:
        raise IndexError(f"there are {used} indices for a tensor with {rank} axes")
    gap = gaps[0] if gaps else len(items)
    items[gap : gap + 1] = [slice(None)] * (rank - used)
    return items


def _position(item: object, length: int) -> int:
    if isinstance(item, (bool, np.bool_)):
        raise TypeError("a tensor cannot be indexed by booleans")
    position = integer(item, "an index")
    if not -length <= position < length:
        raise IndexError(f"index {position} is out of range for an axis of length {length}")
    return position % length


def _positions(item: object, length: int) -> Array:
    array = real_array(item, "an index")
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"a tensor is indexed by integers, not {array.dtype}")
    for extreme in (array.min(), array.max()) if array.size else ():
        _position(extreme, length)
    return np.asarray(c_array(array, np.int64, "an index") % max(length, 1))


def select(tensor: Pointer, shape: tuple[int, ...], key: object) -> Selection:
    view, axis = tensor, 0
    lengths: list[int] = []
    picked: tuple[int, Any] = 0, None
    for item in _spell_out(key, len(shape)):
        if item is None:
            lengths.append(1)
            continue
        if _is_array(item):
            picked = len(lengths), item if isinstance(item, Handle) else _positions(item, shape[axis])
            kept = range(shape[axis])
        elif isinstance(item, slice):
            kept = range(shape[axis])[item]
            if kept.step < 0:
                raise IndexError("a tensor's slice needs a positive step")
        else:
            position = _position(item, shape[axis])
            kept = range(position, position + 1)
        if len(kept) != shape[axis]:
            view = native.gpu_tensor_slice(view, axis, kept.start, kept.stop, min(kept.step, shape[axis]))
        if isinstance(item, slice) or _is_array(item):
            lengths.append(len(kept))
        axis += 1
    return Selection(native.gpu_tensor_reshape(view, *counted(lengths, "shape")), tuple(lengths), *picked)
