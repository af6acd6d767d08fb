"""Sharing memory with NumPy, PyTorch and CuPy."""

import contextlib
import sys
import types
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import output_of

import libgpu
from libgpu import ising, tensor

NEW_NUMPY = np.lib.NumpyVersion(np.__version__) >= "2.2.5"


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("key", [..., np.s_[1:, ::2], np.s_[::-1], np.s_[0, 0, ...]], ids=str)
def test_numpy_shares_both_ways(dtype, key):
    array = np.arange(12, dtype=dtype).reshape(3, 4)[key]
    ours = tensor.from_dlpack(array)
    back = np.from_dlpack(ours)
    assert array.ctypes.data == ours.address == back.ctypes.data
    assert_array_equal(back, array, strict=True)
    ours.assign(7)
    assert (array == 7).all() and (back == 7).all()
    assert back.flags.writeable or not NEW_NUMPY


@pytest.mark.skipif(not NEW_NUMPY, reason="this NumPy lacks DLPack 1.0")
def test_a_read_only_array_is_shared_and_never_written():
    array = np.arange(4, dtype=np.float32)
    array.flags.writeable = False
    ours = tensor.from_dlpack(array)
    back = np.from_dlpack(ours[1:])
    assert ours.read_only and (ours * 2).tolist() == [0, 2, 4, 6]
    assert back.ctypes.data == array[1:].ctypes.data and not back.flags.writeable
    for write in (
        lambda: ours.assign(1),
        lambda: ours[1:].assign([7.0, 8, 9]),
        lambda: ours.__iadd__(1),
        lambda: ours.put_along_axis([0], 1, 0),
    ):
        with pytest.raises(ValueError, match="read-only"):
            write()
    with pytest.raises(BufferError, match="read-only"):
        ours.__dlpack__()
    assert np.from_dlpack(ours, copy=True).flags.writeable and not ours.clone().read_only
    ours.requires_grad = True
    with pytest.raises(ValueError, match="read-only"):
        tensor.SGD([ours])
    assert array.tolist() == [0, 1, 2, 3]


def test_a_producer_from_before_version_1_is_shared():
    class Old:
        def __dlpack__(self, stream=None):
            return array.__dlpack__()

    array = np.zeros(2, np.float32)
    tensor.from_dlpack(Old()).assign(3)
    assert array.tolist() == [3, 3]


def test_empty_arrays_are_shared():
    assert np.from_dlpack(tensor.from_dlpack(np.empty((0, 3), np.float32))).shape == (0, 3)


def test_borrowed_memory_lives_just_as_long_as_it_is_used():
    array = np.ones(4, np.float32)
    alive, view = weakref.ref(array), tensor.from_dlpack(array)[1:]
    del array
    assert alive() is not None and view.sum().item() == 3
    view.close()
    assert alive() is None


def test_a_refused_array_is_given_back():
    array = np.ones(4)
    alive = weakref.ref(array)
    with pytest.raises(ValueError, match="float64"):
        tensor.from_dlpack(array)
    del array
    assert alive() is None
    with pytest.raises(TypeError, match="__dlpack__"):
        tensor.from_dlpack([1.0])


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_a_capsule_that_is_never_consumed_frees_its_memory(version, context):
    tensor.ones(1, context=context).item()
    before = context.memory_usage().in_use
    capsules = [tensor.ones(1 << 18, context=context).__dlpack__(max_version=version)]
    assert context.memory_usage().in_use >= before + (1 << 20)
    # It is dropped while an exception is on its way, which must survive that.
    with pytest.raises(ZeroDivisionError):
        print(capsules.pop(), 1 / 0)
    context.synchronize()
    assert context.memory_usage().in_use < before + (1 << 20)


def test_a_tensor_is_shared_with_another_context(context):
    ours = tensor.full((2, 3), 4, context=context).T
    shared = tensor.from_dlpack(ours)
    assert (shared.address, shared.strides, shared.device) == (ours.address, (1, 3), context.device)
    assert shared.sum().item() == 24 and shared.context != context


@pytest.mark.skipif(not NEW_NUMPY, reason="this NumPy cannot ask for a copy")
def test_a_copy_is_made_only_when_asked_for(context):
    ours = tensor.ones(3, context=context)
    copied = np.from_dlpack(ours, device="cpu", copy=True)
    ours.assign(2)
    assert copied.tolist() == [1, 1, 1]
    with pytest.raises(BufferError):
        ours.__dlpack__(dl_device=(2, 7))


def test_the_protocols_streams(context):
    ours = tensor.ones(3, context=context)
    for stream in (None, -1) if context.device == "cpu" else (None, -1, 1, 2, context.stream):
        assert '"dltensor"' in repr(ours.__dlpack__(stream=stream))
    with pytest.raises(ValueError, match="stream is"):
        ours.__dlpack__(stream=1 if context.device == "cpu" else -2)
    context.order_after(0)
    context.order_before(0)


def test_the_process_ends_cleanly_with_memory_on_loan(device):
    source = """
        import builtins, sys
        import numpy as np
        from libgpu import tensor
        ours = tensor.ones(5, device=sys.argv[1])
        loans = [ours.__dlpack__(), ours.__dlpack__(max_version=(1, 0)), tensor.from_dlpack(ours)]
        loans.append(np.from_dlpack(tensor.from_dlpack(np.ones(3, np.float32))))
        loans.append(loans)
        builtins.late = sys.late = np.late = loans
        print("made")
    """
    assert output_of(source, device) == "made\n"


def test_pytorch_shares_on_the_cpu():
    torch = pytest.importorskip("torch")
    theirs = torch.arange(6.0).reshape(2, 3).T
    back = torch.from_dlpack(tensor.from_dlpack(theirs))
    assert (back.data_ptr(), back.stride()) == (theirs.data_ptr(), theirs.stride())
    assert_array_equal(libgpu.gemm(theirs, theirs.T, device="cpu"), (theirs @ theirs.T).numpy())


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("PyTorch has no CUDA GPU")
        self.array_type = self.module.Tensor
        self.synchronize = self.module.cuda.synchronize

    def upload(self, array):
        return self.module.from_numpy(array).cuda()

    def download(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()

    @contextlib.contextmanager
    def side_stream(self):
        stream = self.module.cuda.Stream()
        with self.module.cuda.stream(stream):
            yield stream


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.array_type = self.module.ndarray
        self.synchronize = self.module.cuda.Device(0).synchronize
        self.upload, self.download = self.module.asarray, self.module.asnumpy

    def address(self, array):
        return array.data.ptr

    def side_stream(self):
        return self.module.cuda.Stream(non_blocking=True)


@pytest.fixture(params=[Torch, CuPy])
def peer(request, gpu):
    return request.param()


# Adding 1 to this many elements this many times keeps a GPU busy long after the host has moved on.
ELEMENTS, ADDITIONS = 1 << 26, 100


def keep_busy(array):
    for _ in range(ADDITIONS):
        array += 1


def test_a_peers_array_goes_in_and_comes_out_uncopied(peer):
    array = np.arange(12, dtype=np.float32).reshape(3, 4)
    theirs = peer.upload(array)[1:, 1:].T
    ours = tensor.from_dlpack(theirs)
    assert (ours.device, ours.address, ours.strides) == ("cuda:0", peer.address(theirs), (1, 4))
    ours *= 2
    back = peer.module.from_dlpack(ours)
    assert isinstance(back, peer.array_type) and peer.address(back) == peer.address(theirs)
    assert_array_equal(peer.download(theirs), 2 * array[1:, 1:].T)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float64])
def test_a_peers_array_is_an_ising_matrix(peer, dtype, rng):
    matrix, linear, bits = (rng.integers(2, size=shape).astype(dtype) for shape in ((9, 9), 9, 9))
    problem = ising.Problem("qubo", peer.upload(matrix).T, linear=peer.upload(linear))
    assert problem.evaluate(peer.upload(bits)) == bits @ matrix @ bits + linear @ bits


def test_any_tensor_of_pytorch_is_an_ising_matrix(device):
    torch = pytest.importorskip("torch")
    matrix = torch.tensor([[1.0, 2.5], [0.0, -8.0]], device=device)
    for form in (matrix.bfloat16(), matrix.to_sparse(), matrix.clone().requires_grad_()):
        assert ising.Problem("qubo", form).evaluate([1, 1]) == -4.5


def test_a_sparse_matrix_of_cupy_is_an_ising_matrix(gpu):
    cupy, sparse = pytest.importorskip("cupy"), pytest.importorskip("cupyx.scipy.sparse")
    assert ising.Problem("qubo", sparse.csr_matrix(cupy.array([[1.0, 2.5], [0.0, -8.0]]))).evaluate([1, 1]) == -4.5


def test_a_peer_keeps_a_tensors_memory_alive(peer, gpu):
    with libgpu.Context(gpu) as context, tensor.full(1000, 3, "int64", context=context) as ours:
        theirs = peer.module.from_dlpack(ours)
        assert peer.address(theirs) == ours.address
        assert tuple(peer.module.from_dlpack(tensor.zeros((0, 2), context=context)).shape) == (0, 2)
    assert peer.download(theirs).tolist() == [3] * 1000


@pytest.mark.parametrize("side", [True, False], ids=["side stream", "default stream"])
def test_work_is_ordered_both_ways(peer, side):
    theirs = peer.upload(np.zeros(ELEMENTS, np.float32))
    kept = []
    with peer.side_stream() if side else contextlib.nullcontext():
        # The first turn loads kernels and fills pools, which waits for the GPU and so would hide a race.
        for turn in (1, 2):
            peer.synchronize()
            keep_busy(theirs)
            ours = tensor.from_dlpack(theirs)
            ours *= -1
            keep_busy(ours)
            ours += turn
            back = peer.module.from_dlpack(ours)
            back *= 2
            kept += [ours, back]
            values = peer.download(back[:: ELEMENTS // 64])
            assert values.tolist() == [2 if turn == 1 else 0] * 64
    peer.synchronize()


def test_gemm_is_ordered_with_a_busy_stream(peer):
    size = int(ELEMENTS**0.5)
    a, b = peer.upload(np.zeros((size, size), np.float32)), peer.upload(np.ones((size, size), np.float32))
    with peer.side_stream():
        for turn in (1, 2):
            peer.synchronize()
            keep_busy(a)
            product = libgpu.gemm(a, b)
            product += 1
            assert peer.download(product[::1024, ::1024]).tolist() == [[turn * ADDITIONS * size + 1] * 8] * 8
    peer.synchronize()


def test_a_context_adopts_a_peers_stream(peer, gpu):
    theirs = peer.upload(np.zeros(ELEMENTS, np.float32))
    peer.synchronize()
    with peer.side_stream() as stream:
        ours = tensor.from_dlpack(theirs, context=libgpu.Context(gpu, stream=stream))
        keep_busy(theirs)
        ours *= 2
        assert peer.download(theirs[-4:]).tolist() == [2 * ADDITIONS] * 4
    peer.synchronize()


def test_gemm_takes_a_peers_arrays_where_they_are(peer, rng):
    a, b, c = rng.integers(-8, 9, (3, 2, 6, 6)).astype(np.float32)
    left, right, out = map(peer.upload, (a, b, c))
    product = libgpu.gemm(left[0].T, right[:, :, 1:])
    assert isinstance(product, peer.array_type)
    assert_array_equal(peer.download(product), a[0].T @ b[:, :, 1:])
    assert libgpu.gemm(left, right, out=out, beta=1) is out
    assert_array_equal(peer.download(out), a @ b + c)
    assert_array_equal(peer.download(libgpu.gemm(left[0, ::2, ::2], b[0, :3, 0])), a[0, ::2, ::2] @ b[0, :3, 0])
    with pytest.raises(ValueError, match="apart from a and b"):
        libgpu.gemm(left, right, out=left)
    with pytest.raises(TypeError, match="float32"):
        libgpu.gemm(peer.upload(np.eye(6)), right)
    with pytest.raises(ValueError, match="context is on cpu"):
        libgpu.gemm(left, right, device="cpu")


def test_gemm_takes_a_peers_float64(peer, rng):
    a, b = rng.standard_normal((2, 3, 40, 40))
    product = libgpu.gemm(peer.upload(a)[0].T, peer.upload(b))
    assert isinstance(product, peer.array_type)
    np.testing.assert_allclose(peer.download(product), a[0].T @ b, atol=1e-13)
    np.testing.assert_allclose(peer.download(libgpu.gemm(peer.upload(a), b[0])), a @ b[0], atol=1e-13)


def test_gemm_takes_a_peers_complex_batches_and_lists(peer, rng):
    a, b = (
        rng.integers(-8, 9, (*shape, 2)).astype(np.float32).view(np.complex64)[..., 0]
        for shape in ((2, 1, 5, 6), (3, 6, 4))
    )
    assert_array_equal(peer.download(libgpu.gemm(peer.upload(a), peer.upload(b))), a @ b)
    left, right = [peer.upload(each) for each in a[:, 0]], [peer.upload(each) for each in b[:2]]
    assert_array_equal(peer.download(libgpu.gemm_each(left, right)), a[:, 0] @ b[:2])


def test_gemm_takes_arrays_on_a_gpu_that_is_not_current(peer):
    if len(libgpu.devices()) < 3:
        pytest.skip("there is only one GPU")
    ones = np.ones((3, 3), np.float32)
    with (peer.module.cuda.device if isinstance(peer, Torch) else peer.module.cuda.Device)(1):
        theirs = peer.upload(ones)
    assert_array_equal(peer.download(libgpu.gemm(theirs, theirs, alpha=2)), 6 * ones)


def test_an_array_is_borrowed_while_its_own_gpu_is_current(monkeypatch):
    """A stand-in for CuPy, which orders a loan with the current GPU's stream."""
    current = []

    class Device:
        def __enter__(self):
            current.append(self)

        def __exit__(self, *exception):
            current.pop()

    class Array:
        device = Device()

        def __dlpack__(self, **keywords):
            return np.full(2, len(current), np.float32).__dlpack__(**keywords)

    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=Array))
    assert tensor.from_dlpack(Array()).tolist() == [1, 1]
    assert current == []


def test_gemm_takes_tensors(context):
    ours = tensor.Tensor([[1.0, 2.0], [3.0, 4.0]], context=context) + 1
    assert libgpu.gemm(ours, ours.T, device=context.device).tolist() == [[13, 23], [23, 41]]
