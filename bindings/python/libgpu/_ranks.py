"""One search or training run across several processes."""

import ctypes
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np

from libgpu._arrays import Array
from libgpu._context import Context
from libgpu._errors import Error
from libgpu._native.calls import native
from libgpu._progress import Watch
from libgpu._typing import CValue

T = TypeVar("T")


class Communicator(Protocol):
    """What is used of an mpi4py communicator, with NumPy arrays as its buffers."""

    def Get_rank(self) -> int: ...
    def Get_size(self) -> int: ...
    def Bcast(self, data: Array, root: int, /) -> object: ...
    def Allgather(self, own: Array, every: Array, /) -> object: ...
    def Allreduce(self, own: Array, sums: Array, /) -> object: ...


def _view(address: int, size: int) -> Array:
    return np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(address))


def _callbacks(communicator: Communicator, failures: list[BaseException]) -> dict[str, CValue]:
    def wrap(call: Callable[..., object], *parameters: CValue) -> CValue:
        def guarded(*arguments: int) -> int:
            try:
                call(*arguments[:-1])
            except BaseException as failure:
                failures.append(failure)
                return 1
            return 0

        return ctypes.CFUNCTYPE(ctypes.c_int32, *parameters, ctypes.c_void_p)(guarded)

    def broadcast(data: int, size: int, root: int) -> None:
        communicator.Bcast(_view(data, size), root)

    def all_gather(own: int, every: int, size: int) -> None:
        communicator.Allgather(_view(own, size), _view(every, size * communicator.Get_size()))

    def all_reduce(address: int, count: int) -> None:
        values = _view(address, 4 * count).view(np.float32)
        communicator.Allreduce(values.copy(), values)

    return {
        "broadcast": wrap(broadcast, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int32),
        "all_gather": wrap(all_gather, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64),
        "all_reduce": wrap(all_reduce, ctypes.c_void_p, ctypes.c_int64),
    }


def run_on_ranks(
    communicator: Communicator,
    work: Callable[[Context], T],
    device: str = "auto",
    **options: Any,  # noqa: ANN401
) -> T | None:
    """Divides the solves, cipher searches and training of `work` among the ranks of an mpi4py communicator.

    Every rank calls it, and opens `Context(device, **options)`. Rank 0 returns `work(context)`, which alone needs the
    inputs. The others serve that context until then, and return None. A failure on any rank is raised on rank 0.
    """
    failures: list[BaseException] = []
    table = native.gpu_collectives_init()
    table.set(rank=communicator.Get_rank(), ranks=communicator.Get_size(), **_callbacks(communicator, failures))
    try:
        context = Context(device, **options)
    except Exception as error:
        context = None  # Joining fails on every rank.
        failures += [] if isinstance(error, Error) else [error]
    try:
        # Ctrl-C must not take a rank out of a collective call, so it is raised once the rank is released.
        watch = Watch(None)
        native.gpu_context_join_ranks(context, table, watch=watch)
        if context is None or table.rank != 0:
            return watch.finish(None)
        pointer = context._open()
        try:
            watch.finish(None)
            return work(context)
        finally:
            native.gpu_context_release_ranks(pointer)
    except Error as error:
        if failures:
            raise error from failures[0]
        raise
