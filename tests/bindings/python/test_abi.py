"""Checks the generated declarations against the C compiler, and the public layer against them."""

import ast
import ctypes
import os
import subprocess
from pathlib import Path

from libgpu._native.calls import native
from libgpu._native.functions import PARAMETERS
from libgpu._native.types import ENUMS, HANDLES, STRUCTS
from libgpu._native.values import layout_of, parse
from support import CHECKOUT

import libgpu

INCLUDE = Path(os.environ.get("GPU_INCLUDE_DIR", CHECKOUT / "include"))


def test_every_function_is_exported():
    assert len(PARAMETERS) > 150
    assert all(getattr(native, name).raw for name in PARAMETERS)


def test_every_function_is_used_by_the_public_layer():
    used = set()
    for path in Path(libgpu.__file__).parent.rglob("*.py"):
        used |= {node.attr for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Attribute)}
    assert set(PARAMETERS) - used == set()
    # A handle's destructor comes with any function that makes one.
    made = {kind[4:] for row in PARAMETERS.values() for kind, _ in parse(row) if kind.startswith("out ")}
    assert HANDLES - made == set()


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
    ours |= constants

    lines = "".join(f'  printf("%ld\\n", (long){expression});\n' for expression in ours)
    source = tmp_path / "measure.c"
    source.write_text(f"#include <gpu/gpu.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {{\n{lines}}}\n")
    subprocess.run(["cc", f"-I{INCLUDE}", source, "-o", tmp_path / "measure"], check=True)
    measured = map(int, subprocess.check_output(tmp_path / "measure").split())
    assert dict(zip(ours, measured, strict=True)) == ours
