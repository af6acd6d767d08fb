"""Writes each generated file whose content has changed, or with --check lists those files."""

import argparse
import sys
from pathlib import Path

from generator import csharp, enums, options, python, tensor
from generator.api import read_api

ROOT = Path(__file__).resolve().parents[2]


def update(root: Path, files: dict[str, str], check: bool) -> list[str]:
    """Returns the names of the files that are out of date, and unless `check` is set writes them."""
    stale = [name for name in files if not (root / name).exists() or (root / name).read_text() != files[name]]
    for name in [] if check else stale:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(files[name])
    return stale


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/generate", description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a file is out of date")
    parser.add_argument("--root", type=Path, default=ROOT, help="the checkout to work on")
    arguments = parser.parse_args()

    # The tables come first, because they write parts of the headers.
    stale = update(arguments.root, tensor.files(arguments.root), arguments.check)
    api = read_api(arguments.root / "include")
    stale += update(arguments.root, python.files(api) | csharp.files(api), arguments.check)
    stale += update(arguments.root, enums.files(api) | options.files(api), arguments.check)
    for name in stale:
        print(f"{name} is out of date; run scripts/generate" if arguments.check else f"wrote {name}")
    return 1 if arguments.check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
