"""Launches most kernels on each device that is named. No kernel computes anything, so no result is looked at."""

import contextlib
import sys
import threading

import numpy as np

import libgpu
from libgpu import cipher, ising, mlp, tensor

rng = np.random.default_rng(0)


@contextlib.contextmanager
def without_results():
    """An engine may notice that its kernels have done nothing."""
    try:
        yield
    except libgpu.DeviceError:
        raise
    except libgpu.Error as error:
        print(error)


def multiply(context):
    for m, n, k in [(4, 4, 4), (64, 64, 64), (3000, 8, 500), (700, 900, 16), (32, 32, 20000), (1024, 1024, 1024)]:
        for kind in (np.float32, np.float64, np.complex64):
            libgpu.gemm(np.ones((m, k), kind), np.ones((k, n), kind), context=context)
    square = np.ones((300, 300), np.float32)
    for algorithm in libgpu.gemm_algorithms():
        with without_results():
            libgpu.gemm(square, square, algorithm=algorithm, context=context)
    return libgpu.GemmWeights(square, context=context)


def differentiate(context):
    def leaf(*shape):
        return tensor.zeros(shape, requires_grad=True, context=context)

    results = [leaf(4, 70000).softmax(-1), leaf(300, 40).softmax(-1), leaf(5000, 3).sort(0), leaf(3, 9000).cumsum(1)]
    for size in (16, 32, 64, 96, 128):
        results.append(tensor.attention(*(leaf(2, 4, 200, size) for _ in range(3)), causal=True))
    for channels, filters, groups in [(3, 64, 1), (64, 128, 1), (32, 32, 32), (8, 8, 1)]:
        images = tensor.conv2d(leaf(8, channels, 32, 32), leaf(filters, channels // groups, 3, 3), groups=groups)
        statistics = (tensor.ones(filters, context=context) for _ in range(2))
        results.append(tensor.max_pool2d(tensor.batch_norm(images, *statistics, training=True), 2))
    results += [tensor.layer_norm(leaf(64, width), leaf(width), leaf(width)) for width in (64, 768, 20000)]
    for each in results:
        each.sum().backward()
    weights, inputs = leaf(512, 512), leaf(2048, 512)
    optimizer = tensor.Adam([weights])
    with tensor.record(context=context) as step:
        tensor.gelu(tensor.linear(inputs, weights)).transpose(0, 1).clone().mean().backward()
        optimizer.step()
    step.replay()
    return step, weights.detach().__dlpack__()


def search(context):
    for kind, size in [("maxcut", 800), ("maxcut", 40000), ("complete", 500), ("gaussian", 500), ("qubo", 300)]:
        problem = ising.Problem.generate(kind, size)
        for algorithm in ("auto", "discrete", "annealing"):
            with without_results():
                ising.solve(problem, algorithm=algorithm, time_limit=0.1, context=context)
    model = ising.Model("maximize")
    chosen = model.add_variables(200)
    model.add_objective(rng.integers(1, 99, 200) @ chosen)
    model.add_constraint(rng.integers(1, 99, (10, 200)) @ chosen <= 2000)
    tour = ising.Model()
    tour.add_tour_cost(tour.add_permutation(60), rng.random((60, 60)))
    for each in (model, tour):
        with without_results():
            each.solve(time_limit=0.1, context=context)
    with without_results():
        cipher.solve(" ".join(map(str, rng.integers(10, 70, 300))), language="en", time_limit=0.1, context=context)


def train(context):
    features = rng.normal(size=(600, 40))
    labels = features[:, 0] > 0
    for settings in [
        {"time_limit": 0.1},
        {"hidden": 256, "epochs": 1},
        {"hidden": [512] * 3, "epochs": 1, "batch_size": 256},
    ]:
        with without_results():
            mlp.train(features, labels, context=context, **settings)
    with without_results():
        mlp.train(features, labels, hidden=64, epochs=1, kernel="general", context=context)


def main():
    for device in sys.argv[1:]:
        context = libgpu.Context(device)
        owners = [context, multiply(context), differentiate(context)]
        search(context)
        train(context)
        # A garbage collector may free anything, on a thread that has never used CUDA.
        del context
        collector = threading.Thread(target=owners.clear)
        collector.start()
        collector.join()


main()
