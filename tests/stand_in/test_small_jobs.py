"""The default device starts CUDA only for what needs it."""

import json

import numpy as np
import pytest
from standing_in import gpucli, python

from libgpu import ising

SMALL = [
    "ising solve graph.txt",
    "ising solve graph.txt --time-limit 0.1",
    "optimize solve plan.lp --time-limit 5",
    "gemm multiply a.npy a.npy --out c.npy",
    "gemm multiply whole.csv whole.csv",
    "tensor apply softmax a.npy --out c.npy",
    "tensor show a.npy",
    "mlp train table.csv --out model.safetensors",
    "mlp train table.csv --recipe original --out model.safetensors",
    "cipher solve secret.txt",
]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    ising.Problem.generate("maxcut", 100).write("graph.txt")
    ising.Problem.generate("maxcut", 2000).write("large.txt")
    np.save("a.npy", rng.random((100, 100), np.float32))
    np.save("large.npy", np.ones((1100, 1100), np.float32))
    texts = {
        "plan.lp": "Maximize\n 3 a + 2 b\nSubject To\n 2 a + b <= 7\nBounds\n b <= 4\nGeneral\n a\nEnd\n",
        "whole.csv": "11,2\n3,4\n",
        "table.csv": "a,b,class\n" + "".join(f"{a},{b},{a > b}\n" for a, b in rng.random((40, 2))),
        "secret.txt": "Wkh ehvw zdb wr nhhs d vhfuhw lv wr whoo qrergb, zkdwhyhu wkhb pdb vdb, wkdw brx nqrz rqh.",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize("command", SMALL)
def test_a_small_job_does_not_start_cuda(command):
    done = gpucli(*command.split(), "--json")
    assert done.events == []
    assert json.loads(done.out)["device"] == "cpu"


@pytest.mark.parametrize(
    "command",
    [
        "ising solve large.txt --time-limit 0.1",
        "ising solve graph.txt --time-limit 0.5",
        "ising solve graph.txt --time-limit 0.1 --device cuda",
        "gemm multiply a.npy a.npy --algo tuned --out c.npy",
        "tensor apply softmax large.npy --out c.npy",
    ],
)
def test_other_jobs_run_on_the_gpu(command):
    done = gpucli(*command.split(), "--json")
    assert "launch" in done.events
    assert json.loads(done.out)["device"] == "cuda:0"


def test_python_starts_no_cuda_for_small_jobs():
    program = """
        problem = ising.Problem.generate("maxcut", 50)
        assert ising.solve(problem, device="cpu").objective == ising.solve(problem).objective
        assert libgpu.gemm(np.ones((2, 3)), np.ones((3, 2)))[0, 0] == libgpu.gemm([[1, 1]], [[1], [2]]) == 3
        values = np.random.default_rng(0).random((40, 2))
        mlp.train(values, values[:, 0] > 0.5, hidden=8).predict(values)
        with libgpu.Context() as context:
            ising.solve(problem, context=context)
            context.synchronize()
            context.trim()
            assert context.last_device == "cpu" and context.memory_usage().cached == 0
    """
    assert python(program).events == []


def test_only_the_size_decides_until_the_context_is_started():
    program = """
        context, problem = libgpu.Context(), ising.Problem.generate("maxcut", 50)
        for act in (lambda: tensor.ones(2, context=context), context.start):
            act()
            ising.solve(problem, time_limit=0.05, context=context)
            print(context.device, context.last_device)
    """
    assert python(program).out.splitlines() == ["cuda:0 cpu", "cuda:0 cuda:0"]


def test_many_small_products_come_to_start_the_gpu():
    program = """
        context, square = libgpu.Context(), np.ones((1000, 1000), np.float32)
        for _ in range(12):
            libgpu.gemm(square, square, context=context)
            print(context.last_device)
    """
    devices = python(program).out.split()
    assert (devices[0], devices[-1]) == ("cpu", "cuda:0")


@pytest.mark.parametrize("names", [("auto", "cuda"), ("cuda", "auto"), ("auto", "cuda:0")])
def test_a_named_gpu_runs_small_jobs_and_shares_its_tensors_with_the_default(names):
    program = f"""
        problem = ising.Problem.generate("maxcut", 50)
        ising.solve(problem)
        first, second = (tensor.ones(2, device=name) for name in {names})
        ising.solve(problem, time_limit=0.05, device="cuda")
        print((first + second).context.last_device)
    """
    assert python(program).out == "cuda:0\n"
