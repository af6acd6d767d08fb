"""The exceptions and the warning."""

import errno
import os
import sys
import warnings
from typing import Any


class Error(Exception):
    """The base of the library's errors. Each is also one of Python's own kinds."""


class ArgumentError(Error, ValueError):
    """An argument has a value that cannot be used, or an object has been closed."""


class FileFormatError(Error, ValueError):
    """A file or a data set was read, but its content is wrong or ambiguous."""


class FileAccessError(Error, OSError):
    """A file could not be read or written. It is also a FileNotFoundError or a PermissionError where those apply."""


class OutOfMemoryError(Error, MemoryError):
    """The host, the GPU or a context's limit has no room."""


class NoDeviceError(Error, RuntimeError):
    """The device that was asked for is not there."""


class DeviceError(Error, RuntimeError):
    """CUDA failed. Its contexts in this process may be unusable from then on."""


class BusyError(Error, RuntimeError):
    """A callback used the context or the model of the call that it came from."""


class InternalError(Error, RuntimeError):
    """A bug in the library."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a long call. `result` is what the call would have returned, with the best so far."""

    result: Any = None


class GpuWarning(UserWarning):
    """Something that the library assumed, passed over or doubts."""


class _MissingFileError(FileAccessError, FileNotFoundError):
    pass


class _ForbiddenFileError(FileAccessError, PermissionError):
    pass


_BY_STATUS: dict[str, type[Error]] = {
    "error_bad_argument": ArgumentError,
    "error_bad_file": FileFormatError,
    "error_io": FileAccessError,
    "error_out_of_memory": OutOfMemoryError,
    "error_no_device": NoDeviceError,
    "error_device_fault": DeviceError,
}


def error_of(status: str, message: str) -> Error:
    kind = _BY_STATUS.get(status, InternalError)
    if kind is FileAccessError:
        # The C ABI has no errno, but its message ends with the system's words for it.
        for number, narrower in ((errno.ENOENT, _MissingFileError), (errno.EACCES, _ForbiddenFileError)):
            if message.endswith(os.strerror(number)):
                error = narrower(message)
                error.errno = number
                return error
    return kind(message)


def warn(lines: str) -> None:
    """Gives a warning for each line, attributed to the caller's own code."""
    if not lines:
        return
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        level, frame = level + 1, frame.f_back
    for line in lines.splitlines():
        warnings.warn(line, GpuWarning, stacklevel=level)
