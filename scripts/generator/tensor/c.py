"""The declarations in gpu/tensor.h, and their definitions."""

from collections.abc import Iterator
from pathlib import Path

from generator.csharp import pascal
from generator.regions import fill_regions
from generator.tensor.operations import GROUPS, OPERATIONS
from generator.tensor.rows import NOTICE, NUMBER, OPTIONAL_KINDS, PAIR, Binary, Operation, Parameter
from generator.text import code, fill


def _default(each: Parameter) -> str:
    if each.kind.words:
        return each.kind.c[1].split(", ")[1]
    if each.kind in OPTIONAL_KINDS:
        return "{}"
    return f"{{{each.default}, {each.default}}}" if each.kind == PAIR else str(each.default)


def _functions(row: Operation) -> Iterator[tuple[str, str, str]]:
    """Yields the comment, the signature and the body of each of the row's C functions."""
    formula = f"ops::operation<ops::formulas::{pascal(row.name)}>"
    engine = f"ops::apply({formula}, " if row.formula else f"ops::{row.name}("

    def function(doc: str, name: str, callee: str, *parameters: Parameter, short: bool = False) -> tuple[str, str, str]:
        left_out = [each for each in parameters if short and each.extended]
        declared = ", ".join(each.kind.c[0].format(each.name) for each in parameters if each not in left_out)
        passed = ", ".join(
            _default(each) if each in left_out else each.kind.c[1].format(each.name) for each in parameters
        )
        if row.in_place:
            return doc, f"{name}({declared.removeprefix('const ')})", f"return guard([&] {{ {callee}{passed}); }});"
        body = f"return deliver(result, [&] {{ return {callee}{passed}); }});"
        return doc, f"{name}({declared}, gpu_tensor** result)", body

    yield function(row.full_doc, row.c_name, engine, *row.parameters)
    if extended := [f"`{each.name}`" for each in row.parameters if each.extended]:
        doc = f"As {row.c_name}, with the defaults of {', '.join(extended[:-1])} and {extended[-1]}."
        yield function(doc, row.c_name.removesuffix("_ex"), engine, *row.parameters, short=True)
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
        for row in group:
            for doc, signature, _ in _functions(row):
                marks = (
                    "GPU_API" if signature.startswith(row.c_name) or isinstance(row, Binary) else "GPU_API GPU_C_ONLY"
                )
                yield fill(f"{doc} */", "/** ", " * ") + code(f"{marks} gpu_status {signature};")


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
