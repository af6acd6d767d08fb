"""Devices, and contexts on them."""

import functools
import os
import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from libgpu._errors import ArgumentError
from libgpu._generated_enums import Backend
from libgpu._generated_options import ContextOptions
from libgpu._native.calls import native
from libgpu._native.pointer import ContextPointer, Handle
from libgpu._native.values import Struct, integer, wrong_type
from libgpu._options import set_keywords, takes

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Device:
    """A processor that the library can use."""

    id: str
    """What selects it: "cpu" or "cuda:N"."""
    name: str
    features: str
    """Its SIMD level or compute capability, such as "avx2" or "sm_90"."""
    backend: Backend
    processors: int
    """Cores or multiprocessors."""
    memory: int
    """The size of its memory in bytes."""


@dataclass(frozen=True)
class MemoryUsage:
    """The bytes of a context's pool."""

    in_use: int
    cached: int
    """The bytes that were freed and are kept for reuse."""
    peak: int
    """The most in use at once since creation or the last `trim`."""


def devices() -> list[Device]:
    """The CPU, and then the CUDA GPUs. A machine without a driver simply has none."""
    infos = map(native.gpu_device_get_info, range(native.gpu_device_count()))
    return [Device(**info.pick("id", "name", "features", "backend", "processors", "memory")) for info in infos]


def stream_address(stream: object) -> int:
    """The cudaStream_t of an integer, or of a stream of PyTorch, CuPy or CUDA Python."""
    for attribute in ("cuda_stream", "ptr"):
        stream = getattr(stream, attribute, stream)
    return integer(stream.__cuda_stream__()[1] if hasattr(stream, "__cuda_stream__") else stream, "stream")


class Context(Handle):
    """One device with its threads, stream and memory pool.

    Threads that share a context take turns, so give each its own to run them side by side.
    """

    @takes(ContextOptions)
    def __init__(self, device: str = "auto", *, stream: object = None, **keywords: "Unpack[ContextOptions]") -> None:
        """Opens a device.

        Args:
            device: "auto", "cpu", "cuda" or "cuda:N". CUDA never falls back. "auto" is the first usable GPU, or else
                the CPU. It starts CUDA only when something needs the GPU, and leaves small jobs to the CPU.
            stream: A stream of PyTorch or CuPy, or a cudaStream_t as an integer, to queue all work on.
        """
        if ContextPointer.forks_so_far:
            device, keywords["threads"] = "cpu" if device == "auto" else device, keywords.get("threads") or 1
        options = set_keywords(native.gpu_context_options_init(), ContextOptions, keywords).set(device=device)
        if stream is not None:
            options.set(stream=stream_address(stream), adopt_stream=1)
        pointer = native.gpu_context_create(options)
        pointer.owner = stream
        if device != "auto" or stream is not None:
            pointer.locate()
        self._attach(pointer)

    def _open(self) -> ContextPointer:
        return cast(ContextPointer, super()._open())

    def _describe(self) -> str:
        return self.device

    @functools.cached_property
    def _info(self) -> dict[str, Any]:
        return cast(Struct, native.gpu_context_get_info(self)).pick("device_name", "threads")

    @property
    def device(self) -> str:
        """Where it is: "cpu" or "cuda:N"."""
        return self._open().device

    @property
    def device_name(self) -> str:
        """The maker's name for the device."""
        return str(self._info["device_name"])

    @property
    def threads(self) -> int:
        """How many host threads it uses."""
        return int(self._info["threads"])

    @property
    def stream(self) -> int:
        """Its cudaStream_t; 0 on the CPU."""
        return self._open().stream

    @property
    def last_device(self) -> str:
        """Where its last job ran, which with "auto" is the CPU if the job was small."""
        return str(native.gpu_context_get_state(self).last_device)

    def start(self) -> None:
        """Opens its device now. From then on small jobs run there too, as they do on a device that was named."""
        native.gpu_context_start(self)

    def memory_usage(self) -> MemoryUsage:
        """What its pool holds now."""
        state = native.gpu_context_get_state(self)
        return MemoryUsage(state.memory_in_use, state.memory_cached, state.memory_peak)

    def trim(self) -> None:
        """Returns cached memory to the system."""
        native.gpu_context_trim(self)

    def synchronize(self) -> None:
        """Waits for all its queued work."""
        native.gpu_context_synchronize(self)

    def order_after(self, stream: object) -> None:
        """Makes its work from now on wait for what `stream` has been given so far. The host does not wait."""
        native.gpu_context_order_after(self, stream_address(stream))

    def order_before(self, stream: object) -> None:
        """Makes the work of `stream` from now on wait for the context's so far. The host does not wait."""
        native.gpu_context_order_before(self, stream_address(stream))

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Context) and not self.closed and self._pointer is other._pointer)

    __hash__ = None  # type: ignore[assignment]


_UNOPENED = "auto, before it is asked for its device"
_defaults: dict[str, ContextPointer] = {}
_inherited: list[ContextPointer] = []
_defaults_lock = threading.RLock()


def _after_fork() -> None:
    global _defaults_lock
    ContextPointer.forks_so_far += ContextPointer.any_made
    _defaults_lock = threading.RLock()
    # Destroying them would call CUDA, which is no longer there.
    _inherited.extend(_defaults.values())
    _defaults.clear()


os.register_at_fork(after_in_child=_after_fork)


def _automatic() -> ContextPointer:
    """The default context for "auto", which may not have opened its device yet."""
    with _defaults_lock:
        if "auto" not in _defaults and _UNOPENED not in _defaults:
            _defaults[_UNOPENED] = Context()._open()
        return _defaults.get("auto") or _defaults[_UNOPENED]


def _new_default(device: str) -> ContextPointer:
    """Several names may be one device, whose tensors must mix."""
    if device == "auto":
        pointer = _automatic()
        found = _defaults.get(pointer.device, pointer)
        del _defaults[_UNOPENED]
        return found
    pointer, automatic = Context(device)._open(), _defaults.get("auto")
    if automatic is not None and automatic.device == pointer.device:
        native.gpu_context_start(automatic)
        pointer = automatic
    return _defaults.setdefault(pointer.device, pointer)


def default_context(device: str = "auto") -> Context:
    """The context that calls on `device` use unless they are given one. It is made on first use, and never freed."""
    if not isinstance(device, str):
        raise wrong_type("device", "a string", device)
    with _defaults_lock:
        if device not in _defaults:
            _defaults[device] = _new_default(device)
        return Context._adopt(_defaults[device])


def resolve(device: str | None, context: Context | None, otherwise: str = "auto") -> ContextPointer:
    """The context that a call's `device` and `context` ask for."""
    if context is None:
        return default_context(otherwise if device is None else device)._open()
    if device is not None:
        raise ArgumentError("give a device or a context, not both")
    if not isinstance(context, Context):
        raise wrong_type("context", "a libgpu Context", context)
    return context._open()


def resolve_job(device: str | None, context: Context | None) -> ContextPointer:
    """The same for a call that leaves nothing on the device, and so may not need to start CUDA."""
    return _automatic() if context is None and device in (None, "auto") else resolve(device, context)


class ContextHandle(Handle):
    """An object that lives on a context, and keeps it alive."""

    def _home(self) -> ContextPointer:
        return cast(ContextPointer, self._open().context)

    @property
    def context(self) -> Context:
        """The context that it was made on."""
        return Context._adopt(self._home())

    @property
    def device(self) -> str:
        """Where it is: "cpu" or "cuda:N"."""
        return self._home().device
