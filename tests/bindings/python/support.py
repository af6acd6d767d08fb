"""What several test files share."""

import itertools
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import libgpu

CHECKOUT = Path(__file__).resolve().parents[3]

PROSE = (
    "When the morning came the old keeper walked down to the harbour and counted the boats that had come home in the "
    "night. There were only seven of them, and he knew at once that his brother was still out on the water. He said "
    "nothing to the women who were waiting by the wall, but went back up the hill and lit the great lamp again, "
    "although it was already day and there was very little oil left in the house."
)


def environment():
    """With which another process finds the same package."""
    path = [str(Path(libgpu.__file__).resolve().parent.parent), *map(os.path.abspath, sys.path)]
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(path)}
    if "GPU_LIBRARY" in variables:
        variables["GPU_LIBRARY"] = os.path.abspath(variables["GPU_LIBRARY"])
    return variables


def run_python(source, *arguments, folder=None):
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=folder, env=environment())


def output_of(source, *arguments, folder=None):
    """Of a program that must end well, and without a word on standard error."""
    finished = run_python(source, *arguments, folder=folder)
    assert (finished.returncode, finished.stderr) == (0, "")
    return finished.stdout


def every_point(*choices):
    """A row for each combination of values."""
    return np.array(list(itertools.product(*choices)))


def blobs(rng, rows=150):
    """Three classes that are easy to tell apart."""
    classes = np.arange(rows) % 3
    return (4 * np.eye(3, 5)[classes] + 0.5 * rng.standard_normal((rows, 5))).astype(np.float32), classes


def shifted(text, by=3):
    letters = "abcdefghijklmnopqrstuvwxyz"
    return text.lower().translate(str.maketrans(letters, letters[by:] + letters[:by]))


def stop(report):
    raise StopIteration
