"""The methods, functions and operators in gpu/tensor.hpp."""

from collections.abc import Iterator
from pathlib import Path

from generator.regions import fill_regions
from generator.tensor.operations import OPERATIONS
from generator.tensor.rows import CONTEXT, NUMBER, PAIR, Binary, Operation, Parameter, defaults_last, literal
from generator.text import code, fill


def call(row: Operation, *arguments: str) -> str:
    """The expression that applies the operation to arguments in C's order."""
    optional = [" = " in _spell(each)[0] for each in row.parameters]
    arguments = tuple(
        argument for _, argument in sorted(zip(optional, arguments, strict=True), key=lambda pair: pair[0])
    )
    if row.symbol:
        return f" {row.symbol} ".join(arguments) if len(arguments) == 2 else row.symbol + arguments[0]
    if row.cpp_member:
        return f"{arguments[0]}.{row.cpp_name}({', '.join(arguments[1:])})"
    return f"gpu::{row.cpp_name}({', '.join(arguments)})"


def _spell(each: Parameter) -> tuple[str, str]:
    """The parameter's declaration, and the arguments that pass it to C."""
    declared, passed = each.kind.cpp
    default = each.cpp_default or each.default
    if each.kind == PAIR and isinstance(default, str):
        return f"std::optional<Pair> {each.name} = {{}}", passed.format(f"{each.name}.value_or({default})")
    number = literal(default, "HUGE_VAL") + "F" * (each.kind == NUMBER and isinstance(default, float))
    value = "" if default is None else f" = {{{default}}}" if each.kind == PAIR else f" = {number}"
    return declared.format(each.name) + value, passed.format(each.name)


def _lists(parameters: tuple[Parameter, ...], *leading: str) -> tuple[str, str]:
    """A parameter list, and the arguments for C, which start with `leading`."""
    spelt = [_spell(each) for each in parameters]
    return ", ".join(defaults_last(each[0] for each in spelt)), ", ".join([*leading, *(each[1] for each in spelt)])


def _define(doc: str, signature: str, body: str, indent: int = 0) -> str:
    margin = " " * indent
    comment = fill(doc, margin + "/// ") if doc else ""
    return comment + code(signature + " {", indent) + code(body, indent + 2) + margin + "}\n"


def _name(row: Operation) -> str:
    return f"operator{row.symbol}" if row.symbol else row.cpp_name


def _methods(row: Operation) -> Iterator[str]:
    if row.cpp_member and row.first_kind == CONTEXT:
        declared, arguments = _lists(row.parameters)
        head = f"static Tensor {row.cpp_name}({declared})"
        yield _define(row.full_doc, head, f"return make({row.c_name}, {arguments});", 2)
    elif row.cpp_member:
        declared, arguments = _lists(row.parameters[1:], "get()")
        head = f"{row.cpp_name}({declared})"
        if row.in_place:
            yield _define(row.full_doc, f"void {head}", f"check({row.c_name}({arguments}));", 2)
        else:
            yield _define(
                row.full_doc, f"[[nodiscard]] Tensor {head} const", f"return make({row.c_name}, {arguments});", 2
            )
    if isinstance(row, Binary) and row.all_forms:
        name = f"operator{row.symbol}=" if row.symbol else f"{row.name}_in_place"
        body = f"return change({row.c_name}_in_place, other.get());"
        yield _define(f"{row.doc} It replaces this tensor's values.", f"Tensor& {name}(const Tensor& other)", body, 2)


def _functions(row: Operation) -> Iterator[str]:
    def overload(parameters: str, result: str, doc: str = "") -> str:
        return _define(doc, f"inline Tensor {_name(row)}({parameters})", f"return {result};")

    if not row.cpp_member:
        declared, passed = _lists(row.parameters)
        yield overload(declared, f"Tensor::make({row.c_name}, {passed})", row.full_doc)
    if not isinstance(row, Binary):
        return
    yield overload("const Tensor& a, float b", f"Tensor::make({row.c_name_with_number()}, a.get(), b)")
    if row.integers == "exact":
        exact, rounded = call(row, "a", "a.scalar_like(b)"), call(row, "a", "static_cast<float>(b)")
        yield overload("const Tensor& a, std::integral auto b", f"a.is_float32() ? {rounded} : {exact}")
    if not row.all_forms:
        return
    operands = "b.get(), a" if row.commutative else "a, b.get()"
    yield overload("float a, const Tensor& b", f"Tensor::make({row.c_name_with_number(True)}, {operands})")
    if row.integers == "exact":
        exact, rounded = call(row, "b.scalar_like(a)", "b"), call(row, "static_cast<float>(a)", "b")
        yield overload("std::integral auto a, const Tensor& b", f"b.is_float32() ? {rounded} : {exact}")
    yield _define(
        f"{row.doc} It writes to `out`, which may overlap the operands.",
        f"inline void {row.name}(const Tensor& a, const Tensor& b, Tensor& out)",
        f"check({row.c_name}_into(a.get(), b.get(), out.get()));",
    )


def files(root: Path) -> dict[str, str]:
    header = "include/gpu/tensor.hpp"
    methods, functions = ("".join(text for row in OPERATIONS for text in each(row)) for each in (_methods, _functions))
    regions = {
        "tensor methods": f"  // clang-format off\n{methods}  // clang-format on\n",
        "tensor functions": f"// clang-format off\n{functions}// clang-format on\n",
    }
    return {header: fill_regions(root / header, regions)}
