"""The enumerations of C++ and C#, and the lists of their words for Python and the command line."""

import json

from generator import csharp
from generator.api import NOTICE, Api, Enum
from generator.text import code, fill, format_python

CPP_HEAD = f"// {NOTICE}\n// clang-format off\n#pragma once\n\n"
# By default gpu_ising_kind is gpu::ising::Kind. None means that the wrappers have no such type.
CPP_NAMES = {
    "gpu_array_header": None,
    "gpu_backend": None,
    "gpu_gemm_type": None,
    "gpu_ising_metric": "gpu::ising::Metric",
    "gpu_memory_kind": "gpu::Memory",
    "gpu_mlp_header": None,
    "gpu_optimizer_algorithm": "gpu::OptimizerAlgorithm",
    "gpu_precision": "gpu::Precision",
    "gpu_status": "gpu::Status",
    "gpu_tensor_approximation": "gpu::Approximation",
    "gpu_tensor_interpolation": "gpu::Interpolation",
    "gpu_tensor_padding": "gpu::Padding",
    "gpu_tensor_reduction": "gpu::Reduction",
    "gpu_tensor_type": "gpu::Type",
    "gpu_transpose": None,
}
CSHARP_WORDS = {
    "cancelled": "Canceled",
    "io": "IO",
    "maxcut": "MaxCut",
    "multioutput": "MultiOutput",
    "multistream": "MultiStream",
    "sharedmem": "SharedMem",
}
CSHARP_INTERNAL = ("gpu_gemm_type", "gpu_status")


def cpp_name(enum: Enum) -> str | None:
    return CPP_NAMES.get(enum.name, f"gpu::{enum.header}::{csharp.pascal(enum.name.replace(enum.header + '_', '', 1))}")


def cpp_member(word: str) -> str:
    return {"auto": "automatic", "bool": "boolean"}.get(word, word.removeprefix("error_"))


def csharp_member(word: str) -> str:
    return "".join(CSHARP_WORDS.get(part, part.title()) for part in word.removeprefix("error_").split("_"))


def _cpp(enum: Enum, qualified: str) -> str:
    namespace, _, name = qualified.rpartition("::")
    members = "".join(
        fill(comment, "  /// ") + f"  {cpp_member(word)} = {constant},\n"
        for word, constant, comment in zip(enum.members(), enum.constants, enum.comments, strict=True)
        if constant != "GPU_OK"  # gpu::Status describes an exception.
    )
    declaration = f"{fill(enum.comment, '/// ')}enum class {name} : std::uint8_t {{\n{members}}};\n"
    return f"\nnamespace {namespace} {{\n{declaration}}}  // namespace {namespace}\n"


def _csharp(enum: Enum) -> str:
    members = "\n".join(
        f"{csharp.summary(comment, 4)}    {csharp_member(word)} = {number},\n"
        for (word, number), comment in zip(enum.members().items(), enum.comments, strict=True)
    )
    access = "internal" if enum.name in CSHARP_INTERNAL else "public"
    return f"\n{csharp.summary(enum.comment)}{access} enum {csharp.enum_name(enum.name)}\n{{\n{members}}}\n"


def _words(enum: Enum) -> str:
    return json.dumps(list(enum.members()))[1:-1]


def _cli(enum: Enum, qualified: str) -> str:
    words = _words(enum).replace('"cancelled"', '"interrupted"')  # Only a signal cancels a command.
    return code(f"inline Words words_of({qualified}) {{ return {{{words}}}; }}")


def files(api: Api) -> dict[str, str]:
    enums = list(api.enums.values())
    for enum in enums:
        if not all([enum.comment, *enum.comments]):
            raise SystemExit(f"{enum.name} and each of its constants need a /** comment */")
    in_cpp = [(enum, name) for enum in enums if (name := cpp_name(enum))]
    # A word's index is its value, so the command line has no list for an enumeration with other values.
    listed = [enum for enum in enums if list(enum.constants.values()) == list(range(len(enum.constants)))]
    return {
        "include/gpu/enums.g.hpp": f'{CPP_HEAD}#include <cstdint>\n\n#include "gpu/gpu.h"\n'
        + "".join(_cpp(*each) for each in in_cpp),
        "cli/words.g.hpp": f'{CPP_HEAD}#include "command.hpp"\n#include "gpu/enums.g.hpp"\n\nnamespace gpucli {{\n\n'
        + "".join(_cli(enum, name) for enum in listed if (name := cpp_name(enum)))
        + "\n}  // namespace gpucli\n",
        "bindings/csharp/LibGpu/Generated/Enums.g.cs": f"// {NOTICE}\nnamespace LibGpu;\n"
        + "".join(map(_csharp, enums)),
        "bindings/python/libgpu/_generated_enums.py": format_python(
            f'# {NOTICE}\n"""The words of each enumeration, as a type."""\n\nfrom typing import Literal\n\n'
            + "".join(f"{csharp.pascal(name)} = Literal[{_words(enum)}]\n" for name, enum in api.enums.items())
        ),
    }
