"""The matrix product, in float32, float64, complex64 or int64."""

import functools
import itertools
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from libgpu import _dlpack, _torch_products
from libgpu._arrays import Array, c_array, library_of, real_array
from libgpu._context import Context, ContextHandle, default_context, resolve, resolve_job
from libgpu._errors import ArgumentError
from libgpu._generated_enums import GemmActivation, GemmAlgorithm
from libgpu._generated_options import GemmOptions
from libgpu._matrices import Matrices, describe, shape_of_product
from libgpu._native.calls import native
from libgpu._native.pointer import ContextPointer
from libgpu._native.types import ENUMS
from libgpu._native.values import Struct, encoder_of, real, wrong_type
from libgpu._options import set_keywords, takes
from libgpu._typing import Dynamic

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FEW_INTEGERS = 2**20


def _on_gpu(array: object) -> bool:
    return _dlpack.device_of(array) != "cpu"


def _home_of(arrays: Sequence[object], device: str | None, context: Context | None) -> ContextPointer:
    """The context that was asked for, or else that of the first array on a GPU."""
    first = next(filter(_on_gpu, arrays), None)
    if device is None and context is None and isinstance(first, ContextHandle):
        context = first.context
    return resolve_job(device, context) if first is None else resolve(device, context, _dlpack.device_of(first))


def _host_array(values: Dynamic, name: str) -> Array:
    if not np.iscomplexobj(values):
        return real_array(values, name)
    array: Array = np.asanyarray(values)
    if array.dtype.itemsize != np.dtype(np.complex64).itemsize:
        raise TypeError(f"{name} is {array.dtype}, and the only complex type is complex64")
    real_array(array.real, name)  # It refuses masked entries.
    return np.asarray(array)


def _lend(array: object, name: str, context: ContextPointer) -> Matrices | Array:
    return Matrices.on_gpu(array, name, context) if _on_gpu(array) else _host_array(array, name)


def _type_of_product(factors: list["np.dtype[Any]"], out: Matrices | None, scalars: list[complex]) -> str:
    """As NumPy's, but float32 at least, and int64 for all integers."""
    types = factors if out is None else [*factors, out.dtype]
    if any(each.kind == "c" for each in types):
        if np.result_type(*types) != np.complex64:
            raise TypeError("complex64 would round these arrays, and is the only complex type; convert them to it")
        return "complex64"
    if all(each.kind in "biu" for each in types) and all(each.real.is_integer() for each in scalars):
        return "int64"
    if all(each.kind in "biu" for each in factors):
        return "float64"
    return "float32" if np.result_type(np.float32, *types) == np.float32 else "float64"


def _scalar(value: object, name: str) -> complex:
    return complex(value if isinstance(value, (complex, np.complexfloating)) else real(value, name))


def _integer_product(a: Array, b: Array, out: Array | None, alpha: float, beta: float, context: Context) -> Array:
    """Exact, or refused: int64 tensors see to that."""
    from libgpu.tensor import Tensor

    if not context._open().is_open and a.size + b.size <= _FEW_INTEGERS:
        context = default_context("cpu")  # Tensors would start CUDA.
    product = Tensor(a, "int64", context=context) @ Tensor(b, "int64", context=context)
    product = product if alpha == 1 else product * int(alpha)
    product = product if beta == 0 else product + Tensor(np.asarray(out), "int64", context=context) * int(beta)
    if out is None:
        return product.numpy()
    out[...] = c_array(product.numpy(), out.dtype, "the product")
    return out


def _factor(array: object, lent: Matrices | Array, name: str, dtype: str, context: ContextPointer) -> Matrices:
    """It is copied only if its type differs, or BLAS cannot describe it. A vector becomes a row or a column."""
    matrices = lent if isinstance(lent, Matrices) else Matrices.on_host(lent.astype(dtype, copy=False))
    if matrices.dtype != dtype:
        raise TypeError(f"{name} is {matrices.dtype} on a GPU, and the product is {dtype}; give all arrays one type")
    if len(matrices.shape) == 1:
        matrices = matrices.with_axis(0 if name == "a" else 1)
    if matrices.form() is not None:
        return matrices
    if not isinstance(lent, Matrices):
        return _factor(array, np.array(lent, dtype, order="C"), name, dtype, context)
    if dtype != "float32":
        raise ArgumentError(f"{name} is {dtype} on a GPU, so its rows or columns must be contiguous")
    from libgpu.tensor import from_dlpack

    copy = from_dlpack(array, context=Context._adopt(context)).clone()
    return _factor(copy, Matrices.on_gpu(copy, name, context), name, dtype, context)


def _empty_like(array: Dynamic, shape: tuple[int, ...], dtype: str, context: ContextPointer) -> Dynamic:
    """An array of the same library, whose allocator then knows when it can be reused. NumPy's for None."""
    if array is None:
        return np.empty(shape, dtype)
    library = library_of(array)
    if library == "torch":
        return array.new_empty(shape)
    if library == "cupy":
        with array.device:
            return sys.modules["cupy"].empty(shape, dtype)
    if dtype != "float32":
        raise ArgumentError(f"a {dtype} product of this library's arrays on a GPU needs out")
    from libgpu.tensor import zeros

    return zeros(shape, context=Context._adopt(context))


def _hand_back(array: Dynamic, context: ContextPointer) -> None:
    """Makes the array's library wait for the product before it reads, writes or frees the array."""
    library = library_of(array)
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


def _hand_all_back(arrays: Sequence[object], context: ContextPointer) -> None:
    # Arrays of one library share its current stream, but each libgpu tensor has its context's.
    for array in {id(each) if isinstance(each, ContextHandle) else type(each): each for each in arrays}.values():
        _hand_back(array, context)


def _destination(out: object, shape: tuple[int, ...], context: ContextPointer) -> Matrices:
    if not _on_gpu(out) and not isinstance(out, np.ndarray):
        raise wrong_type("out", "a NumPy array or an array on a GPU", out)
    lent = _lend(out, "out", context)
    result = lent if isinstance(lent, Matrices) else Matrices.on_host(lent)
    if result.read_only:
        raise ArgumentError("out is read-only")
    if result.shape != shape:
        raise ArgumentError(f"out has the shape {result.shape}, but the product has {shape}")
    return result


def _bias(bias: object, columns: int, context: ContextPointer) -> Matrices:
    lent = _lend(bias, "bias", context)
    if lent.shape != (columns,):
        raise ArgumentError(f"bias has the shape {lent.shape}, but the product has {columns} columns")
    if not isinstance(lent, Matrices):
        return Matrices.on_host(c_array(lent, np.float32, "bias"))
    if lent.dtype != np.float32 or (columns > 1 and lent.strides != (lent.dtype.itemsize,)):
        raise ArgumentError("bias is on a GPU, so it must be float32 and contiguous")
    return lent


def _set_scalars(product: Struct, alpha: complex, beta: complex) -> Struct:
    if product.type != "float64":  # The library would round one that is too large to an infinity.
        for name, value in (("alpha", alpha), ("beta", beta)):
            for part in (value.real, value.imag):
                encoder_of("f32")(part, name, [])
    return product.set(alpha=alpha.real, alpha_imaginary=alpha.imag, beta=beta.real, beta_imaginary=beta.imag)


class GemmWeights(ContextHandle):
    """A float32 matrix that is copied to a device and split for its tensor cores once, as the `b` of many products."""

    def __init__(self, matrix: Dynamic, *, device: str | None = None, context: Context | None = None) -> None:
        """`matrix` may be on the host or on a GPU, whose device is then the default. It is rounded to float32."""
        home = _home_of([matrix], device, context) if _on_gpu(matrix) else resolve(device, context)
        lent = _lend(matrix, "matrix", home)
        if len(lent.shape) != 2 or lent.dtype.kind == "c":
            raise ArgumentError(f"weights must be one real matrix, not {lent.dtype} of the shape {lent.shape}")
        b = _factor(matrix, lent, "matrix", "float32", home)
        form = b.form()
        assert form is not None
        layout = "column_major" if form.transposed else "row_major"
        self._attach(native.gpu_gemm_weights_create(home, layout, *b.shape, b.address, form.leading))
        self._shape = b.shape

    def _describe(self) -> str:
        return f"{self._shape[0]} by {self._shape[1]} on {self.device}"

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the matrix."""
        return self._shape


@functools.cache
def gemm_algorithms() -> tuple[GemmAlgorithm, ...]:
    """The names that `gemm` takes as its `algorithm`. All but "auto" need a GPU."""
    return tuple(map(native.gpu_gemm_algorithm_name, ENUMS["gemm_algorithm"]))


@takes(GemmOptions)
def gemm(
    a: Dynamic,
    b: Dynamic,
    *,
    out: Dynamic = None,
    alpha: complex = 1.0,
    beta: complex = 0.0,
    bias: Dynamic = None,
    activation: GemmActivation = "none",
    device: str | None = None,
    context: Context | None = None,
    **keywords: "Unpack[GemmOptions]",
) -> Dynamic:
    """Computes `activation(alpha * a @ b + beta * out + bias)`.

    The type is NumPy's for the arrays: float32, float64, complex64, or for integers int64, which is exact or else
    refused. Every `algorithm` of `gemm_algorithms()` but "auto" and "cublas" rounds real factors to float32.

    Arrays on a GPU, such as PyTorch's and CuPy's, are used where they are. The product is then only queued, in order
    with their library's current stream. PyTorch's gradients flow through it, unless it has `out`.

    Args:
        a: A vector, a matrix, or a batch of matrices with any number of axes.
        b: The same, or `GemmWeights`. Batches are broadcast as in NumPy.
        out: A NumPy array or an array on the GPU, to hold the result. With `beta` 0 it is not read.
        bias: A value for each column of a float32 product.
        activation: "none", "relu", "gelu" or "gelu_tanh", for a float32 product.
        device: By default that of the arrays if any is on a GPU, and otherwise "auto".

    Returns:
        `out`, or else a new array: of the same library as the first factor on a GPU, or NumPy's if there is none.
        It is a PyTorch tensor wherever a gradient is to flow.
    """
    is_unplaced = device is None and context is None
    if "torch" in sys.modules:
        if _torch_products.need_gradients(a, b, bias, out):
            multiply_two = functools.partial(gemm, alpha=alpha, beta=beta, device=device, context=context, **keywords)
            return _torch_products.tracked(multiply_two, a, b, out, bias, activation)
        is_plain = out is None and bias is None and is_unplaced and not keywords and activation == "none"
        if is_plain and alpha == 1 and beta == 0 and (product := _torch_products.plain_product(a, b)) is not None:
            return product
        a, b, bias = (_torch_products.lendable(each) for each in (a, b, bias))

    weights = b if isinstance(b, GemmWeights) else None
    home = _home_of([a, b, out], device, weights.context if weights and is_unplaced else context)
    native_options = set_keywords(native.gpu_gemm_options_init(), GemmOptions, keywords)
    first = _lend(a, "a", home)
    second = np.broadcast_to(np.float32(0), weights.shape) if weights else _lend(b, "b", home)
    shape = shape_of_product(first.shape, second.shape)
    scalars = [_scalar(alpha, "alpha"), _scalar(beta, "beta")]
    if out is None and beta != 0:
        raise ArgumentError("beta multiplies out, so it needs one")
    result = None if out is None else _destination(out, shape, home)
    dtype = _type_of_product([first.dtype, second.dtype], result, scalars)
    if dtype != "complex64":
        scalars = [real(alpha, "alpha"), real(beta, "beta")]
        if keywords.get("precision") == "tf32" or keywords.get("algorithm") not in (None, "auto", "cublas"):
            dtype = "float32"
    if dtype != "float32" and (weights or bias is not None or activation != "none"):
        raise TypeError(f"weights, a bias and an activation need a float32 product, and this one is {dtype}")
    if dtype == "int64":
        factor, addend = (each.real for each in scalars)
        return _integer_product(np.asarray(first), np.asarray(second), out, factor, addend, Context._adopt(home))

    left, right = _factor(a, first, "a", dtype, home), None if weights else _factor(b, second, "b", dtype, home)
    shared = list(filter(_on_gpu, (a, b, out)))
    if result is None:
        out = _empty_like(shared[0] if shared else None, shape, dtype, home)
        result = _destination(out, shape, home)
    if result.dtype != dtype and (_on_gpu(out) or result.dtype.kind != np.dtype(dtype).kind):
        raise TypeError(f"out is {result.dtype}, and the product is {dtype}")
    has_rows, has_columns = len(first.shape) > 1, len(second.shape) > 1
    batch_axes = len(shape) - has_rows - has_columns
    result = result if has_rows else result.with_axis(batch_axes)
    result = result if has_columns else result.with_axis(batch_axes + 1)
    added = None if bias is None else _bias(bias, result.shape[-1], home)

    def multiply(c: Matrices) -> bool:
        """False if the library cannot write to `c`."""
        product = describe(left, right, c) if c.dtype == dtype else None
        if product is None or any(each is not None and c.overlaps(each) for each in (left, right, added)):
            return False
        _set_scalars(product, *scalars).set(bias=added and added.address, activation=activation, weights=weights)
        native.gpu_gemm_multiply(home, product, native_options)
        return True

    if not multiply(result):
        if _on_gpu(out):
            raise ArgumentError("out is on a GPU, so its rows or columns must be contiguous, and apart from a and b")
        spare = np.array(out, dtype, order="C")
        multiply(Matrices.on_host(spare.reshape(result.shape)))
        out[...] = spare
    _hand_all_back([*shared, *filter(_on_gpu, [bias])], home)
    return out


@takes(GemmOptions)
def gemm_each(
    a: Sequence[Dynamic],
    b: Sequence[Dynamic],
    *,
    alpha: complex = 1.0,
    device: str | None = None,
    context: Context | None = None,
    **keywords: "Unpack[GemmOptions]",
) -> Dynamic:
    """Computes `alpha * a[i] @ b[i]` for each i, as one batch and without stacking the factors first.

    Args:
        a: Matrices of float32, float64 or complex64 that lie anywhere, but all have one type, shape and strides.
        b: As many matrices, which also agree with each other.

    Returns:
        The products along the first axis of a new array, as `gemm` would make it. No gradient flows through it.
    """
    if len(a) != len(b) or len(a) == 0:
        raise ArgumentError(f"a has {len(a)} matrices and b has {len(b)}; they need the same number, and at least one")
    arrays = list(itertools.chain(a, b))
    home = _home_of(arrays, device, context)
    options = set_keywords(native.gpu_gemm_options_init(), GemmOptions, keywords)
    names = ["a"] * len(a) + ["b"] * len(b)
    lent = [_lend(array, name, home) for array, name in zip(arrays, names, strict=True)]
    if any(len(each.shape) != 2 or each.dtype.kind not in "fc" for each in lent):
        raise ArgumentError("a and b must hold only matrices of floats")
    dtype = _type_of_product(list({each.dtype for each in lent}), None, [])
    factors = [_factor(*each, dtype, home) for each in zip(arrays, lent, names, strict=True)]
    left, right = factors[: len(a)], factors[len(a) :]
    for name, matrices in (("a", left), ("b", right)):
        if len({(each.shape, each.form()) for each in matrices}) > 1:
            raise ArgumentError(f"the matrices of {name} differ in their shapes or strides")
    shape = (len(a), *shape_of_product(left[0].shape, right[0].shape))
    shared = list(filter(_on_gpu, arrays))
    out = _empty_like(shared[0] if shared else None, shape, dtype, home)
    result = _destination(out, shape, home)
    product = describe(left[0], right[0], result)
    assert product is not None
    results = [result.address + index * result.strides[0] for index in range(len(a))]
    tables = np.array([[each.address for each in left], [each.address for each in right], results], np.uintp)
    _set_scalars(product, _scalar(alpha, "alpha"), 0j).set(a=tables[0], b=tables[1], c=tables[2], indirect=1)
    native.gpu_gemm_multiply(home, product, options)
    _hand_all_back(shared, home)
    return out
