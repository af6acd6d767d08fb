"""DLPack's capsules, in both directions."""

import ctypes
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, cast

import numpy as np

from libgpu._arrays import library_of, view_of
from libgpu._errors import ArgumentError, Error
from libgpu._native.calls import native
from libgpu._native.pointer import ContextPointer, Pointer
from libgpu._native.values import integer, wrong_type
from libgpu._typing import Dynamic

_CPU, _CUDA, _CUDA_HOST = 1, 2, 3
_LEGACY_STREAM = 1  # The protocol's name for the default stream. CUDA's cudaStreamLegacy has the same value.
_NO_ORDERING = -1
_READ_ONLY, _IS_COPIED = 1, 2
_FLOAT_TYPES = {(2, 32): "float32", (2, 64): "float64", (5, 64): "complex64"}  # By code and bits.
_VERSION = (1, 0)
_NUMPY_HAS_VERSIONS = np.lib.NumpyVersion(np.__version__) >= "2.1.0"


class Description(ctypes.Structure):
    """DLTensor, with its device and type spelt out."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )

    def float_type(self) -> "np.dtype[Any] | None":
        """None unless it is float32, float64 or complex64."""
        name = _FLOAT_TYPES.get((self.code, self.bits)) if self.lanes == 1 else None
        return None if name is None else np.dtype(name)

    def layout(self) -> tuple[int, tuple[int, ...], tuple[int, ...] | None]:
        """The first element's address, the shape, and the strides in bytes if there are any."""
        strides = tuple(step * self.bits // 8 for step in self.strides[: self.rank]) if self.strides else None
        return (self.data or 0) + self.byte_offset, tuple(self.shape[: self.rank]), strides


class _Managed(ctypes.Structure):
    _fields_ = (("tensor", Description), ("manager", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


class _ManagedVersioned(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Description),
    )


def _python_function(name: str, result: Dynamic) -> Callable[[object, bytes], Any]:
    # A prototype of our own leaves ctypes.pythonapi as other packages have set it up.
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


_pointer_in = _python_function("PyCapsule_GetPointer", ctypes.c_void_p)
_is_named = _python_function("PyCapsule_IsValid", ctypes.c_int)
_rename = _python_function("PyCapsule_SetName", ctypes.c_int)
_Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_FRESH, _USED = b"dltensor", b"used_dltensor"
_FRESH_VERSIONED, _USED_VERSIONED = b"dltensor_versioned", b"used_dltensor_versioned"
# A capsule borrows its name, and may outlive this module.
ctypes.pythonapi["Py_IncRef"](ctypes.py_object((_FRESH, _USED, _FRESH_VERSIONED, _USED_VERSIONED)))


def device_code(device: str) -> tuple[int, int]:
    return (_CPU, 0) if device == "cpu" else (_CUDA, int(device.partition(":")[2]))


def device_of(producer: object) -> str:
    """Where an object's memory is. One that does not say is taken to be on the host."""
    kind, index = producer.__dlpack_device__() if hasattr(producer, "__dlpack_device__") else (_CPU, 0)
    if kind not in (_CPU, _CUDA, _CUDA_HOST):
        raise ArgumentError(f"the array is on a device of DLPack type {int(kind)}; only the CPU and CUDA can be used")
    return f"cuda:{index}" if kind == _CUDA else "cpu"


class Loan(NamedTuple):
    """A capsule, which keeps the memory alive, and its content."""

    capsule: object
    managed: _Managed | _ManagedVersioned

    @property
    def read_only(self) -> bool:
        return isinstance(self.managed, _ManagedVersioned) and bool(self.managed.flags & _READ_ONLY)


def _on_its_gpu(array: Dynamic) -> AbstractContextManager[object]:
    """PyTorch and CuPy lend an array, and name their current stream, only on the GPU that is current."""
    library = library_of(array)
    if library == "torch" and array.is_cuda:
        return cast(AbstractContextManager[object], sys.modules["torch"].cuda.device(array.device))
    return array.device if library == "cupy" else nullcontext()


def borrow(producer: object, context: ContextPointer) -> Loan:
    """The context's work will follow the producer's."""
    if not hasattr(producer, "__dlpack__"):
        raise wrong_type("the array", "an object with __dlpack__", producer)
    device = device_of(producer)
    if device != context.device:
        raise ArgumentError(f"the array is on {device}, and the context is on {context.device}")
    ordering = {} if device == "cpu" else {"stream": context.stream or _LEGACY_STREAM}
    with _on_its_gpu(producer):
        try:
            capsule = producer.__dlpack__(max_version=_VERSION, **ordering)
        except TypeError:  # The protocol's way to tell that a producer predates DLPack 1.0.
            capsule = producer.__dlpack__(**ordering)
    if _is_named(capsule, _FRESH):
        return Loan(capsule, _Managed.from_address(_pointer_in(capsule, _FRESH)))
    if not _is_named(capsule, _FRESH_VERSIONED):
        raise wrong_type("the result of __dlpack__", "an unused DLPack capsule", capsule)
    managed = _ManagedVersioned.from_address(_pointer_in(capsule, _FRESH_VERSIONED))
    if managed.version[0] != _VERSION[0]:
        raise BufferError(f"the array came as DLPack {managed.version[0]}, although version 1 was asked for")
    return Loan(capsule, managed)


def import_tensor(producer: object, context: ContextPointer) -> Pointer:
    if isinstance(producer, np.ndarray) and not producer.flags.writeable and not _NUMPY_HAS_VERSIONS:
        producer = producer.copy()  # That NumPy cannot lend it.
    capsule, managed = borrow(producer, context)
    if isinstance(managed, _ManagedVersioned):
        fresh, used, adopt = _FRESH_VERSIONED, _USED_VERSIONED, native.gpu_tensor_from_dlpack_versioned
    else:
        fresh, used, adopt = _FRESH, _USED, native.gpu_tensor_from_dlpack
    # Renamed first, so that a KeyboardInterrupt can at worst leak the memory, and never give it two owners.
    _rename(capsule, used)
    try:
        tensor: Pointer = adopt(context, ctypes.addressof(managed))
    except Error:
        _rename(capsule, fresh)
        raise
    return tensor


def export_tensor(
    tensor: Pointer, dtype: object, stream: int | None, max_version: tuple[int, int] | None, *, copied: bool
) -> object:
    """A capsule whose memory is ready for work on `stream`.

    A destructor written in Python would lose a pending exception, and crash once the interpreter is ending. So NumPy
    makes the capsule, with its own C destructor, from an array that it never reads, and the device is then put right.
    """
    context = tensor.context
    assert context is not None
    stream = None if stream is None else integer(stream, "stream")
    if stream not in (None, _NO_ORDERING) and (context.device == "cpu" or (stream or 0) < 0):
        raise ArgumentError(f"stream is {stream}, which means nothing on {context.device}")
    versioned = max_version is not None and max_version[0] >= _VERSION[0] and _NUMPY_HAS_VERSIONS
    read_only = native.gpu_tensor_get_info(tensor).read_only
    if read_only and not versioned:
        raise BufferError("the tensor is read-only, which only DLPack 1.0 can say; ask for that, or clone the tensor")
    address = native.gpu_tensor_to_dlpack_versioned(tensor) if versioned else native.gpu_tensor_to_dlpack(tensor)
    managed = (_ManagedVersioned if versioned else _Managed).from_address(address)
    loan = Pointer("dlpack", address, _Deleter(managed.deleter))
    loan.context = context
    if stream != _NO_ORDERING:
        native.gpu_context_order_before(context, stream or _LEGACY_STREAM)

    first, shape, strides = managed.tensor.layout()
    carrier: Any = view_of(first, shape, dtype, loan, strides)
    if versioned:
        capsule = carrier.__dlpack__(max_version=_VERSION)
        header = _ManagedVersioned.from_address(_pointer_in(capsule, _FRESH_VERSIONED))
        header.flags |= (_IS_COPIED if copied else 0) | (_READ_ONLY if read_only else 0)
        description = header.tensor
    else:
        capsule = carrier.__dlpack__()
        description = Description.from_address(_pointer_in(capsule, _FRESH))
    if context.device != "cpu":
        description.device_type, description.device_id = device_code(context.device)
        description.data = first if carrier.size else None
    return capsule
