"""Finds and loads the shared library."""

import ctypes
import functools
import os


def library_path() -> str:
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    return os.path.abspath(os.environ.get("GPU_LIBRARY") or os.path.join(package, "lib", "libgpu.so.1"))


@functools.cache
def library() -> ctypes.CDLL:
    """Its calls release the GIL."""
    path = library_path()
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise ImportError(
            f"libgpu cannot load its native library: {error}. Install the package with pip, or set GPU_LIBRARY to the "
            "path of libgpu.so.1",
            path=path,
        ) from None
