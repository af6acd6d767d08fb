"""Strided arrays, on the host or a GPU, as BLAS sees them."""

import math
from typing import Any, NamedTuple

import numpy as np

from libgpu import _dlpack
from libgpu._arrays import Array
from libgpu._native.pointer import ContextPointer


class Form(NamedTuple):
    transposed: bool
    leading: int
    batch_stride: int


class Matrices(NamedTuple):
    """A vector, a matrix or a batch of matrices of float32 or float64."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.
    owner: object
    dtype: "np.dtype[Any]"
    read_only: bool

    @staticmethod
    def on_host(array: Array) -> "Matrices":
        return Matrices(array.ctypes.data, array.shape, array.strides, array, array.dtype, not array.flags.writeable)

    @staticmethod
    def on_gpu(array: object, name: str, context: ContextPointer) -> "Matrices":
        loan = _dlpack.borrow(array, context)
        dtype = loan.managed.tensor.float_type()
        if dtype is None:
            raise TypeError(f"{name} is on a GPU, so it must be float32 or float64")
        address, shape, strides = loan.managed.tensor.layout()
        if strides is None:
            strides = tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return Matrices(address, shape, strides, loan, dtype, loan.read_only)

    def with_axis(self, axis: int) -> "Matrices":
        shape, strides = self.shape, self.strides
        return self._replace(shape=(*shape[:axis], 1, *shape[axis:]), strides=(*strides[:axis], 0, *strides[axis:]))

    def form(self) -> Form | None:
        """None if BLAS cannot read it."""
        batches, rows, columns = (1, *self.shape)[-3:]
        batch, down, across = (0, *self.strides)[-3:]
        if 0 in self.shape:
            return Form(False, max(columns, 1), 0)
        # The stride of an axis of length 1 is never used, and may be anything.
        batch, down, across = batch * (batches > 1), down * (rows > 1), across * (columns > 1)
        size = self.dtype.itemsize
        if batch < 0 or (self.address | batch | down | across) % size:
            return None
        for transposed, lines, between, length, within in (
            (False, rows, down // size, columns, across),
            (True, columns, across // size, rows, down),
        ):
            if (length == 1 or within == size) and (lines == 1 or between >= length):
                return Form(transposed, max(between, length), batch // size)
        return None

    def writable_form(self) -> Form | None:
        """BLAS writes batches that lie one after another, or side by side within each line."""
        form = self.form()
        if form is None or len(self.shape) == 2 or self.shape[0] == 1 or 0 in self.shape:
            return form
        transposed, leading, step = form
        lines, length = self.shape[:0:-1] if transposed else self.shape[1:]
        in_turn = step >= (lines - 1) * leading + length
        return form if in_turn or (step >= length and leading >= (self.shape[0] - 1) * step + length) else None

    def overlaps(self, other: "Matrices") -> bool:
        """Whether their spans do, which errs on the safe side."""
        if isinstance(self.owner, np.ndarray) and isinstance(other.owner, np.ndarray):
            return bool(np.may_share_memory(self.owner, other.owner))
        return self.address < other._end() and other.address < self._end() and 0 not in self.shape + other.shape

    def _end(self) -> int:
        """Of one that has a form, and so steps only forwards."""
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        return self.address + sum(reaches) + self.dtype.itemsize
