"""The tables from which the Python package makes its ctypes calls."""

import json

from generator.api import NOTICE, Api, Value

NUMBERS = {
    "char": "char",
    "int8_t": "i8",
    "uint8_t": "u8",
    "int32_t": "i32",
    "int64_t": "i64",
    "uint64_t": "u64",
    "float": "f32",
    "double": "f64",
}

TYPES_DOC = """The types of the C headers, less their "gpu_".

Besides those below there are numbers such as "i64" and "f32", "text" and "path" for strings, "address" for any other
pointer, "callback", and "char32" for characters within a struct. "[]" makes an array, and "?" allows None.
"""
FUNCTIONS_DOC = """The parameters of every C function but the destructors, which follow from `types.HANDLES`.

Each is "type name", with the types that `types` describes. One marked "out" is returned to the caller, and a struct
that is so marked is followed in C by its size. A function that is not in RETURNS returns a status.
"""


def short(name: str) -> str:
    return name.removeprefix("gpu_")


def kind_of(api: Api, value: Value) -> str:
    pointers = value.pointers - (value.out and value.base not in api.structs)
    if value.length:
        return f"char{value.length}"
    if value.base in api.callbacks:
        return "callback"
    if value.base == "char" and value.const:
        kind, pointers = "path" if value.is_path else "text", pointers - 1
    elif value.base in api.handles or value.base in api.structs:
        kind, pointers = short(value.base), pointers - 1
    elif value.base in api.enums or value.base in NUMBERS:
        kind = NUMBERS.get(value.base, short(value.base))
    else:
        kind, pointers = "address", pointers - 1
    return "out " * value.out + kind + "[]" * pointers + "?" * value.optional


def _row(api: Api, values: list[Value]) -> str:
    return ", ".join(f"{kind_of(api, value)} {value.name}" for value in values if value.name != "struct_size")


def _module(doc: str, **tables: str) -> str:
    return f'# {NOTICE}\n"""{doc}"""\n' + "".join(f"\n{name} = {{\n{rows}}}\n" for name, rows in tables.items())


def _rows(table: dict[str, object]) -> str:
    return "".join(f'    "{name}": {json.dumps(value)},\n' for name, value in table.items())


def files(api: Api) -> dict[str, str]:
    functions = [function for function in api.functions.values() if not api.is_destructor(function)]
    return {
        "bindings/python/libgpu/_native/types.py": _module(
            TYPES_DOC,
            HANDLES="".join(f'    "{short(name)}",\n' for name in api.handles),
            ENUMS=_rows({short(name): enum.members() for name, enum in api.enums.items()}),
            STRUCTS=_rows({short(name): _row(api, struct.fields) for name, struct in api.structs.items()}),
        ),
        "bindings/python/libgpu/_native/functions.py": _module(
            FUNCTIONS_DOC,
            RETURNS=_rows({f.name: kind_of(api, f.result) for f in functions if f.result.base != "gpu_status"}),
            PARAMETERS=_rows({function.name: _row(api, function.parameters) for function in functions}),
        ),
    }
