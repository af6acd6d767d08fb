"""The operators and methods of the C# class Tensor."""

import html
import re
from collections.abc import Iterator

from generator.csharp import pascal
from generator.tensor.operations import OPERATIONS
from generator.tensor.rows import (
    CONTEXT,
    NOTICE,
    NUMBER,
    PAIR,
    REDUCED_AXES,
    TENSOR,
    Binary,
    Operation,
    Parameter,
    defaults_last,
    literal,
)
from generator.text import code, fill


def _name(each: Parameter) -> str:
    return each.csharp or each.name[0] + pascal(each.name)[1:]


def _spell(each: Parameter) -> tuple[str, str]:
    """The parameter's declaration, and the arguments that pass it to C."""
    declared, passed = each.kind.csharp
    name, default = _name(each), each.default
    if each.kind == PAIR and default:
        fallback = default if isinstance(default, str) else f"({default}, {default})"
        return f"(int Y, int X)? {name} = null", passed.format(f"({name} ?? {fallback})")
    value = (
        "default"
        if each.kind == PAIR
        else f"{default}f"
        if each.kind == NUMBER
        else literal(default, "double.PositiveInfinity")
    )
    return declared.format(name) + ("" if default is None else f" = {value}"), passed.format(name)


def _define(doc: str, signature: str, *statements: str) -> str:
    summary = re.sub("`(.*?)`", r"<c>\1</c>", html.escape(doc, quote=False))
    head = fill(f"<summary>{summary}</summary>", "    /// ") + code(f"public {signature}", 4)
    return head + "    {\n" + "".join(code(each, 8) for each in statements) + "    }\n"


def _new(owner: str, function: str, arguments: str, view: bool = False) -> tuple[str, str]:
    """The statements that hold the context of the tensor `owner`, and return what a C function makes."""
    made = f"{function}({arguments}, out var result), result{', isView: true' * view}"
    if owner == "this":
        return "using var call = Enter();", f"return new(Context, {made});"
    return f"using var call = Require.NotNull({owner}).Enter();", f"return new({owner}.Context, {made});"


def _change(function: str, arguments: str) -> tuple[str, str]:
    return "using var call = Enter();", f"{function}({arguments}).Check();"


def _static(row: Operation, name: str) -> str:
    """An operation whose first parameter is a context or a list of tensors."""
    declared, passed = zip(*map(_spell, row.parameters), strict=True)
    first = _name(row.parameters[0])
    if row.first_kind == CONTEXT:
        context, entry = first, [f"using var call = Enter({first});"]
    else:
        context = "parts[0].Context"
        entry = [
            f"Tensor[] parts = AtLeastOne({first}, nameof({first}));",
            "using var arena = new Arena();",
            f"nint* handles = Borrow(arena, parts, nameof({first}));",
            "using var call = parts[0].Enter();",
        ]
    result = f"return new({context}, {row.c_name}({', '.join(passed)}, out var result), result);"
    return _define(row.full_doc, f"static Tensor {name}({', '.join(defaults_last(declared))})", *entry, result)


def _plain(row: Operation, name: str) -> Iterator[str]:
    if row.symbol:
        yield _define(
            row.full_doc, f"static Tensor operator {row.symbol}(Tensor a)", *_new("a", row.c_name, "a.Handle")
        )
        return
    spelt = [_spell(each) for each in row.parameters[1:]]
    declared = defaults_last(declaration for declaration, _ in spelt)
    passed = ", ".join(["Handle", *(argument for _, argument in spelt)])
    body = _change(row.c_name, passed) if row.in_place else _new("this", row.c_name, passed, row.view)
    yield _define(row.full_doc, f"{'void' if row.in_place else 'Tensor'} {name}({', '.join(declared)})", *body)
    if spelt and row.parameters[1].kind == REDUCED_AXES:
        signature = f"Tensor {name}({', '.join(['int axis', *declared[1:]])})"
        arguments = ", ".join(["[axis]", *map(_name, row.parameters[2:])])
        yield _define(f"{row.full_doc} This form takes one axis.", signature, f"return {name}({arguments});")


def _binary(row: Binary, name: str) -> Iterator[str]:
    # Without an operator, the forms whose first operand is a tensor are its methods.
    a, b = ("a", "b") if row.symbol else ("this", _name(row.parameters[1]))
    static = f"static Tensor {f'operator {row.symbol}' if row.symbol else name}("
    head, dot = (static + "Tensor a, ", "a.") if row.symbol else (f"Tensor {name}(", "")
    doc = f"{row.doc} One operand is a number."
    yield _define(row.full_doc, f"{head}Tensor {b})", *_new(a, row.c_name, f"{dot}Handle, {dot}Operand({b})"))
    yield _define(doc, f"{head}float {b})", *_new(a, row.c_name_with_number(), f"{dot}Handle, {b}"))
    if row.integers == "exact":
        apply = f"a {row.symbol} {{}}" if row.symbol else name + "({})"
        exact = f"{dot}WithInteger({b}, scalar => {apply.format('scalar')})"
        body = f"return IsWhole({a}) ? {exact} : {apply.format(f'(float){b}')};"
        yield _define(f"{row.full_doc} One operand is an integer.", f"{head}long {b})", body)
    if not row.all_forms:
        return
    operands = "b.Handle, a" if row.commutative else "a, b.Handle"
    yield _define(doc, f"{static}float a, Tensor b)", *_new("b", row.c_name_with_number(True), operands))
    if row.integers == "exact":
        exact = f"scalar {row.symbol} b" if row.symbol else f"scalar.{name}(b)"
        rounded = f"(float)a {row.symbol} b" if row.symbol else f"{name}((float)a, b)"
        body = f"return IsWhole(b) ? b.WithInteger(a, scalar => {exact}) : {rounded};"
        yield _define(f"{row.full_doc} One operand is an integer.", f"{static}long a, Tensor b)", body)
    yield _define(
        f"{row.doc} It writes to `destination`, which may overlap the operands.",
        f"static void {name}(Tensor a, Tensor b, Tensor destination)",
        "using var call = Require.NotNull(a).Enter();",
        f"{row.c_name}_into(a.Handle, a.Operand(b), a.Operand(destination)).Check();",
    )
    unlike = f" `a {row.symbol}= b` makes a new tensor instead." if row.symbol else ""
    yield _define(
        f"{row.doc} It replaces this tensor's values.{unlike}",
        f"void {name}InPlace(Tensor other)",
        *_change(f"{row.c_name}_in_place", "Handle, Operand(other)"),
    )


def files() -> dict[str, str]:
    members: list[str] = []
    for row in OPERATIONS:
        name = row.csharp or pascal(row.name)
        if row.first_kind != TENSOR:
            members.append(_static(row, name))
        else:
            members += _binary(row, name) if isinstance(row, Binary) else _plain(row, name)
    head = f"// {NOTICE}\n#nullable enable\nnamespace LibGpu;\n\npublic sealed unsafe partial class Tensor\n{{\n"
    return {"bindings/csharp/LibGpu/Generated/Tensor.Operations.g.cs": head + "\n".join(members) + "}\n"}
