"""Fast solvers and linear algebra, on a CUDA GPU or the CPU.

The engines are `libgpu.ising`, `libgpu.gemm`, `libgpu.tensor`, `libgpu.mlp` and `libgpu.cipher`. `libgpu.dimod` and
`libgpu.sklearn` fit two of them to those packages, and `libgpu.torch` gives PyTorch's products to the library.

A call that computes takes `device=`, which picks that device's default context, or a `context=` of your own. With
neither it runs on the first usable GPU, or else on the CPU.
"""

import importlib as _importlib
from typing import TYPE_CHECKING as _TYPE_CHECKING

from libgpu._context import Context, Device, MemoryUsage, default_context, devices
from libgpu._errors import (
    ArgumentError,
    BusyError,
    DeviceError,
    Error,
    FileAccessError,
    FileFormatError,
    GpuWarning,
    InternalError,
    Interrupted,
    NoDeviceError,
    OutOfMemoryError,
)
from libgpu._files import check_writable, read_array, write_array
from libgpu._gemm import GemmWeights, gemm, gemm_algorithms, gemm_each
from libgpu._memory import Buffer, pinned_empty
from libgpu._names import publish as _publish
from libgpu._native.calls import native as _c
from libgpu._progress import Progress
from libgpu._ranks import run_on_ranks

__all__ = [
    "ArgumentError",
    "Buffer",
    "BusyError",
    "Context",
    "Device",
    "DeviceError",
    "Error",
    "FileAccessError",
    "FileFormatError",
    "GemmWeights",
    "GpuWarning",
    "InternalError",
    "Interrupted",
    "MemoryUsage",
    "NoDeviceError",
    "OutOfMemoryError",
    "Progress",
    "check_writable",
    "cipher",
    "default_context",
    "devices",
    "gemm",
    "gemm_algorithms",
    "gemm_each",
    "ising",
    "mlp",
    "pinned_empty",
    "read_array",
    "run_on_ranks",
    "tensor",
    "write_array",
]
__version__: str = _c.gpu_version()
_publish(__name__)

if _TYPE_CHECKING:
    from libgpu import cipher, ising, mlp, tensor
else:

    def __getattr__(name: str) -> object:
        if name in ("cipher", "dimod", "ising", "mlp", "sklearn", "tensor", "torch"):
            return _importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
