"""Progress reports, Ctrl-C and cancelling in long calls."""

import atexit
import ctypes
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from types import FrameType
from typing import TypeVar

from libgpu._errors import ArgumentError, Interrupted, warn
from libgpu._native.values import Struct, real, wrong_type
from libgpu._typing import CValue

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    """What a `progress` callback gets, about fifty times a second. Raising StopIteration there ends the call early."""

    fraction: float
    """The share of the work or time that is used, from 0 to 1. A call may finish before 1."""
    seconds: float
    """The time since the call began."""
    value: float
    """The engine's running figure, such as the best objective; NaN before there is one."""


ProgressCallback = Callable[[Progress], object]

_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p)
_SIGNALS = tuple(signal.Signals)
_running: dict["Watch", threading.Thread] = {}  # On threads other than the main one.
_change = threading.Condition()
_ending = threading.Event()


class Watch:
    """Handles the callbacks and signals of one long call.

    No exception can pass through C, so one from a callback is kept, the call is cancelled, and `finish` raises it.
    Signal handlers are wrapped to the same end: Python runs them as a callback begins, where no `try` can reach.
    """

    def __init__(self, progress: ProgressCallback | None) -> None:
        self._exception: BaseException | None = None
        self._stopped = False
        self._over = False
        self._in_callback = False
        self._handlers: dict[int, Callable[[int, FrameType | None], object]] = {}
        self._progress = progress

    def progress(self) -> CValue:
        """The C progress callback, which is needed for Ctrl-C even if the caller has none."""
        return self.relay("progress", self._progress, "progress", _progress_of)

    def relay(
        self, name: str, callback: Callable[[T], object] | None, kind: str, read: Callable[[Struct], T]
    ) -> CValue:
        """A C callback that reads a struct of that kind and passes it to `callback`."""
        if callback is not None and not callable(callback):
            raise wrong_type(name, "callable", callback)

        def relay(address: int, user_data: int) -> bool:
            if callback is not None and not self._stopped:
                try:
                    try:
                        self._in_callback = True
                        callback(read(Struct(kind, copy_of=address)))
                    finally:
                        self._in_callback = False
                except StopIteration:
                    self._stopped = True
                except BaseException as exception:
                    self._stop(exception)
            return self._stopped

        return _CALLBACK(relay)

    def finish(self, result: T, warnings: str = "") -> T:
        """Gives the call's warnings and returns its result, or raises what stopped it."""
        exception, self._exception = self._exception, None
        if isinstance(exception, KeyboardInterrupt):
            interrupted = Interrupted(*exception.args)
            interrupted.result = result
            raise interrupted
        if exception is not None:
            raise exception
        warn(warnings)
        return result

    def _stop(self, exception: BaseException) -> None:
        self._stopped = True
        if self._exception is None:
            self._exception = exception

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        try:
            self._handlers[number](number, frame)
        except BaseException as exception:
            self._stop(exception)
            # The caller's callback may be blocked, and there an exception is safe.
            if self._in_callback or self._over:
                self._in_callback = False
                raise

    def __enter__(self) -> None:
        thread = threading.current_thread()
        if thread is not threading.main_thread():
            with _change:
                if _ending.is_set():
                    raise SystemExit
                _running[self] = thread
            return
        try:
            for number in _SIGNALS:
                handler = signal.getsignal(number)
                if callable(handler):
                    self._handlers[number] = handler
                    signal.signal(number, self._on_signal)
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *failure: object) -> None:
        if self in _running:
            with _change:
                del _running[self]
                _change.notify_all()
        try:
            for number, handler in self._handlers.items():
                if signal.getsignal(number) == self._on_signal:
                    signal.signal(number, handler)
        finally:
            # A handler that is back in place may raise before the others are.
            self._over = True
        if any(failure):
            self.finish(None)


def _progress_of(report: Struct) -> Progress:
    return Progress(report.fraction, report.seconds, report.value)


@atexit.register
def _stop_daemon_threads() -> None:
    """Python ends a daemon thread when it next calls back, and unwinding it through C++ would abort the process."""
    with _change:
        _ending.set()
        for watch in _running:
            watch._stop(SystemExit())
        # In a forked child, the parent's threads are no longer alive.
        _change.wait_for(lambda: not any(thread.is_alive() for thread in _running.values()))


def seconds_allowed(time_limit: float | None) -> float | None:
    """To the C ABI 0 means no limit, which a caller whose deadline has just passed would not expect."""
    if time_limit is not None and real(time_limit, "time_limit") == 0:
        raise ArgumentError("time_limit is 0; it must be positive, or None")
    return time_limit
