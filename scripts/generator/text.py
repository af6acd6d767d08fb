"""Lays out generated source within the project's line length."""

import subprocess
import sys
import textwrap
from pathlib import Path

COLUMNS = 120


def fill(text: str, first: str = "", rest: str = "") -> str:
    """Wraps prose into lines that start with `first` and then with `rest`, which is `first` by default."""
    wrapper = textwrap.TextWrapper(COLUMNS, first, rest or first, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text) + "\n"


def code(line: str, indent: int = 0, continuation: int = 4) -> str:
    """Wraps one line of code after its commas."""
    unbroken = line.replace(" ", "\0").replace(",\0", ", ")
    return fill(unbroken, " " * indent, " " * (indent + continuation)).replace("\0", " ")


def format_python(source: str) -> str:
    """Formats a module with ruff and the project's settings."""
    command = [sys.executable, "-m", "ruff", "format", "-"]
    folder = Path(__file__).parent
    return subprocess.run(command, input=source, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
