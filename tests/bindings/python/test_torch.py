"""PyTorch's products on libgpu: through `libgpu.gemm`, `libgpu.torch` and the preloaded library."""

import threading
from pathlib import Path

import pytest
from libgpu._native.library import library_path
from support import run_python

import libgpu

torch = pytest.importorskip("torch")
F = torch.nn.functional


@pytest.fixture
def place(device):
    if device != "cpu" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA GPU")
    torch.manual_seed(1)
    return device


@pytest.fixture
def taken(gpu):
    """The log of `libgpu.torch`, which is enabled on a GPU where the products of these tests are worth taking."""
    if not torch.cuda.is_available() or libgpu.devices()[1].features != "sm_90":
        pytest.skip("it needs PyTorch on a Hopper GPU")
    torch.manual_seed(1)
    lines = []
    libgpu.torch.enable(log=lines.append)
    with torch.device(gpu):
        yield lines
    libgpu.torch.disable()


def error_of(found, exact):
    return float((found.detach().to(exact.dtype) - exact.detach()).norm() / exact.detach().norm())


def check_with_gradients(ours, reference, inputs):
    wide = [each.to(torch.complex128 if each.is_complex() else torch.float64).requires_grad_() for each in inputs]
    found, exact = ours(*(each.requires_grad_() for each in inputs)), reference(*wide)
    assert found.shape == exact.shape
    seed = torch.randn_like(found)
    gradients = torch.autograd.grad(found, inputs, seed), torch.autograd.grad(exact, wide, seed.to(exact.dtype))
    assert max(map(error_of, [found, *gradients[0]], [exact, *gradients[1]])) < 1e-6


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64])
@pytest.mark.parametrize(
    "shapes", [((5, 4), (4, 3)), ((2, 1, 5, 4), (3, 4, 6)), ((2, 3, 5, 4), (4,)), ((4,), (2, 4, 3)), ((9,), (9,))]
)
def test_gradients_flow_through_gemm(shapes, dtype, place):
    alpha = 2 - 1j if dtype.is_complex else 2
    inputs = [torch.randn(shape, dtype=dtype, device=place) for shape in shapes]
    check_with_gradients(lambda a, b: libgpu.gemm(a, b, alpha=alpha), lambda a, b: alpha * (a @ b), inputs)


def test_gradients_flow_through_a_layer_but_not_through_out(place):
    x, w, bias = (torch.randn(shape, device=place) for shape in ((2, 5, 4), (3, 4), (3,)))
    check_with_gradients(
        lambda x, w, bias: libgpu.gemm(x, w.T, bias=bias, activation="gelu"),
        lambda *inputs: F.gelu(F.linear(*inputs)),
        [x, w, bias],
    )
    with pytest.raises(ValueError, match="through out"):
        libgpu.gemm(x, w.T, out=torch.empty(2, 5, 3, device=place))
    with torch.no_grad():
        product = torch.as_tensor(libgpu.gemm(x, w.T, bias=bias))
    assert error_of(product, F.linear(x, w, bias).double()) < 1e-6


def test_enabling_is_quiet_and_can_be_repeated_and_undone():
    source = """
        import libgpu.torch, torch
        for step in (libgpu.torch.enable, libgpu.torch.enable, libgpu.torch.disable, libgpu.torch.disable):
            step()
            print(libgpu.torch.is_enabled(), (torch.ones(2, 2) @ torch.ones(2, 2)).sum().item())
    """
    finished = run_python(source)
    assert (finished.stdout, finished.stderr) == ("True 8.0\n" * 2 + "False 8.0\n" * 2, "")


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (torch.matmul, [(1100, 900), (900, 1300)]),
        (torch.matmul, [(4, 9, 300, 260), (4, 9, 260, 310)]),
        (F.linear, [(8, 300, 700), (900, 700), (900,)]),
        (lambda c, a, b: torch.addmm(c, a, b, alpha=2, beta=-1), [(1100, 1), (1100, 900), (900, 1300)]),
        (lambda c, a, b: torch.baddbmm(c, a.mT, b), [(40, 300, 310), (40, 260, 300), (40, 260, 310)]),
    ],
)
def test_products_and_their_gradients_are_taken(function, shapes, taken):
    check_with_gradients(function, function, [torch.randn(shape) for shape in shapes])
    assert len(taken) == 3


def test_everything_else_is_left_to_pytorch(taken):
    a = torch.randn(1200, 1200)
    works = [
        lambda: a.double() @ a.double(),
        lambda: a.half() @ a.half(),
        lambda: a[:9, :9] @ a[:9, :9],
        lambda: a[::2, ::2] @ a[::2],
    ]
    found = [work() for work in works]
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        a @ a[1:]
    with pytest.raises(RuntimeError, match="size"):
        torch.addmm(a[0, 1:], a, a)
    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        assert error_of(a @ a, a.double() @ a.double()) > 1e-5
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False
    libgpu.torch.disable()
    assert all(torch.equal(each, work()) for each, work in zip(found, works, strict=True))
    assert (a @ a).shape == a.shape
    assert taken == []


def test_out_is_filled_and_an_unread_addend_may_be_nan(taken):
    a, out = torch.randn(1200, 1200), torch.empty(1200, 1200)
    assert torch.addmm(torch.full((1200,), torch.nan), a, a, beta=0, out=out) is out
    assert error_of(out, a.double() @ a.double()) < 3e-7
    assert len(taken) == 1


def test_each_thread_stays_on_its_own_stream(taken):
    errors = []

    def work(scale):
        with torch.cuda.stream(torch.cuda.Stream()):
            a = torch.zeros(2000, 2000, device="cuda")
            for _ in range(200):
                a += scale
            errors.append(max(float((a @ a - 2000 * (200 * scale) ** 2).abs().max()) for _ in range(3)))

    threads = [threading.Thread(target=work, args=(2.0**-power,)) for power in (3, 4, 5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (errors, len(taken)) == ([0, 0, 0], 9)


def test_another_thread_does_not_break_a_capture(gpu):
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no CUDA GPU")
    square = torch.ones(99, 99, dtype=torch.float64).numpy()
    results = []

    def use_and_free_everything():
        with libgpu.Context(gpu) as context:
            results.append(libgpu.gemm(square, square, algorithm="cublas", context=context)[0, 0])
            libgpu.tensor.ones(4, context=context).__dlpack__()

    use_and_free_everything()
    counter, graph = torch.zeros(1, device=gpu), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        counter += 1
        thread = threading.Thread(target=use_and_free_everything)
        thread.start()
        thread.join()
    graph.replay()
    assert (counter.item(), results) == (1, [99, 99])


def test_a_graph_replays_its_products_even_after_disabling(taken):
    a, b = torch.randn(2, 1500, 1500)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        product = (a @ b) @ b[:, :200]
    libgpu.torch.disable()
    for _ in range(2):
        a.normal_()
        graph.replay()
        assert error_of(product, a.double() @ b.double() @ b[:, :200].double()) < 5e-7
    assert len(taken) == 2


def test_the_preloaded_library_takes_what_it_should_of_cupy(taken, monkeypatch):
    pytest.importorskip("cupy")
    monkeypatch.setenv("LD_PRELOAD", str(Path(library_path()).with_name("libgpu_preload.so")))
    monkeypatch.setenv("GPU_PRELOAD_LOG", "1")
    source = """
        import cupy, numpy
        random = numpy.random.default_rng(1)
        shapes = [(1500, 1500), (40, 300, 300), (1000, 1000), (900, 900), (9, 9)]
        for shape, dtype in zip(shapes, ["f4", "f4", "c8", "f8", "f4"]):
            a = random.standard_normal(shape) * (1 + 2j if dtype == "c8" else 1)
            with cupy.cuda.Stream(non_blocking=True):
                narrow = cupy.asarray(a.astype(dtype))
                found = (narrow @ narrow).get()
            print(numpy.linalg.norm(found - a @ a) < 4e-7 * numpy.linalg.norm(found))
    """
    finished = run_python(source)
    assert finished.stdout == "True\n" * 5, finished.stderr
    sizes = [line.partition(": ")[2] for line in finished.stderr.splitlines()]
    assert sizes == ["1 of 1500 x 1500 x 1500", "40 of 300 x 300 x 300", "1 of 1000 x 1000 x 1000"]
