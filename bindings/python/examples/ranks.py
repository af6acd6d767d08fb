"""One search on several ranks. Run it as: mpirun -n 4 python -m mpi4py ranks.py"""

from mpi4py import MPI

import libgpu
from libgpu import ising


def search(context: libgpu.Context) -> None:
    """Runs on rank 0 alone, so only that rank needs the problem."""
    problem = ising.Problem.generate("maxcut", 2000)
    result = ising.solve(problem, replicas=192, steps=500, seed=1, context=context)
    print(f"cut {result.objective:.0f} from {result.replicas} replicas")


if __name__ == "__main__":
    local_rank = MPI.COMM_WORLD.Split_type(MPI.COMM_TYPE_SHARED).Get_rank()
    gpus = [device.id for device in libgpu.devices() if device.backend == "cuda"]
    libgpu.run_on_ranks(MPI.COMM_WORLD, search, gpus[local_rank % len(gpus)] if gpus else "cpu", threads=1)
