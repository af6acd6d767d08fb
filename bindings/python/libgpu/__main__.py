"""Runs the `gpucli` that comes with the native library."""

import os
import signal
import sys

from libgpu._native.library import library_path


def main() -> None:
    """Replaces this process with gpucli."""
    program = os.path.join(os.path.dirname(os.path.dirname(library_path())), "bin", "gpucli")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, ["gpucli", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"gpucli: cannot run {program}: {error.strerror}")


if __name__ == "__main__":
    main()
