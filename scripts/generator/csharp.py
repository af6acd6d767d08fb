"""The P/Invoke declarations, structs and SafeHandle classes of the C# binding, in one file for each header."""

from xml.sax.saxutils import escape

from generator.api import NOTICE, Api, Function, Struct, Value
from generator.text import fill

NUMBERS = {
    "void": "void",
    "char": "byte",
    "int8_t": "sbyte",
    "uint8_t": "byte",
    "int32_t": "int",
    "int64_t": "long",
    "uint64_t": "ulong",
    "float": "float",
    "double": "double",
}
# The enumerations whose C# names are not their C names in Pascal case.
ENUM_NAMES = {
    "gpu_backend": "GpuBackend",
    "gpu_cipher_mode": "CipherMatchMode",
    "gpu_layout": "MatrixLayout",
    "gpu_memory_kind": "GpuMemoryKind",
    "gpu_precision": "GpuPrecision",
    "gpu_transpose": "MatrixTranspose",
}
# These handles do more than destroy themselves.
HAND_WRITTEN_HANDLES = ("gpu_context", "gpu_tensor")
# A void* parameter with one of these names is an opaque value, and not memory to read or write.
OPAQUE_PARAMETERS = ("stream", "user_data")
KEYWORDS = ("base", "checked", "default", "fixed", "in", "object", "out", "params", "ref", "string")


def pascal(name: str) -> str:
    return name.removeprefix("gpu_").title().replace("_", "")


def enum_name(name: str) -> str:
    return ENUM_NAMES.get(name, pascal(name))


def summary(text: str, indent: int = 0) -> str:
    return fill(f"<summary>{escape(text)}</summary>", " " * indent + "/// ")


def identifier(name: str) -> str:
    return "@" * (name in KEYWORDS) + name


def _blittable(api: Api, value: Value) -> str:
    """The type as a struct or a callback holds it, with no marshalling."""
    if value.base in api.callbacks:
        callback = api.callbacks[value.base]
        types = [_blittable(api, each) for each in [*callback.parameters, callback.result]]
        return f"delegate* unmanaged<{', '.join(types)}>"
    if value.base in api.enums:
        return enum_name(value.base) + "*" * value.pointers
    if value.base in api.structs or (value.base in NUMBERS and not (value.base == "void" and value.pointers)):
        return NUMBERS.get(value.base, value.base) + "*" * value.pointers
    return "nint" + "*" * (value.pointers - 1)


def _parameter(api: Api, value: Value) -> str:
    """The type as the P/Invoke source generator marshals it."""
    blittable = _blittable(api, value)
    if value.base in api.handles and (value.out or value.pointers == 1):
        return "out " * value.out + pascal(value.base) + "Handle"
    if value.out:
        return "out " + blittable[:-1]
    if value.pointers != 1 or value.any_memory:
        return "void*" if value.base == "void" else blittable
    if value.base in api.structs:
        return "in " + value.base
    if value.base == "char" and value.const:
        return "string" + "?" * value.optional
    if value.base == "void":
        return "nint" if value.name in OPAQUE_PARAMETERS else "void*"
    return f"{'ReadOnly' * value.const}Span<{blittable[:-1]}>" if blittable.endswith("*") else blittable


def _import(api: Api, function: Function) -> str:
    # A SafeHandle cannot be marshalled while it is being released.
    spell = _blittable if api.is_destructor(function) else _parameter
    parameters = ", ".join(f"{spell(api, each)} {identifier(each.name)}" for each in function.parameters)
    return (
        "    [LibraryImport(Library, StringMarshalling = StringMarshalling.Utf8)]\n"
        f"    public static partial {_blittable(api, function.result)} {function.name}({parameters});\n"
    )


def _struct(api: Api, struct: Struct) -> str:
    fields = "".join(
        f"    public fixed {_blittable(api, each)} {each.name}[{each.length}];\n"
        if each.length
        else f"    public {_blittable(api, each)} {identifier(each.name)};\n"
        for each in struct.fields
    )
    return f"[StructLayout(LayoutKind.Sequential)]\ninternal unsafe struct {struct.name}\n{{\n{fields}}}\n"


def _handle(name: str) -> str:
    return (
        f"internal sealed class {pascal(name)}Handle : Handle\n"
        f"{{\n    protected override void Destroy() => {name}_destroy(handle);\n}}\n"
    )


def _file(api: Api, header: str) -> str:
    imports = "\n".join(_import(api, function) for function in api.functions.values() if function.header == header)
    return "\n".join(
        [
            f"// {NOTICE}\n#nullable enable\nnamespace LibGpu.Interop;\n",
            f"internal static unsafe partial class Native\n{{\n{imports}}}\n",
            *(_struct(api, struct) for struct in api.structs.values() if struct.header == header),
            *(
                _handle(name)
                for name, home in api.handles.items()
                if home == header and name not in HAND_WRITTEN_HANDLES
            ),
        ]
    )


def files(api: Api) -> dict[str, str]:
    headers = sorted({function.header for function in api.functions.values()})
    return {f"bindings/csharp/LibGpu/Generated/{pascal(header)}.g.cs": _file(api, header) for header in headers}
