"""What an index in square brackets means."""

from typing import Any, NamedTuple

import numpy as np

from libgpu._arrays import Array, c_array, counted, real_array
from libgpu._native.calls import native
from libgpu._native.pointer import Pointer
from libgpu._native.values import integer
from libgpu.tensor._base import TensorBase


class Selection(NamedTuple):
    """A view, from which an array of indices may still pick along one axis."""

    view: Pointer
    axis: int = 0
    indices: Any = None


def _is_array(item: object) -> bool:
    return isinstance(item, (list, tuple, range, TensorBase)) or getattr(item, "ndim", 0) > 0


def is_mask(key: object) -> bool:
    return (
        _is_array(key)
        and not isinstance(key, tuple)
        and (key if isinstance(key, TensorBase) else np.asarray(key)).dtype == bool
    )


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
        raise TypeError("a tensor cannot be indexed by a single boolean")
    position = integer(item, "an index")
    if not -length <= position < length:
        raise IndexError(f"index {position} is out of range for an axis of length {length}")
    return position


def true_positions(mask: object, shape: tuple[int, ...]) -> Array:
    """The length of the result depends on the mask's values, so they come to the host."""
    flags = np.asarray(mask)
    if flags.shape != shape:
        raise IndexError(f"the mask has the shape {flags.shape}, and the axes that it indexes have the shape {shape}")
    return np.flatnonzero(flags)


def _positions(item: object, length: int) -> object:
    if is_mask(item):
        return true_positions(item, (length,))
    if isinstance(item, TensorBase):
        return item
    array = real_array(item, "an index")
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"a tensor is indexed by integers, not {array.dtype}")
    for extreme in (array.min(), array.max()) if array.size else ():
        _position(extreme, length)
    return c_array(array, np.int64, "an index")


def _sliced(view: Pointer, axis: int, item: slice, length: int) -> Pointer:
    start, stop, step = item.indices(length)
    if step < 0:
        raise IndexError("a tensor's slice needs a positive step")
    result: Pointer = native.gpu_tensor_slice.on(view, (axis, start, stop, step if step <= length else length + 1))
    return result


def simple_view(tensor: Pointer, shape: tuple[int, ...], key: object) -> Pointer | None:
    """The view for a key of only integers and slices, which is the usual kind; otherwise None."""
    items = key if type(key) is tuple else (key,)
    if len(items) > len(shape):
        return None
    view, axis, dropped = tensor, 0, 0
    for item in items:
        length = shape[axis + dropped]
        if type(item) is int:
            view = native.gpu_tensor_slice_at.on(
                view, (axis, item if -length <= item < length else _position(item, length))
            )
            dropped += 1
        elif type(item) is slice:
            if item.start is not None or item.stop is not None or item.step is not None:
                view = _sliced(view, axis, item, length)
            axis += 1
        else:
            return None
    return None if view is tensor else view


def select(tensor: Pointer, shape: tuple[int, ...], key: object) -> Selection:
    view, axis = tensor, 0
    lengths: list[int] = []
    picked: tuple[int, Any] = 0, None
    for item in _spell_out(key, len(shape)):
        if item is None:
            lengths.append(1)
            continue
        length = shape[axis]
        if _is_array(item):
            picked = len(lengths), _positions(item, length)
            lengths.append(length)
        elif isinstance(item, slice):
            view = view if item == slice(None) else _sliced(view, axis, item, length)
            lengths.append(len(range(length)[item]))
        else:
            position = _position(item, length) % length
            view = native.gpu_tensor_slice(view, axis, position, position + 1, 1)
        axis += 1
    return Selection(native.gpu_tensor_reshape(view, *counted(lengths, "shape")), *picked)
