"""Who owns a C handle, and who may use it when."""

import contextvars
import ctypes
import operator
import threading
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from libgpu._errors import ArgumentError

if TYPE_CHECKING:
    from typing_extensions import Self

# The C library keeps this mode in the context. Here it belongs to the thread or task, and each call passes it on.
GRAD_ENABLED = contextvars.ContextVar("grad_enabled", default=True)


class Turn:
    """Admits one call at a time to what the C ABI does not let threads share."""

    __slots__ = ("busy", "lock")

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.busy = False


class Pointer:
    """A C handle, destroyed with the last reference to it.

    Each call holds a reference, so closing an object in another thread or in a callback cannot free it under the call.
    """

    __slots__ = ("_release", "address", "context", "kind", "owner", "turn")

    def __init__(self, kind: str, address: int, destroy: Callable[[int], object] | None) -> None:
        self._release = tuple if destroy is None else types.MethodType(destroy, address)
        self.kind = kind
        self.address = address
        self.context: ContextPointer | None = None  # That it was created on.
        self.owner: object = None  # What must outlive it.
        self.turn: Turn | None = None

    # No Python code runs in this finaliser. If any did, a Ctrl-C that landed there would be printed and lost.
    __del__ = property(operator.attrgetter("_release"))


class ContextPointer(Pointer):
    """A context, with what the package needs to know of it without a call."""

    __slots__ = ("forks", "grad_enabled", "is_open", "place", "result", "result_address")

    # CUDA does not survive a fork. These count the forks since the first context was made.
    any_made = False
    forks_so_far = 0

    def __init__(self, kind: str, address: int, destroy: Callable[[int], object] | None) -> None:
        super().__init__(kind, address, destroy)
        self.turn: Turn = Turn()
        self.is_open = False  # Whether a call has seen that the library has chosen its device.
        self.place: tuple[str, int] | None = None
        self.grad_enabled: bool | None = True
        self.result = ctypes.c_void_p()  # Where the call whose turn it is gets a new handle.
        self.result_address = ctypes.addressof(self.result)
        self.forks = ContextPointer.forks_so_far
        ContextPointer.any_made = True

    def locate(self) -> tuple[str, int]:
        """Its device and stream. The first time, that opens the device."""
        from libgpu._native.calls import ask, note_opening

        info = ask(self, "info")
        note_opening(self)
        self.place = place = info.device, info.stream or 0
        return place

    @property
    def device(self) -> str:
        return (self.place or self.locate())[0]

    @property
    def stream(self) -> int:
        return (self.place or self.locate())[1]


class Handle:
    """An object that owns native memory. It is freed by `close`, by a `with` block or by the garbage collector."""

    _pointer: Pointer | None = None

    @classmethod
    def _adopt(cls, pointer: Pointer) -> "Self":
        handle = cls.__new__(cls)
        handle._attach(pointer)
        return handle

    def _attach(self, pointer: Pointer) -> None:
        self._pointer = pointer

    def _open(self) -> Pointer:
        pointer = self._pointer
        if pointer is None:
            raise ArgumentError(f"the {type(self).__name__} is closed")
        return pointer

    def _describe(self) -> str:
        return ""

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._pointer is None

    def close(self) -> None:
        """Frees it, once the calls that are using it have ended. What was made from it stays usable."""
        self._pointer = None

    def __enter__(self) -> "Self":
        self._open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a {type(self).__name__} owns native memory, so it cannot be copied or pickled")

    def __repr__(self) -> str:
        detail = "closed" if self.closed else self._describe()
        return f"<{type(self).__name__}{': ' if detail else ''}{detail}>"
