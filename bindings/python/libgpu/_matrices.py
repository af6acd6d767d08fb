"""Strided arrays, on the host or a card, as BLAS sees them."""

import math
from typing import NamedTuple

import numpy as np

from libgpu import _dlpack
from libgpu._arrays import Array
from libgpu._native.pointer import ContextPointer

_FLOAT_BYTES = 4


class Form(NamedTuple):
    transposed: bool
    leading: int
    batch_stride: int


class Matrices(NamedTuple):
    """A vector, a matrix or a batch of matrices of float32."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.
    owner: object

    @staticmethod
    def on_host(array: Array) -> "Matrices":
        return Matrices(array.ctypes.data, array.shape, array.strides, array)

    @staticmethod
    def on_card(array: object, name: str, context: ContextPointer) -> "Matrices":
        capsule, description = _dlpack.borrow(array, context)
        if not description.is_float32():
            raise TypeError(f"{name} is on a card, so it must be float32")
        address, shape, strides = description.layout()
        if strides is None:
            strides = tuple(_FLOAT_BYTES * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return Matrices(address, shape, strides, capsule)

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
        if batch < 0 or (self.address | batch | down | across) % _FLOAT_BYTES:
            return None
        for transposed, lines, between, length, within in (
            (False, rows, down // _FLOAT_BYTES, columns, across),
            (True, columns, across // _FLOAT_BYTES, rows, down),
        ):
            if (length == 1 or within == _FLOAT_BYTES) and (lines == 1 or between >= length):
                return Form(transposed, max(between, length), batch // _FLOAT_BYTES)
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
        return self.address + sum(reaches) + _FLOAT_BYTES
