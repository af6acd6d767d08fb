"""The float32 matrix product."""

import functools
import sys
from dataclasses import dataclass
from typing import Literal

import numpy as np

from libgpu import _dlpack
from libgpu._arrays import real_array
from libgpu._context import Context, resolve
from libgpu._errors import ArgumentError
from libgpu._native.calls import native
from libgpu._native.pointer import ContextPointer
from libgpu._native.types import ENUMS
from libgpu._native.values import real, wrong_type
from libgpu._typing import Dynamic

Precision = Literal["float32", "tf32"]
_FLOAT_BYTES = 4


@dataclass
class _Matrices:
    """A matrix, or a batch of them, in the memory of the host or a card."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.
    owner: object

    def form(self) -> tuple[bool, int, int] | None:
        """Whether BLAS sees it as transposed, its leading dimension and its batch stride; None if BLAS cannot."""
        rows, columns = self.shape[-2:]
        if 0 in self.shape:
            return False, max(columns, 1), 0
        # The stride of an axis of length 1 is never used, and may be anything.
        steps = [stride if length > 1 else 0 for length, stride in zip(self.shape, self.strides, strict=True)]
        if any(value % _FLOAT_BYTES or value < 0 for value in (self.address, *steps)):
            return None
        batch, down, across = [0, *(step // _FLOAT_BYTES for step in steps)][-3:]
        for transposed, lines, between, length, within in (
            (False, rows, down, columns, across),
            (True, columns, across, rows, down),
        ):
            if (length == 1 or within == 1) and (lines == 1 or between >= length):
                return transposed, max(between, length), batch
        return None

    def overlaps(self, other: "_Matrices") -> bool:
        if isinstance(self.owner, np.ndarray) and isinstance(other.owner, np.ndarray):
            return bool(np.may_share_memory(self.owner, other.owner))
        (begin, end), (other_begin, other_end) = self._extent(), other._extent()
        return begin < other_end and other_begin < end and 0 not in self.shape + other.shape

    def _extent(self) -> tuple[int, int]:
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        return (
            self.address + sum(min(reach, 0) for reach in reaches),
            self.address + sum(max(reach, 0) for reach in reaches) + _FLOAT_BYTES,
        )


def _on_host(array: Dynamic) -> _Matrices:
    return _Matrices(array.ctypes.data, array.shape, array.strides, array)


def _on_card(array: object, name: str, context: ContextPointer) -> _Matrices:
    capsule, description = _dlpack.borrow(array, context)
    if not description.is_float32():
        raise TypeError(f"{name} is on a card, so it must be float32")
    address, shape, strides = description.layout()
    packed = tuple(_FLOAT_BYTES * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape)))
    return _Matrices(address, shape, strides or packed, capsule)


def _factor(array: Dynamic, name: str, context: ContextPointer) -> _Matrices:
    """It is copied only if BLAS cannot describe it."""
    on_host = _dlpack.device_of(array) == "cpu"
    if on_host:
        array = real_array(array, name).astype(np.float32, copy=False)
    matrices = _on_host(array) if on_host else _on_card(array, name, context)
    if len(matrices.shape) not in (1, 2, 3):
        raise ArgumentError(f"{name} has the shape {matrices.shape}; it must be a vector, a matrix or a batch of them")
    if len(matrices.shape) == 1:
        _add_axis(matrices, 0 if name == "a" else 1)
    if matrices.form() is not None:
        return matrices
    if on_host:
        return _on_host(array.reshape(matrices.shape).copy())
    from libgpu.tensor import from_dlpack

    return _on_card(from_dlpack(array, context=Context._adopt(context)).reshape(matrices.shape).clone(), name, context)


def _add_axis(matrices: _Matrices, axis: int) -> None:
    matrices.shape = (*matrices.shape[:axis], 1, *matrices.shape[axis:])
    matrices.strides = (*matrices.strides[:axis], 0, *matrices.strides[axis:])


def _library_of(array: object) -> str | None:
    for module, kind in (("torch", "Tensor"), ("cupy", "ndarray"), ("libgpu.tensor", "Tensor")):
        if isinstance(array, getattr(sys.modules.get(module), kind, ())):
            return module
    return None


def _empty_like(array: Dynamic, shape: tuple[int, ...], context: ContextPointer) -> Dynamic:
    """An array of the same library, whose allocator then knows when it can be reused."""
    library = _library_of(array)
    if library == "torch":
        return array.new_empty(shape)
    if library == "cupy":
        with array.device:
            return sys.modules["cupy"].empty(shape, np.float32)
    from libgpu.tensor import zeros

    return zeros(shape, context=Context._adopt(context))


def _hand_back(array: Dynamic, context: ContextPointer) -> None:
    """Makes the array's library wait for the product before it reads, writes or frees the array."""
    library = _library_of(array)
    if library == "torch":
        stream = sys.modules["torch"].cuda.current_stream(array.device).cuda_stream
    elif library == "cupy":
        with array.device:
            stream = sys.modules["cupy"].cuda.get_current_stream().ptr
    elif library is not None:
        stream = array.context.stream
    else:
        native.gpu_context_synchronize(context)
        return
    native.gpu_context_order_before(context, stream)


def _multiply(
    context: ContextPointer, a: _Matrices, b: _Matrices, c: _Matrices, alpha: float, beta: float, options: object
) -> None:
    forms = a.form(), b.form(), c.form()
    assert forms[0] and forms[1] and forms[2]
    (a_turned, lda, a_step), (b_turned, ldb, b_step), (by_columns, ldc, c_step) = forms[0], forms[1], forms[2]
    transposes = ["no" if turned == by_columns else "yes" for turned in (a_turned, b_turned)]
    head = context, "column_major" if by_columns else "row_major", *transposes, *c.shape[-2:], a.shape[-1], alpha
    if len(c.shape) == 2:
        native.gpu_sgemm(*head, a.address, lda, b.address, ldb, beta, c.address, ldc, options)
    else:
        factors = a.address, lda, a_step, b.address, ldb, b_step
        native.gpu_sgemm_strided_batched(*head, *factors, beta, c.address, ldc, c_step, c.shape[0], options)


def _fits_blas(c: _Matrices) -> bool:
    """BLAS writes batches that lie one after another, or side by side within each line."""
    form = c.form()
    if form is None or len(c.shape) == 2 or c.shape[0] == 1 or 0 in c.shape:
        return form is not None
    transposed, leading, step = form
    lines, length = c.shape[:0:-1] if transposed else c.shape[1:]
    return step >= (lines - 1) * leading + length or (step >= length and leading >= (c.shape[0] - 1) * step + length)


@functools.cache
def gemm_algorithms() -> tuple[str, ...]:
    """The names that `gemm` takes as its `algorithm`. All but "auto" need a card."""
    return tuple(map(native.gpu_gemm_algorithm_name, ENUMS["gemm_algorithm"]))


def gemm(
    a: Dynamic,
    b: Dynamic,
    *,
    out: Dynamic = None,
    alpha: float = 1.0,
    beta: float = 0.0,
    algorithm: str = "auto",
    precision: Precision = "float32",
    streams: int | None = None,
    device: str | None = None,
    context: Context | None = None,
) -> Dynamic:
    """Computes `alpha * a @ b + beta * out` in float32.

    Arrays on a card, such as PyTorch's and CuPy's, are used where they are. The product is then only queued, in order
    with their library's current stream, and no gradient flows through it.

    Args:
        a: A vector, a matrix or a batch of matrices. Host arrays of other real types are rounded to float32.
        b: The same. A single matrix is shared by the other's batch.
        out: A float32 NumPy array or an array on the card, to hold the result. With `beta` 0 it is not read.
        algorithm: One of `gemm_algorithms()`.
        precision: "tf32" lets "auto" and "cublas" round the factors to 11 bits.
        streams: How many panels host matrices are cut into on their way through a card.
        device: By default that of the arrays if any is on a card, and otherwise "auto".

    Returns:
        `out`, or else a new array: of the same library as the first factor on a card, or NumPy's if there is none.
    """
    on_card = [array for array in (a, b, out) if _dlpack.device_of(array) != "cpu"]
    home = resolve(device, context, _dlpack.device_of(on_card[0]) if on_card else "auto")
    options = native.gpu_gemm_options_init().set(algorithm=algorithm, precision=precision, streams=streams)
    left, right = _factor(a, "a", home), _factor(b, "b", home)
    batches = {matrices.shape[0] for matrices in (left, right) if len(matrices.shape) == 3}
    if left.shape[-1] != right.shape[-2] or len(batches - {1}) > 1:
        raise ArgumentError(f"the shapes {tuple(np.shape(a))} and {tuple(np.shape(b))} cannot be multiplied")
    batch = tuple(batches - {1} or batches)
    has_rows, has_columns = np.ndim(a) > 1, np.ndim(b) > 1
    shape = batch + left.shape[-2:-1] * has_rows + right.shape[-1:] * has_columns

    if out is None:
        if real(beta, "beta") != 0:
            raise ArgumentError("beta multiplies out, so it needs one")
        out = _empty_like(on_card[0], shape, home) if on_card else np.empty(shape, np.float32)
    result = _destination(out, shape, home)
    for present, axis in ((has_rows, len(batch)), (has_columns, len(batch) + 1)):
        if not present:
            _add_axis(result, axis)

    if _fits_blas(result) and not result.overlaps(left) and not result.overlaps(right):
        _multiply(home, left, right, result, alpha, beta, options)
    elif isinstance(out, np.ndarray):
        spare = np.array(out, order="C")
        _multiply(home, left, right, _on_host(spare.reshape(result.shape)), alpha, beta, options)
        out[...] = spare
    else:
        raise ArgumentError("out is on a card, so its rows or columns must be contiguous, and apart from a and b")
    if on_card:
        # Arrays of one library share its current stream, but each libgpu tensor has its context's.
        sharers = [array for array in (a, b, out) if _dlpack.device_of(array) != "cpu"]
        for array in {id(array) if hasattr(array, "context") else type(array): array for array in sharers}.values():
            _hand_back(array, home)
    return out


def _destination(out: object, shape: tuple[int, ...], context: ContextPointer) -> _Matrices:
    if _dlpack.device_of(out) != "cpu":
        result = _on_card(out, "out", context)
    elif not isinstance(out, np.ndarray):
        raise wrong_type("out", "a NumPy array or an array on a card", out)
    elif out.dtype != np.float32:
        raise TypeError(f"out must be float32, not {out.dtype}")
    elif not out.flags.writeable:
        raise ArgumentError("out is read-only")
    else:
        result = _on_host(out)
    if result.shape != shape:
        raise ArgumentError(f"out has the shape {result.shape}, but the product has {shape}")
    return result
