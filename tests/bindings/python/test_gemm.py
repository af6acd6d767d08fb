import itertools
import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import libgpu
from libgpu import gemm


def unaligned(array):
    view = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    view[...] = array
    return view


# Each gives a writable array of the same values.
LAYOUTS = [
    np.array,
    lambda array: np.array(array, order="F"),
    lambda array: array.swapaxes(-1, -2).copy().swapaxes(-1, -2),
    lambda array: array.swapaxes(0, 1).copy().swapaxes(0, 1),
    lambda array: np.concatenate([array, array], -1)[..., : array.shape[-1]],
    lambda array: array.repeat(2, -1)[..., ::2],
    lambda array: array[::-1].copy()[::-1],
    unaligned,
]


def whole(rng, *shape):
    """Small integers, whose products are exact."""
    return rng.integers(-8, 9, shape).astype(np.float32)


@pytest.mark.parametrize(("batch", "m", "k", "n"), [((), 5, 7, 3), ((), 1, 4, 1), ((), 4, 1, 3), ((2,), 3, 4, 5)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
def test_any_strides_give_the_same_product(batch, m, k, n, dtype, rng, context):
    a, b, c = (whole(rng, *batch, *shape).astype(dtype) for shape in ((m, k), (k, n), (m, n)))
    for first, second, third in itertools.product(LAYOUTS, repeat=3):
        out = third(c)
        assert gemm(first(a), second(b), out=out, alpha=2, beta=-1, context=context) is out
        assert_array_equal(out, 2 * a @ b - c)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((4,), (4,)),
        ((4,), (4, 3)),
        ((3, 4), (4,)),
        ((2, 3, 4), (4,)),
        ((4,), (2, 4, 3)),
        ((2, 3, 4), (4, 5)),
        ((1, 3, 4), (2, 4, 5)),
        ((1, 3, 4), (4, 5)),
        ((3, 0), (0, 5)),
        ((0, 4), (4, 5)),
        ((0, 3, 4), (1, 4, 5)),
        ((2, 1, 3, 4), (5, 4, 2)),
        ((2, 3, 2, 3, 4), (3, 1, 4, 2)),
        ((2, 3, 3, 4), (4,)),
        ((2, 1, 3, 0), (5, 0, 2)),
    ],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_shapes_are_numpys(left, right, dtype, rng, context):
    a, b = whole(rng, *left).astype(dtype), whole(rng, *right).astype(dtype)
    assert_array_equal(gemm(a, b, context=context), np.asarray(a @ b), strict=True)


def test_a_batch_of_several_axes_may_be_written_in_any_order(rng, context):
    a, b = whole(rng, 2, 1, 3, 4), whole(rng, 5, 4, 6)
    for order in itertools.permutations(range(4)):
        out = np.empty([(2, 5, 3, 6)[axis] for axis in order], np.float32).transpose(np.argsort(order))
        assert_array_equal(gemm(a, b, out=out, context=context), a @ b)


def test_complex_scalars_and_real_factors(rng, context):
    a, b, c = (whole(rng, 7, 7) + 1j * whole(rng, 7, 7) for _ in range(3))
    expected = (2 - 1j) * a @ b.T + 3j * c
    assert_array_equal(gemm(a, b.T, out=c, alpha=2 - 1j, beta=3j, context=context), expected, strict=True)
    assert_array_equal(gemm(a.real, b, context=context), a.real @ b, strict=True)


ACTIVATIONS = {
    "none": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
}


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_a_layer_with_a_matrix_or_its_weights(activation, rng, context):
    x, w, bias = (rng.standard_normal(shape, np.float32) for shape in ((2, 3, 5, 4), (6, 4), 6))
    expected = ACTIVATIONS[activation](x.astype(float) @ w.T + bias)
    assert_allclose(gemm(x, w.T, bias=bias, activation=activation, context=context), expected, atol=2e-6)
    with libgpu.GemmWeights(w.T, context=context) as weights:
        w[:] = 0
        assert_allclose(gemm(x, weights, bias=bias, activation=activation), expected, atol=2e-6)
        assert_allclose(gemm(x[0, 0, 0], weights, bias=bias, activation=activation), expected[0, 0, 0], atol=2e-6)
        with pytest.raises(ValueError, match="another context"):
            gemm(x, weights, device="cpu")
    with pytest.raises(ValueError, match="closed"):
        gemm(x, weights)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
def test_lists_of_matrices_are_one_batch(dtype, rng, context):
    a, b = (
        [whole(rng, 5, 5).astype(dtype)[:4].T if side else whole(rng, 3, 5).astype(dtype) for _ in "xyz"]
        for side in (0, 1)
    )
    assert_array_equal(libgpu.gemm_each(a, b, alpha=2, context=context), 2 * np.stack(a) @ np.stack(b), strict=True)
    with pytest.raises(ValueError, match="differ in their shapes or strides"):
        libgpu.gemm_each(a, [*b[:2], b[2].copy()], context=context)
    with pytest.raises(ValueError, match="same number"):
        libgpu.gemm_each(a, b[:2], context=context)


def test_other_types_and_broadcast_views_are_converted(context):
    assert gemm([[1, 2]], np.array([[3], [4]], ">f8"), context=context).tolist() == [[11]]
    assert gemm(np.broadcast_to(np.float32(2), (2, 3)), np.ones(3, bool), context=context).tolist() == [6, 6]


@pytest.mark.parametrize("first", [np.float32, np.float64, np.int16, np.int32, np.uint64])
@pytest.mark.parametrize("second", [np.float64, np.int32, np.int64])
def test_no_operand_is_rounded(first, second, context):
    product = gemm(np.array([[4097]], first), np.array([[4097]], second), context=context)
    assert product.tolist() == [[16785409]]
    assert product.dtype == (np.int64 if np.dtype(first).kind != "f" and np.dtype(second).kind != "f" else np.float64)


def test_integer_products_are_exact_or_refused(rng, context):
    a, b = rng.integers(-(2**29), 2**29, (2, 9, 9))
    out = rng.integers(100, size=(9, 9))
    expected = 2 * a @ b - out
    assert_array_equal(gemm(a, b, out=out, alpha=2, beta=-1, context=context), expected, strict=True)
    assert gemm([4097], [4097], alpha=0.5, context=context) == 8392704.5
    with pytest.raises(ValueError, match="int64 holds"):
        gemm([2**32], [2**32], context=context)
    with pytest.raises(ValueError, match="int16 cannot hold"):
        gemm([[4097]], [[4097]], out=np.zeros((1, 1), np.int16), context=context)


def test_float64_streams_through_a_small_context(gpu, rng):
    a, b = rng.standard_normal((2, 1500, 1500))
    with libgpu.Context(gpu, memory_limit=12 << 20) as small:
        assert_allclose(gemm(a, b.T, context=small), a @ b.T, atol=1e-11)


def test_float64_passes_through_files(tmp_path):
    for name in ("a.npy", "a.csv", "a.safetensors"):
        libgpu.write_array(tmp_path / name, [[0.1, 20240101]], np.float64)
        assert libgpu.read_array(tmp_path / name, np.float64).tolist() == [[0.1, 20240101]]


def test_views_that_blas_can_describe_are_not_copied(rng, context):
    a, out = whole(rng, 400, 400), np.empty((400, 400), np.float32)
    gemm(a[:2], a, context=context)
    tracemalloc.start()
    gemm(a.T[1:], a[:, 2:], out=out.T[1:, 2:], context=context)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 4
    assert_array_equal(out.T[1:, 2:], a.T[1:] @ a[:, 2:])


def test_out_may_overlap_and_is_not_read_with_beta_0(rng, context):
    a = whole(rng, 6, 5)
    expected = a[1:] @ a[1:] + a[:5]
    assert_array_equal(gemm(a[1:], a[1:], out=a[:5], beta=1, context=context), expected)
    assert gemm([[2]], [[3]], out=np.full((1, 1), np.nan, np.float32), context=context) == 6


@pytest.mark.parametrize("algorithm", libgpu.gemm_algorithms())
def test_each_algorithm_is_accurate_on_a_gpu(algorithm, gpu, rng):
    if algorithm == "split" and libgpu.devices()[1].features == "sm_75":
        pytest.skip("it needs sm_80")
    a, b = rng.random((2, 300, 300), np.float32)
    assert_allclose(gemm(a, b, algorithm=algorithm, streams=2, device=gpu), a.astype(float) @ b, rtol=1e-5)


@pytest.mark.parametrize(
    ("error", "message", "keywords"),
    [
        (ValueError, r"\(2, 2\) and \(3,\)", {"b": np.ones(3)}),
        (ValueError, "cannot be multiplied", {"a": np.ones((2, 2, 2)), "b": np.ones((3, 2, 2))}),
        (ValueError, "vector, a matrix", {"a": 1}),
        (ValueError, "needs one", {"beta": 1}),
        (ValueError, "out has the shape", {"out": np.ones(4, np.float32)}),
        (ValueError, "read-only", {"out": np.broadcast_to(np.float32(1), (2, 2))}),
        (ValueError, "needs a CUDA device", {"algorithm": "tuned"}),
        (ValueError, "'float32', 'tf32'", {"precision": "half"}),
        (TypeError, "out is int64", {"out": np.ones((2, 2), np.int64)}),
        (TypeError, "out must be", {"out": [[0, 0], [0, 0]]}),
        (TypeError, "only complex type is complex64", {"a": np.eye(2) * 1j}),
        (TypeError, "complex64 would round", {"a": np.eye(2, dtype=np.complex64)}),
        (TypeError, "alpha must be a real", {"alpha": 1j}),
        (TypeError, "need a float32 product", {"bias": [1, 2]}),
        (ValueError, "has 2 columns", {"bias": [1], "precision": "tf32"}),
        (ValueError, "'relu'", {"activation": "swish", "precision": "tf32"}),
    ],
)
def test_bad_arguments_are_refused(error, message, keywords):
    with pytest.raises(error, match=message):
        gemm(**{"a": np.eye(2), "b": np.eye(2), "device": "cpu"} | keywords)
