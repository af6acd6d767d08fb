"""The tables of operations in docs/tensor.md."""

from pathlib import Path

from generator.regions import fill_regions
from generator.tensor.operations import GROUPS
from generator.tensor.rows import Binary, Operation, Parameter


def _line(row: Operation) -> str:
    def spelt(each: Parameter) -> str:
        default = each.kind.words[0] if each.kind.words else each.default
        return each.name + ("" if default is None else f"={default}")

    names = [f"{row.name}({', '.join(map(spelt, row.parameters))})"]
    if isinstance(row, Binary):
        names += ["_scalar"] + ["_into", "_in_place"] * row.all_forms + [f"scalar_{row.name}"] * row.has_number_first
    return f"| {', '.join(f'`{name}`' for name in names)} | {row.doc} | {row.integers} |\n"


def files(root: Path) -> dict[str, str]:
    head = "| Operation | Result | On int64 |\n|---|---|---|\n"
    tables = "".join(f"\n### {title}\n\n{head}{''.join(map(_line, group))}" for title, group in GROUPS.items())
    return {"docs/tensor.md": fill_regions(root / "docs/tensor.md", {"tensor operations": tables + "\n"})}
