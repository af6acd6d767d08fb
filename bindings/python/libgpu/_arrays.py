"""Turns what callers pass into the arrays that the C ABI takes, and never changes a value silently."""

import array as arrays
import numbers
import os
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from libgpu._errors import ArgumentError
from libgpu._native.values import integer
from libgpu._typing import Dynamic

Array = np.ndarray[Any, np.dtype[Any]]
Path = str | os.PathLike[str]
Shape = int | Iterable[int]


def is_sparse(value: object) -> bool:
    # A caller who has a sparse matrix has imported SciPy, so the package never needs to.
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(value))


def library_of(array: object) -> str | None:
    """The module whose kind of array it is, among those that have arrays on a GPU."""
    for module, kind in (("torch", "Tensor"), ("cupy", "ndarray"), ("libgpu.tensor", "Tensor")):
        if isinstance(array, getattr(sys.modules.get(module), kind, ())):
            return module
    return None


def on_host(value: Dynamic) -> Dynamic:
    """Copies an array of PyTorch or CuPy from its device. Anything else is returned as it is."""
    if isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ())):
        tensor = value.detach().cpu().to_dense()
        # NumPy lacks most of the narrow floats, all of which float32 holds exactly.
        return (tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor).numpy()
    kinds = (("cupy", "ndarray"), ("cupyx.scipy.sparse", "spmatrix"))
    if any(isinstance(value, getattr(sys.modules.get(module), name, ())) for module, name in kinds):
        return value.get()
    return value


def real_array(values: object, name: str) -> Array:
    """As an array of booleans, integers or floats, with no copy if it is one."""
    if "numpy.ma" in sys.modules and isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise ArgumentError(f"{name} has masked entries; fill them first")
    array: Array = np.asarray(values)
    if array.dtype.kind == "O" and all(isinstance(item, numbers.Real) for item in array.flat):
        array = np.array(array.tolist())
        try:
            array = array.astype(np.float64) if array.dtype.kind == "O" else array
        except OverflowError:
            raise ArgumentError(f"{name} holds a number that is too large for a float64") from None
    if array.dtype.kind not in "biuf":
        found = array.dtype if array.ndim else type(values).__name__
        raise TypeError(f"{name} must be a dense array of real numbers, not {found}")
    return array


def c_array(values: Dynamic, dtype: Dynamic, name: str, *, rank: int | None = None) -> Array:
    """As a contiguous, aligned array. Floats may be rounded, but integers must come out exact."""
    array = real_array(values, name)
    if rank is not None and array.ndim != rank:
        raise ArgumentError(f"{name} has the shape {array.shape}; it must have {rank} {'axes' if rank > 1 else 'axis'}")
    if array.dtype != dtype and np.dtype(dtype).kind in "iu" and not np.can_cast(array.dtype, dtype):
        with np.errstate(invalid="ignore"):
            exact = array.astype(dtype, order="C")
        wrong = np.flatnonzero((exact != array) | ((exact < 0) != (array < 0)))
        if wrong.size:
            at = wrong[0]
            raise ArgumentError(f"{name} holds {array.flat[at]} at index {at}, which {np.dtype(dtype)} cannot hold")
        array = exact
    return np.require(array, dtype, ("C", "A"))


def integers(values: Dynamic, name: str) -> tuple[int, ...]:
    """One integer or several, such as a shape."""
    alone = not isinstance(values, Iterable) or (isinstance(values, np.ndarray) and values.ndim == 0)
    return tuple(integer(value, name) for value in ((values,) if alone else values))


def counted(values: Dynamic, name: str, more: tuple[int, ...] = ()) -> tuple[int, bytes]:
    """One integer or several, and any `more`, as the C ABI's count and array."""
    items = (values, *more) if type(values) is int else (*values, *more) if type(values) is tuple else None
    try:
        packed = arrays.array("q", integers(values, name) + more if items is None else items)
    except OverflowError:
        raise ArgumentError(f"{name} holds an integer that int64 cannot") from None
    except TypeError:
        integers(items or (), name)  # This names the item that is no integer.
        raise
    return len(packed), packed.tobytes()


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array


def view_of(
    address: int, shape: tuple[int, ...], dtype: Dynamic, owner: object, strides: tuple[int, ...] | None = None
) -> Array:
    """An array over memory that lives as long as `owner`. The strides are in bytes."""
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": shape,
        "strides": strides,
        "typestr": np.dtype(dtype).str,
    }
    return np.asarray(_Memory(interface, owner))


class _Memory:
    def __init__(self, interface: dict[str, object], owner: object) -> None:
        self.__array_interface__ = interface
        self.owner = owner
