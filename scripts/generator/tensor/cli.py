"""The flags and the operations of `gpucli tensor apply`."""

import json
from collections.abc import Iterator

from generator.tensor.cpp import call
from generator.tensor.operations import OPERATIONS
from generator.tensor.rows import (
    INDICES,
    LABELS,
    NOTICE,
    OPTIONAL_KINDS,
    PAIR,
    TENSOR_KINDS,
    TENSORS,
    Binary,
    Operation,
    Parameter,
    literal,
)
from generator.text import code

ROWS = [row for row in OPERATIONS if "cli" not in row.skip and not row.in_place]


def _flag(each: Parameter) -> str:
    return "--" + each.name.replace("_", "-") if each.kind.flag_type else each.kind.shared_flag


def _flags() -> Iterator[str]:
    flagged = [each for row in ROWS for each in row.parameters if each.kind.flag_type]
    described: dict[str, Parameter] = {}
    for each in flagged:
        first = described.setdefault(each.name, each)
        if not first.help or first.kind != each.kind:
            raise SystemExit(f"the parameters named {each.name} must have one kind, and the first of them a help")
    yield "struct OperationFlags {\n"
    yield from (f"  {each.kind.flag_type} {each.name}{{}};\n" for each in described.values())
    yield "\n  void add_options(std::vector<Option>& options) {\n"
    for each in described.values():
        allowed = f"Words{{{json.dumps(each.kind.words)[1:-1]}}}" if each.kind.words else f"Range::{each.range}"
        yield code(f'options.push_back({{"{_flag(each)}", &{each.name}, {json.dumps(each.help)}, {allowed}}});', 4)
    yield "  }\n};\n"


def _entries(row: Operation) -> Iterator[str]:
    def entry(name: str, files: list[Parameter], result: str, flags: str) -> str:
        needed = sum(each.kind not in OPTIONAL_KINDS for each in files)
        most = "SIZE_MAX" if row.first_kind == TENSORS else len(files)
        indices = next((f", {at}" for at, each in enumerate(files) if each.kind in (INDICES, LABELS)), "")
        operation = f'{needed}, {most}, [](const Request& r) {{ return {result}; }}, "{flags}"{indices}'
        return code(f'{{"{name}", {{{operation}}}}},', 6)

    files = [each for each in row.parameters if each.kind in TENSOR_KINDS]
    arguments: dict[str, str] = {}
    for each in row.parameters:
        default = each.default if each.cli_default is None else each.cli_default
        if each in files:
            default = files.index(each)
        elif each.kind == PAIR and default is not None:
            default = arguments[default] if isinstance(default, str) else f"gpu::Pair{{{default}}}"
        argument = each.kind.cli.format(each.name, "std::nullopt" if default is None else literal(default, "HUGE_VAL"))
        arguments[each.name] = argument.replace(f'"{each.name}"', f'"{_flag(each)}"')
    flags = " ".join(_flag(each) for each in row.parameters if each not in files)
    yield entry(row.name, files, call(row, *arguments.values()), flags)
    if isinstance(row, Binary):
        orders = {f"{row.name}_scalar": ("r[0]", "value"), f"scalar_{row.name}": ("value", "r[0]")}
        for name, operands in list(orders.items())[: 1 + row.has_number_first]:
            result = f"r.with_value([&](const auto& value) {{ return {call(row, *operands)}; }})"
            yield entry(name, files[:1], result, "--value")


def _operations() -> Iterator[str]:
    yield "inline Operations generated_operations() {\n  return {\n"
    yield from (entry for row in ROWS for entry in _entries(row))
    yield "  };\n}\n"


def _header(include: str, lines: Iterator[str]) -> str:
    head = f'// {NOTICE}\n// clang-format off\n#pragma once\n\n#include "{include}"\n'
    return f"{head}\nnamespace gpucli {{\n\n{''.join(lines)}\n}}  // namespace gpucli\n"


def files() -> dict[str, str]:
    return {
        "cli/tensor_flags.g.hpp": _header("command.hpp", _flags()),
        "cli/tensor_operations.g.hpp": _header("tensor_request.hpp", _operations()),
    }
