import os
import shutil
import subprocess
import sys

import pytest
from support import CHECKOUT, environment

import libgpu
from libgpu import ising


def mpirun(ranks, *arguments):
    if os.environ.get("CI") != "true":
        pytest.importorskip("mpi4py")
        if not shutil.which("mpirun"):
            pytest.skip("there is no MPI")
    command = ["mpirun", "--quiet", "--bind-to", "none", "-n", str(ranks), sys.executable, "-m", "mpi4py", *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment())
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_the_example_gives_the_cut_of_one_process():
    alone = ising.solve(ising.Problem.generate("maxcut", 2000), replicas=192, steps=500, seed=1)
    assert mpirun(3, CHECKOUT / "bindings/python/examples/ranks.py") == f"cut {alone.objective:.0f} from 192 replicas\n"


def test_training_and_errors_cross_ranks(device):
    source = f"""if True:
        import numpy as np, libgpu, pytest
        from mpi4py import MPI
        world = MPI.COMM_WORLD
        with pytest.raises(libgpu.NoDeviceError, match="^rank 1: "):
            libgpu.run_on_ranks(world, print, ["cpu", "cuda:99"][world.rank])
        with pytest.raises(libgpu.NoDeviceError):
            libgpu.run_on_ranks(world, print, "cpu", threads=[1, "2"][world.rank])
        if world.rank == 0:
            with pytest.raises(ZeroDivisionError):
                libgpu.run_on_ranks(world, lambda context: 1 / 0, "cpu")
        else:
            libgpu.run_on_ranks(world, print, "cpu")
        values = np.random.default_rng(0).standard_normal((90, 4))
        train = lambda context: libgpu.mlp.train(values, values[:, 0] > 0, hidden=8, context=context).history[-1].loss
        loss = libgpu.run_on_ranks(world, train, "{device}", threads=1)
        verdicts = world.gather(loss and abs(loss - train(libgpu.Context("{device}"))) < 1e-5)
        if world.rank == 0:
            print(*verdicts)
    """
    assert mpirun(2, "-c", source) == "True None\n"


def test_an_exception_in_a_collective_call_is_the_cause():
    class Cut:
        def Get_rank(self):
            return 0

        def Get_size(self):
            return 2

        def Allgather(self, own, every):
            raise ConnectionError

    with pytest.raises(libgpu.Error, match="all_gather failed on rank 0") as caught:
        libgpu.run_on_ranks(Cut(), print, "cpu")
    assert isinstance(caught.value.__cause__, ConnectionError)
