"""Memory that runs out, a cancel at any point, and callers side by side."""

import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import libgpu
from libgpu import cipher, ising, mlp, tensor

pytestmark = pytest.mark.filterwarnings("ignore::libgpu.GpuWarning")

VALUES = np.random.default_rng(0).integers(-3, 4, (96, 96)).astype(np.float32)
SECRET = "wkh ehvw zdb wr nhhs d vhfuhw lv wr whoo qrergb zkdwhyhu wkhb pdb vdb"
LANGUAGE = cipher.LanguageModel(["the best way to keep a secret is to tell nobody whatever they may say"], order=3)


def solve(context, family="complete", **options):
    problem = ising.Problem.generate(family, 300)
    result = ising.solve(problem, replicas=64, steps=60, context=context, **options)
    assert result.objective == problem.evaluate(result.values)
    return result.values.tolist()


def anneal(context, **options):
    return solve(context, "qubo", algorithm="annealing", **options)


def pack(context, **options):
    model = ising.Model("maximize")
    x = model.add_variables(96, upper=2)
    model.add_objective(x @ VALUES @ x)
    model.add_constraint(np.abs(VALUES[:4]) @ x <= 60)
    result = model.solve(steps=60, context=context, **options)
    assert result.objective == result.values @ VALUES @ result.values
    return result.values.tolist()


def train(context, **options):
    model = mlp.train(VALUES, VALUES[:, 0] > 0, hidden=64, epochs=3, context=context, **options)
    return model.layers()[0].weights.tolist()


def blend(context, **options):
    model = mlp.train(VALUES, VALUES[:, 0], members=2, hidden=8, epochs=2, context=context, **options)
    return model.predict(VALUES[:4], context=context).labels.tolist()


def sample(context, **options):
    return ising.sample(ising.Problem.generate("maxcut", 100), 8, context=context, **options).values.tolist()


def decipher(context, **options):
    return cipher.solve(SECRET, model=LANGUAGE, rounds=2, chains=8, context=context, **options).plaintext


def match(context, **options):
    words = cipher.WordList(SECRET)
    return cipher.match(words, words, controls=3, rounds=2, chains=4, context=context, **options).key


def differentiate(context):
    x = tensor.Tensor(VALUES, requires_grad=True, context=context)
    (x @ x).sum().backward()
    assert (x.grad.numpy() == VALUES.sum(1)[None, :] + VALUES.sum(0)[:, None]).all()


def attend(context):
    x = tensor.Tensor(VALUES.reshape(1, 3, 96, 32), requires_grad=True, context=context)
    filters = tensor.ones((3, 3, 1, 1), requires_grad=True, context=context)
    with tensor.record(context=context) as step:
        y = tensor.layer_norm(tensor.conv2d(x, filters))
        tensor.attention(y, y, x).sum().backward()
    step.replay()
    return x.grad.numpy().tolist()


def multiply(context):
    assert (libgpu.gemm(VALUES, VALUES, context=context) == VALUES @ VALUES).all()


LONG_CALLS = [solve, anneal, pack, sample, train, blend, decipher, match]
ENGINES = [*LONG_CALLS, differentiate, attend, multiply]


@pytest.mark.parametrize("engine", ENGINES)
def test_any_shortage_of_the_pool_is_an_error_that_leaks_nothing(engine, device):
    expected = engine(libgpu.Context(device))
    outcomes = []
    for limit in (int(256 * 1.5**power) for power in range(36)):
        with libgpu.Context(device, memory_limit=limit) as context:
            held = []
            for _ in range(2):
                try:
                    assert engine(context) == expected
                    outcomes.append("done")
                except libgpu.OutOfMemoryError as error:
                    assert "not enough memory" in str(error)
                    outcomes.append("refused")
                context.synchronize()
                held.append(context.memory_usage().in_use)
            assert held[1] <= held[0]
        if outcomes[-1] == "done":
            break
    assert outcomes[-1] == "done"
    # Sampling takes nothing from the pool, and on the CPU neither do a product and the search of a model.
    assert "refused" in outcomes or engine is sample or (device == "cpu" and engine in (multiply, pack))


@pytest.mark.parametrize("engine", LONG_CALLS)
def test_a_cancel_at_any_report_leaves_the_context_usable(engine, context):
    expected = engine(context)
    for allowed in range(1000):
        reports = iter(range(allowed))
        stopped = []

        def progress(_, reports=reports, stopped=stopped):
            if next(reports, None) is None:
                stopped.append(True)
                raise StopIteration

        engine(context, progress=progress)
        assert len(stopped) <= 1
        assert engine(context) == expected
        if not stopped:
            break
    assert 0 < allowed < 999


def repeat_all(device, times=3):
    context = libgpu.Context(device, threads=2)
    answers = [[engine(context) for engine in ENGINES] for _ in range(times)]
    assert all(each == answers[0] for each in answers)
    return answers[0]


def test_eight_threads_with_a_context_each_get_the_answers_of_one(device):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(repeat_all, [device] * 8, timeout=300)) == [repeat_all(device, 1)] * 8


def leave_room(megabytes, limit=resource.RLIMIT_AS):
    pages = Path("/proc/self/statm").read_text().split()[0 if limit == resource.RLIMIT_AS else 5]
    resource.setrlimit(limit, (int(pages) * resource.getpagesize() + (megabytes << 20), resource.RLIM_INFINITY))


def python(source):
    command = ["timeout", "-s", "KILL", "300", sys.executable, "-c", f"from test_engines import *\n{source}"]
    return subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, text=True)


def test_two_processes_on_one_device_get_the_answers_of_one(device):
    processes = [python(f"print(repeat_all('{device}', 10))") for _ in range(2)]
    assert [each.communicate()[0] for each in processes] == [f"{repeat_all(device, 1)}\n"] * 2


def test_a_shortage_of_host_memory_is_an_error_and_the_context_goes_on():
    source = """if True:
        context = libgpu.Context("cpu", threads=1)
        expected = [engine(context) for engine in ENGINES]
        problem = ising.Problem.generate("maxcut", 20_000)
        leave_room(40)
        for call in (
            lambda: ising.solve(problem, algorithm="discrete", replicas=300, context=context),
            lambda: ising.Problem.generate("gaussian", 2000),
            lambda: mlp.train(VALUES, VALUES[:, 0] > 0, hidden=40_000, context=context),
            lambda: tensor.zeros((4000, 4000), context=context),
            lambda: cipher.solve(SECRET, kind="homophonic", context=context),
        ):
            with pytest.raises(libgpu.OutOfMemoryError):
                call()
        print([engine(context) for engine in ENGINES] == expected)
    """
    assert python(source).communicate()[0] == "True\n"


@pytest.mark.parametrize("megabytes", [40, 150, 300, 450, 1000])
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
def test_a_first_product_ends_however_little_address_space_is_left(limit, megabytes):
    source = f"""if True:
        context = libgpu.Context("cpu", threads=2)
        square = np.tile(VALUES, (4, 4))
        expected = square @ square
        leave_room({megabytes}, {limit})
        print((libgpu.gemm(square, square, context=context) == expected).all())
    """
    assert python(source).communicate()[0] == "True\n"


@pytest.mark.parametrize("megabytes", [6, 30, 100])
def test_with_no_room_for_its_threads_a_context_does_without(megabytes):
    source = f"""if True:
        expected = [engine(libgpu.Context("cpu", threads=1)) for engine in LONG_CALLS]
        context = libgpu.Context("cpu", threads=64)
        leave_room({megabytes})
        print([engine(context) for engine in LONG_CALLS] == expected)
    """
    assert python(source).communicate()[0] == "True\n"
