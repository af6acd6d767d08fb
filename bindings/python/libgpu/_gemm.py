"""The float32 matrix product."""

import functools
import itertools
import sys
from typing import Literal, NamedTuple

import numpy as np

from libgpu import _dlpack
from libgpu._arrays import real_array
from libgpu._context import Context, ContextHandle, resolve
from libgpu._errors import ArgumentError
from libgpu._matrices import Form, Matrices
from libgpu._native.calls import native
from libgpu._native.pointer import ContextPointer
from libgpu._native.types import ENUMS
from libgpu._native.values import real, wrong_type
from libgpu._typing import Dynamic

Precision = Literal["float32", "tf32"]


class _Factor(NamedTuple):
    matrices: Matrices
    form: Form
    shape: tuple[int, ...]  # As it was given.


def _factor(array: object, name: str, on_card: bool, context: ContextPointer) -> _Factor:
    """It is copied only if BLAS cannot describe it."""
    if on_card:
        matrices = Matrices.on_card(array, name, context)
    else:
        array = real_array(array, name).astype(np.float32, copy=False)
        matrices = Matrices.on_host(array)
    shape = matrices.shape
    if len(shape) not in (1, 2, 3):
        raise ArgumentError(f"{name} has the shape {shape}; it must be a vector, a matrix or a batch of them")
    if len(shape) == 1:
        matrices = matrices.with_axis(0 if name == "a" else 1)
    form = matrices.form()
    if form is not None:
        return _Factor(matrices, form, shape)
    if not on_card:
        return _factor(np.array(array, order="C"), name, on_card, context)
    from libgpu.tensor import from_dlpack

    return _factor(from_dlpack(array, context=Context._adopt(context)).clone(), name, on_card, context)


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
    context: ContextPointer, a: _Factor, b: _Factor, c: Matrices, alpha: float, beta: float, options: object
) -> bool:
    """False if BLAS cannot write to `c`."""
    form = c.writable_form()
    if form is None or c.overlaps(a.matrices) or c.overlaps(b.matrices):
        return False
    transposes = ["no" if factor.form.transposed == form.transposed else "yes" for factor in (a, b)]
    head = context, "column_major" if form.transposed else "row_major", *transposes, *c.shape[-2:], a.shape[-1], alpha
    left, right = (a.matrices.address, a.form.leading), (b.matrices.address, b.form.leading)
    if len(c.shape) == 2:
        native.gpu_sgemm(*head, *left, *right, beta, c.address, form.leading, options)
    else:
        factors = *left, a.form.batch_stride, *right, b.form.batch_stride
        result = c.address, form.leading, form.batch_stride
        native.gpu_sgemm_strided_batched(*head, *factors, beta, *result, c.shape[0], options)
    return True


def _destination(out: object, on_card: bool, context: ContextPointer) -> Matrices:
    if on_card:
        return Matrices.on_card(out, "out", context)
    if not isinstance(out, np.ndarray):
        raise wrong_type("out", "a NumPy array or an array on a card", out)
    if out.dtype != np.float32:
        raise TypeError(f"out must be float32, not {out.dtype}")
    if not out.flags.writeable:
        raise ArgumentError("out is read-only")
    return Matrices.on_host(out)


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
    places = [_dlpack.device_of(array) for array in (a, b, out)]
    a_on_card, b_on_card, out_on_card = on_card = [place != "cpu" for place in places]
    shared = list(itertools.compress((a, b, out), on_card))
    if shared and device is None and context is None and isinstance(shared[0], ContextHandle):
        context = shared[0].context
    home = resolve(device, context, next(itertools.compress(places, on_card), "auto"))
    options = native.gpu_gemm_options_init().set(algorithm=algorithm, precision=precision, streams=streams)
    left, right = _factor(a, "a", a_on_card, home), _factor(b, "b", b_on_card, home)
    batches = {*left.shape[:-2], *right.shape[:-2]}
    if left.shape[-1] != right.matrices.shape[-2] or len(batches - {1}) > 1:
        raise ArgumentError(f"the shapes {left.shape} and {right.shape} cannot be multiplied")
    batch, rows, columns = tuple(batches - {1} or batches), left.shape[-2:-1], right.shape[1:][-1:]
    shape = batch + rows + columns

    if out is None:
        if real(beta, "beta") != 0:
            raise ArgumentError("beta multiplies out, so it needs one")
        out, out_on_card = _empty_like(shared[0], shape, home) if shared else np.empty(shape, np.float32), bool(shared)
    result = _destination(out, out_on_card, home)
    if result.shape != shape:
        raise ArgumentError(f"out has the shape {result.shape}, but the product has {shape}")
    result = result if rows else result.with_axis(len(batch))
    result = result if columns else result.with_axis(len(batch) + 1)

    if not _multiply(home, left, right, result, alpha, beta, options):
        if out_on_card:
            raise ArgumentError("out is on a card, so its rows or columns must be contiguous, and apart from a and b")
        spare = np.array(out, order="C")
        _multiply(home, left, right, Matrices.on_host(spare.reshape(result.shape)), alpha, beta, options)
        out[...] = spare
    # Arrays of one library share its current stream, but each libgpu tensor has its context's.
    for array in {id(array) if isinstance(array, ContextHandle) else type(array): array for array in shared}.values():
        _hand_back(array, home)
    return out
