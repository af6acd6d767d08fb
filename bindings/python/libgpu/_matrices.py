"""Strided arrays, on the host or a GPU, as BLAS sees them."""

import math
from typing import Any, NamedTuple

import numpy as np

from libgpu import _dlpack
from libgpu._arrays import Array
from libgpu._errors import ArgumentError
from libgpu._native.calls import native
from libgpu._native.pointer import ContextPointer
from libgpu._native.values import Struct


class Form(NamedTuple):
    transposed: bool
    leading: int
    batch_strides: tuple[int, ...]


class Matrices(NamedTuple):
    """A vector, a matrix or a batch of matrices of float32, float64 or complex64."""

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
            raise TypeError(f"{name} is on a GPU, so it must be float32, float64 or complex64")
        address, shape, strides = loan.managed.tensor.layout()
        if strides is None:
            strides = tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        return Matrices(address, shape, strides, loan, dtype, loan.read_only)

    def with_axis(self, axis: int) -> "Matrices":
        shape, strides = self.shape, self.strides
        return self._replace(shape=(*shape[:axis], 1, *shape[axis:]), strides=(*strides[:axis], 0, *strides[axis:]))

    def form(self) -> Form | None:
        """None if BLAS cannot read it."""
        rows, columns = self.shape[-2:]
        if 0 in self.shape:
            return Form(False, max(columns, 1), (0,) * (len(self.shape) - 2))
        # The stride of an axis of length 1 is never used, and may be anything.
        used = [stride * (length > 1) for length, stride in zip(self.shape, self.strides, strict=True)]
        size = self.dtype.itemsize
        if any(stride < 0 or stride % size for stride in used) or self.address % size:
            return None
        *batch, down, across = (stride // size for stride in used)
        for transposed, lines, between, length, within in (
            (False, rows, down, columns, across),
            (True, columns, across, rows, down),
        ):
            if (length == 1 or within == 1) and (lines == 1 or between >= length):
                return Form(transposed, max(between, length), tuple(batch))
        return None

    def writable_form(self) -> Form | None:
        """The library writes arrays in which each axis steps over all that those with smaller strides reach."""
        reach = self.dtype.itemsize
        for stride, length in sorted(zip(self.strides, self.shape, strict=True)):
            if length > 1 and stride < reach and 0 not in self.shape:
                return None
            reach += (length - 1) * stride
        return self.form()

    def overlaps(self, other: "Matrices") -> bool:
        """Whether their spans do, which errs on the safe side."""
        if isinstance(self.owner, np.ndarray) and isinstance(other.owner, np.ndarray):
            return bool(np.may_share_memory(self.owner, other.owner))
        return self.address < other._end() and other.address < self._end() and 0 not in self.shape + other.shape

    def _end(self) -> int:
        """Of one that has a form, and so steps only forwards."""
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        return self.address + sum(reaches) + self.dtype.itemsize


def shape_of_product(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    """By the rules of NumPy's matmul."""
    for name, shape in (("a", a), ("b", b)):
        if not shape:
            raise ArgumentError(f"{name} has the shape (); it must be a vector, a matrix or a batch of them")
    sizes = zip(a[-3::-1], b[-3::-1], strict=False)
    if a[-1] != b[-2:][0] or any(len({left, right} - {1}) > 1 for left, right in sizes):
        raise ArgumentError(f"the shapes {a} and {b} cannot be multiplied")
    return np.broadcast_shapes(a[:-2], b[:-2]) + a[-2:-1] + b[1:][-1:]


def describe(a: Matrices, b: Matrices | None, c: Matrices) -> Struct | None:
    """The gpu_gemm_product of matrices whose shapes fit, or None if it cannot describe them. Weights have no `b`."""
    result = c.writable_form()
    if result is None:
        return None
    batches = c.shape[:-2]
    product: Struct = native.gpu_gemm_product_init()
    product.set(type=c.dtype.name, layout="column_major" if result.transposed else "row_major")
    product.set(m=c.shape[-2], n=c.shape[-1], k=a.shape[-1], rank=len(batches), batches=np.array(batches, np.int64))
    for name, matrices in (("a", a), ("b", b), ("c", c)):
        if matrices is None:
            continue
        form = matrices.form()
        if form is None:
            return None
        strides = (0,) * (len(c.shape) - len(matrices.shape)) + form.batch_strides
        product.set(
            **{name: matrices.address, f"ld{name}": form.leading, f"strides_{name}": np.array(strides, np.int64)}
        )
        if form.transposed != result.transposed:
            product.set(**{f"transpose_{name}": "yes"})
    return product
