"""The declarations in gpu/tensor.h, and their definitions."""

from collections.abc import Iterator
from pathlib import Path

from generator.csharp import pascal
from generator.regions import fill_regions
from generator.tensor.operations import GROUPS, OPERATIONS
from generator.tensor.rows import NOTICE, NUMBER, Binary, Operation, Parameter
from generator.text import code, fill


def _functions(row: Operation) -> Iterator[tuple[str, str, str]]:
    """Yields the comment, the signature and the body of each of the row's C functions."""
    formula = f"ops::operation<ops::formulas::{pascal(row.name)}>"
    engine = f"ops::apply({formula}, " if row.formula else f"ops::{row.name}("

    def function(doc: str, name: str, callee: str, *parameters: Parameter) -> tuple[str, str, str]:
        declared, passed = (", ".join(each.kind.c[i].format(each.name) for each in parameters) for i in (0, 1))
        if row.in_place:
            return doc, f"{name}({declared.removeprefix('const ')})", f"return guard([&] {{ {callee}{passed}); }});"
        body = f"return deliver(result, [&] {{ return {callee}{passed}); }});"
        return doc, f"{name}({declared}, gpu_tensor** result)", body

    yield function(row.full_doc, row.c_name, engine, *row.parameters)
    if not isinstance(row, Binary):
        return
    same = f"As {row.c_name}, but "
    callee = engine if row.all_forms else f"ops::{row.name}("
    a, b = row.parameters
    yield function(same + "`b` is a number.", row.c_name_with_number(), callee, a, Parameter("b", NUMBER))
    if row.has_number_first:
        yield function(same + "`a` is a number.", row.c_name_with_number(True), engine, Parameter("a", NUMBER), b)
    if row.all_forms:
        yield (
            same + "it writes to `out`, which may overlap the operands in any way.",
            f"{row.c_name}_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out)",
            f"return apply_into({formula}, a, b, out);",
        )
        yield (
            same + "it writes to `a`, which may overlap `b` in any way.",
            f"{row.c_name}_in_place(gpu_tensor* a, const gpu_tensor* b)",
            f"return {row.c_name}_into(a, b, a);",
        )


def _declarations() -> Iterator[str]:
    for title, group in GROUPS.items():
        yield f"\n/* {title}. */\n\n"
        for doc, signature, _ in (function for row in group for function in _functions(row)):
            yield fill(f"{doc} */", "/** ", " * ") + code(f"GPU_API gpu_status {signature};")


def _definitions() -> Iterator[str]:
    yield f'// {NOTICE}\n// clang-format off\n#include "capi/tensor_handle.hpp"\n\n'
    yield "using namespace libgpu::capi;\nnamespace ops = libgpu::tensor;\n"
    for row in OPERATIONS:
        if row.formula:
            exact = "!" * (row.integers != "exact") + f"ops::formulas::HasExact<ops::formulas::{pascal(row.name)}>"
            yield "\n" + code(f'static_assert({exact}, "a row has exact integers only if its formula has");')
        for _, signature, body in _functions(row):
            yield "\n" + code(f"gpu_status {signature} {{") + code(body, 2) + "}\n"


def files(root: Path) -> dict[str, str]:
    header = "include/gpu/tensor.h"
    region = f"/* clang-format off */\n{''.join(_declarations())}\n/* clang-format on */\n"
    return {
        header: fill_regions(root / header, {"tensor operations": region}),
        "capi/tensor_operations.g.cpp": "".join(_definitions()),
    }
