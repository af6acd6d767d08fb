"""Holds the package's declarations to the C headers."""

import ast
import ctypes
import os
import re
import subprocess
import typing
from pathlib import Path

import pytest
from libgpu._native.calls import native
from libgpu._native.functions import PARAMETERS, RETURNS
from libgpu._native.types import ENUMS, HANDLES, STRUCTS
from libgpu._native.values import NUMBERS, layout_of, parse
from support import CHECKOUT

import libgpu

INCLUDE = Path(os.environ.get("GPU_INCLUDE_DIR", CHECKOUT / "include"))
HEADERS = re.sub(
    r"/\*.*?\*/", "", "".join(path.read_text() for path in INCLUDE.glob("gpu/*.h") if path.stem != "mpi"), flags=re.S
)
FUNCTIONS = {
    name: (result, rest) for result, name, rest in re.findall(r"GPU_API ([\w *]+) (gpu_\w+)\(([^)]*)", HEADERS)
}
DESTRUCTORS = {f"gpu_{handle}_destroy" for handle in HANDLES}
C_NAMES = {"text": "char*", "path": "char*", "address": "void*", "char": "char", "f32": "float", "f64": "double"}


def c_type(kind):
    """Spelt as `plain` spells a header's."""
    if kind.startswith("out "):
        return c_type(kind[4:]) + ("" if kind[4:] in STRUCTS else "*")
    if kind.endswith(("[]", "?")):
        return c_type(kind[:-1]) if kind.endswith("?") else c_type(kind[:-2]) + "*"
    if kind in NUMBERS or kind in C_NAMES:
        return C_NAMES.get(kind, f"{'u' * (kind[0] == 'u')}int{kind[1:]}_t")
    if kind == "callback" or kind.startswith("char"):
        return kind
    return f"gpu_{kind}" + ("" if kind in ENUMS else "*")


def plain(spelling):
    spelling = re.sub(r"\bconst\b|\s", "", spelling.replace("struct DLManagedTensor", "void"))
    return "callback" if spelling.endswith("_callback") else spelling


def declared(items):
    found = [re.fullmatch(r"(.*?)(\w+)(?:\[(\d+)\])?", item.strip(), re.S) for item in items if item.strip()]
    return [(plain(item[1]) + (item[3] or ""), item[2]) for item in found if item[0] != "void"]


def test_every_function_is_declared():
    assert len(FUNCTIONS) == len(re.findall(r"^GPU_API", HEADERS, re.M)) > 200
    assert set(FUNCTIONS) == set(PARAMETERS) | DESTRUCTORS


def test_every_function_is_used_by_the_public_layer():
    used = set()
    for path in Path(libgpu.__file__).parent.rglob("*.py"):
        used |= {node.attr for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Attribute)}
    assert set(PARAMETERS) - used == set()
    # A handle's destructor comes with any function that makes one.
    made = {kind[4:] for row in PARAMETERS.values() for kind, _ in parse(row) if kind.startswith("out ")}
    assert HANDLES - made == set()


def test_prototypes_match():
    for name, row in PARAMETERS.items():
        ours = []
        for kind, parameter in parse(row):
            ours.append((c_type(kind), parameter))
            if kind.startswith("out ") and kind[4:] in STRUCTS:
                ours.append(("int64_t", "struct_size"))
        result, parameters = FUNCTIONS[name]
        assert (c_type(RETURNS.get(name, "status")), ours) == (plain(result), declared(parameters.split(","))), name
        assert len(getattr(native, name).raw.argtypes) == len(ours), name
    for name in DESTRUCTORS:
        result, parameters = FUNCTIONS[name]
        assert (result, [kind for kind, _ in declared([parameters])]) == ("void", [name[: -len("_destroy")] + "*"])


def test_callbacks_have_the_forms_that_the_package_makes():
    forms = re.findall(r"typedef int32_t \(\*\w+_callback\)\((.*?), void\* user_data\);", HEADERS)
    assert len(forms) == len(re.findall(r"\(\*", HEADERS))
    assert sorted(" ".join(kind for kind, _ in declared(form.split(","))) for form in forms) == [
        "float* int64_t",
        "gpu_mlp_epoch*",
        "gpu_progress*",
        "void* int64_t int32_t",
        "void* void* int64_t",
    ]


def test_struct_fields_match():
    bodies = dict(re.findall(r"typedef struct gpu_(\w+) \{(.*?)\}", HEADERS, re.S))
    assert set(bodies) == set(STRUCTS)
    for name, body in bodies.items():
        assert [(c_type(kind), field) for field, kind in layout_of(name)[1].items()] == declared(body.split(";")), name


def test_layouts_and_constants_match_the_compilers(tmp_path):
    ours = {}
    for name in STRUCTS:
        layout, fields = layout_of(name)
        ours[f"sizeof(gpu_{name})"] = ctypes.sizeof(layout)
        for field in fields:
            ours[f"offsetof(gpu_{name}, {field})"] = getattr(layout, field).offset
            ours[f"sizeof(((gpu_{name}*)0)->{field})"] = getattr(layout, field).size
    constants = {}
    for name, members in ENUMS.items():
        ours[f"sizeof(gpu_{name})"] = 4
        prefix = {"status": "gpu", "memory_kind": "gpu_memory"}.get(name, f"gpu_{name}")
        constants |= {f"{prefix}_{member}".upper(): number for member, number in members.items()}
    assert set(constants) == set(re.findall(r"GPU_\w+", " ".join(re.findall(r"enum \{(.*?)\}", HEADERS, re.S))))
    ours |= constants

    lines = "".join(f'  printf("%ld\\n", (long){expression});\n' for expression in ours)
    source = tmp_path / "measure.c"
    source.write_text(f"#include <gpu/gpu.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {{\n{lines}}}\n")
    subprocess.run(["cc", f"-I{INCLUDE}", source, "-o", tmp_path / "measure"], check=True)
    measured = map(int, subprocess.check_output(tmp_path / "measure").split())
    assert dict(zip(ours, measured, strict=True)) == ours


@pytest.mark.parametrize(
    ("enum", "literal"),
    [
        ("ising_algorithm", typing.get_args(libgpu.ising.Dynamics.__annotations__["algorithm"])[0]),
        ("ising_ending", libgpu.ising.Result.__annotations__["ending"]),
        ("cipher_ending", libgpu.cipher.Result.__annotations__["ending"]),
        ("cipher_mode", libgpu.cipher.match.__annotations__["mode"]),
        ("mlp_optimizer", typing.get_args(libgpu.mlp.train.__annotations__["optimizer"])[0]),
    ],
)
def test_type_hints_offer_every_choice(enum, literal):
    assert set(typing.get_args(literal)) == set(ENUMS[enum])
