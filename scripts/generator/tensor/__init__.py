"""Writes everything that follows from the table in `operations`. Each other module here serves one language."""

from pathlib import Path

from generator.tensor import c, cli, cpp, csharp, manual, python


def files(root: Path) -> dict[str, str]:
    return c.files(root) | cpp.files(root) | csharp.files() | python.files(root) | cli.files() | manual.files(root)
