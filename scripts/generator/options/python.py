"""Python's keywords: a TypedDict for type checkers, and a table from which libgpu._options converts and documents."""

import json
import textwrap

from generator.api import NOTICE
from generator.csharp import pascal
from generator.options.records import Group, Option
from generator.text import fill, format_python

TYPES = {"double": "float", "bool": "bool", "text": "str", "path": "Path"}
HEAD = f'''# {NOTICE}
"""The keywords of each options struct. KEYWORDS gives each one's C field, default and help."""

from typing import TypedDict

from libgpu import _generated_enums as enums
from libgpu._arrays import Path
'''


def _annotation(name: str, option: Option) -> str:
    type_name = f"enums.{pascal(option.enum.name)}" if option.enum else TYPES.get(option.kind, "int")
    return f"    {name}: {type_name} | None\n" + fill(f'"""{option.documentation()}"""', "    ")


def _row(group: Group, name: str, option: Option) -> str:
    default = (
        repr(option.default_word)
        if option.enum
        else option.default.title()
        if option.kind == "bool"
        else option.default
    )
    if group.layout.resumable or option.may_be_unset:
        default = "None"
    text = " ".join(map(json.dumps, textwrap.wrap(option.documentation(), 100, drop_whitespace=False)))
    return f'"{name}": ("{option.name}", {default}, {text}),\n'


def files(groups: list[Group]) -> dict[str, str]:
    classes = table = ""
    for group in groups:
        for title, left_out in group.layout.python.items():
            named = [(name, option) for name, option in group.named("python") if option.name not in left_out.split()]
            doc = fill(f'"""{group.struct.comment} A keyword that is None is the same as one left out."""', "    ")
            classes += (
                f"\nclass {title}(TypedDict, total=False):\n{doc}\n{''.join(_annotation(*each) for each in named)}"
            )
            table += f"{title}: {{\n{''.join(_row(group, *each) for each in named)}}},\n"
    source = f"{HEAD}{classes}\nKEYWORDS: dict[type, dict[str, tuple[str, object, str]]] = {{\n{table}}}\n"
    network = ["hidden", *(name for group in groups for name in group.of_a_network("python"))]
    source += (
        f"\n# The keywords of `mlp.train` that describe a single network.\nNETWORK_KEYWORDS = frozenset({network})\n"
    )
    return {"bindings/python/libgpu/_generated_options.py": format_python(source)}
