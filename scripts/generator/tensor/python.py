"""The methods of the Python class Tensor, and the functions beside it."""

from collections.abc import Iterator
from pathlib import Path

from generator.regions import fill_regions
from generator.tensor.operations import OPERATIONS
from generator.tensor.rows import BOOLEAN, CONTEXT, NOTICE, PAIR, SEED, Binary, Operation, defaults_last, literal
from generator.text import fill, format_python

PACKAGE = "bindings/python/libgpu/tensor"
METHODS_HEAD = f'''# {NOTICE}
"""The operators and methods of Tensor that follow from the table of operations."""

import math
from typing import TYPE_CHECKING

from libgpu._arrays import Shape, counted
from libgpu._native.calls import native
from libgpu.tensor._base import type_name
from libgpu.tensor._operands import TensorOperands, reduced_axes

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from libgpu.tensor._tensor import Tensor

class TensorOperations(TensorOperands):
'''
FUNCTIONS_HEAD = f'''# {NOTICE}
"""The functions that follow from the table of operations."""

from collections.abc import Iterable

from libgpu import _generated_enums as enums
from libgpu._arrays import Shape, counted
from libgpu._context import Context, resolve
from libgpu._native.calls import native
from libgpu.tensor._functions import Pair, apply_into, checked, labels_for, leaf, listed, pair, seed_or_random
from libgpu.tensor._tensor import Tensor

'''


def _define(name: str, parameters: list[str], doc: str, *statements: str, returns: str = '"Tensor"') -> str:
    margin = " " * (8 if parameters[0] == "self" else 4)
    docstring = fill(f'"""{doc}"""', margin) if doc else ""
    body = "".join(f"{margin}{each}\n" for each in statements)
    return f"{margin[4:]}def {name}({', '.join(parameters)}) -> {returns}:\n{docstring}{body}\n"


def _lists(row: Operation) -> tuple[list[str], list[str]]:
    """The parameter list, and the arguments for C. A method's arguments lack its own tensor."""
    first = row.parameters[0].python or row.parameters[0].name
    owner = f'checked({first}, "{first}")' if row.python_function else "self"
    positional, keywords, placement, passed = ["self"] * (not row.python_function), [], [], []
    for each in row.parameters[not row.python_function :]:
        name, default = each.python or each.name, each.default
        declaration, argument = (template.format(name, owner) for template in each.kind.python)
        if isinstance(default, str):
            declaration += " | None = None"
            argument = argument.replace(f"({name},", f"({default} if {name} is None else {name},")
        elif each.nullable:
            declaration += " | None = None"
            argument = f"{literal(default, 'math.inf')} if {name} is None else {name}"
        elif default is not None:
            declaration += f" = {literal(default, 'math.inf')}"
        if each.kind == CONTEXT:
            placement.append(declaration)
        elif (
            each.extended or each.keyword or each.kind in (BOOLEAN, SEED) or (each.kind == PAIR and default is not None)
        ):
            keywords.append(declaration)
        else:
            positional.append(declaration)
        passed.append(argument)
    keywords += placement
    return [*defaults_last(positional), *["*"] * bool(keywords), *keywords], passed


def _plain(row: Operation) -> str:
    declared, passed = _lists(row)
    name, doc, function, arguments = row.python or row.name, row.full_doc, f"native.{row.c_name}", ", ".join(passed)
    if any(each.kind == SEED for each in row.parameters):
        doc += " Without a seed, one is drawn at random."
    if row.in_place:
        return _define(name, declared, doc, f"{function}(self, {arguments})", returns="None")
    if row.first_kind == CONTEXT:
        result = f"leaf({function}({arguments}), requires_grad)"
        return _define(name, declared, doc, "home = resolve(device, context)", f"return {result}")
    if row.python_function:
        return _define(name, declared, doc, f"return Tensor._adopt({function}({arguments}))")
    return _define(name, declared, doc, f"return self._apply({', '.join([function, *passed])})")


def _with_operand(row: Binary, tensor: str, other: str, reflected: bool) -> str:
    """Applies the operation to a tensor and any other operand, which comes first if it is `reflected`."""
    helper = "_reflect" if reflected and not row.commutative else "_combine"
    with_number = "" if reflected and not row.all_forms else f", native.{row.c_name_with_number(reflected)}"
    return f"return {tensor}.{helper}({other}, native.{row.c_name}{with_number})"


def _binary_methods(row: Binary) -> Iterator[str]:
    operator, parameters = row.python_operator, ["self", "other: object"]
    name = row.python or row.name
    yield _define(
        f"__{operator}__" if operator else name, parameters, row.full_doc, _with_operand(row, "self", "other", False)
    )
    if operator:
        yield _define(f"__r{operator}__", parameters, "", _with_operand(row, "self", "other", True))
    if row.all_forms:
        doc, body = (
            f"{row.doc} It replaces this tensor's values.",
            f"return self._update(other, native.{row.c_name}_in_place)",
        )
        yield _define(f"__i{operator}__" if operator else f"{name}_", parameters, doc, body)


def _binary_function(row: Binary) -> str:
    return _define(
        row.python or row.name,
        ["a: object", "b: object", "*", "out: Tensor | None = None"],
        f"{row.full_doc} `out` may overlap the operands in any way.",
        f"if out is not None: return apply_into(native.{row.c_name}_into, a, b, out)",
        f"if isinstance(a, Tensor): {_with_operand(row, 'a', 'b', False)}",
        _with_operand(row, 'checked(b, "a or b")', "a", True),
    )


def files(root: Path) -> dict[str, str]:
    methods: list[str] = []
    functions: dict[str, str] = {}
    for row in OPERATIONS:
        if "python" in row.skip:
            continue
        if isinstance(row, Binary):
            methods += _binary_methods(row)
            if row.all_forms:
                functions[row.python or row.name] = _binary_function(row)
        elif row.python_function:
            functions[row.python or row.name] = _plain(row)
        else:
            methods.append(_plain(row))
    names = sorted(functions)
    regions = {
        "tensor imports": "".join(f"    {name},\n" for name in names),
        "tensor exports": "".join(f'    "{name}",\n' for name in names),
    }
    # This module has Tensor itself, so its annotations need no quotes.
    definitions = "".join(functions.values()).replace('"Tensor"', "Tensor").replace('"Tensor | None"', "Tensor | None")
    return {
        f"{PACKAGE}/_generated_methods.py": format_python(METHODS_HEAD + "".join(methods)),
        f"{PACKAGE}/_generated_functions.py": format_python(FUNCTIONS_HEAD + definitions),
        f"{PACKAGE}/__init__.py": fill_regions(root / PACKAGE / "__init__.py", regions),
    }
