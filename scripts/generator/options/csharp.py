"""The options records of C#. They are partial, so arrays, handles and callbacks are added by hand."""

from generator.api import NOTICE
from generator.csharp import enum_name, identifier, summary
from generator.enums import csharp_member
from generator.options.records import Group, Option, number

# A count is an int, as is usual in .NET, unless its range needs more.
TYPES = {"int32_t": "int", "int64_t": "int", "uint64_t": "ulong", "text": "string", "path": "string"}


def _type(option: Option) -> str:
    if option.name == "time_limit":
        return "TimeSpan"
    if option.kind == "int64_t" and option.range and 2**31 <= number(option.range.high) < float("inf"):
        return "long"
    return (
        enum_name(option.enum.name)
        if option.enum
        else option.differs.csharp_type or TYPES.get(option.kind, option.kind)
    )


def _is_nullable(group: Group, option: Option) -> bool:
    return group.layout.resumable or option.may_be_unset or option.differs.optional


def _property(group: Group, name: str, option: Option) -> str:
    default = f"{_type(option)}.{csharp_member(option.default_word)}" if option.enum else option.default
    mark, initializer = ("?", "") if _is_nullable(group, option) else ("", f" = {default};")
    return (
        f"{summary(option.documentation(), 4)}    public {_type(option)}{mark} {name} {{ get; init; }}{initializer}\n\n"
    )


def _to_native(group: Group, name: str, option: Option) -> str:
    field = f"native.{identifier(option.name)}"
    value = name + f" ?? {field}" * _is_nullable(group, option)
    if option.is_text:
        value = f"arena.Text({name})"
    elif _type(option) == "TimeSpan":
        value = f"Require.Seconds({name})"
    elif option.kind == "bool":
        value = f"({value} != 0) ? 1 : 0" if _is_nullable(group, option) else f"{name} ? 1 : 0"
    return f"        {field} = {value};\n"


def _from_native(name: str, option: Option) -> str:
    field = f"native.{identifier(option.name)}"
    value = {"bool": f"{field} != 0", "int": f"checked((int){field})", "TimeSpan": f"Copy.Time({field})"}.get(
        _type(option), field
    )
    if option.may_be_unset:
        unset = f"double.IsNaN({field})" if option.default == "NaN" else f"{field} == {option.default}"
        value = f"{unset} ? null : {value}"
    return f"        {name} = {value},\n"


def _record(group: Group) -> str:
    struct, record, named = group.struct.name, group.csharp_name, group.named("csharp")
    resumed = " Null stands for the default, or for the resumed model's setting." * group.layout.resumable
    reads = "".join(_from_native(name, option) for name, option in named if not option.is_text)
    network = "".join(f"        {name} = null,\n" for name in group.of_a_network("csharp"))
    return (
        f"\n{summary(group.struct.comment + resumed)}public sealed unsafe partial record {record}\n{{\n"
        + "".join(_property(group, *each) for each in named)
        + f"    private static {record} FromPlainOptions(in {struct} native) => new()\n    {{\n{reads}    }};\n\n"
        * group.layout.resumable
        + f"    private {record} WithoutPlainNetwork() => this with\n    {{\n{network}    }};\n\n" * bool(network)
        + f"    internal {struct} PlainOptions(Arena arena)\n    {{\n"
        f"        {struct}_init(out var native, sizeof({struct})).Check();\n"
        "        return PlainOptions(arena, native);\n    }\n\n"
        f"    private {struct} PlainOptions(Arena arena, {struct} native)\n    {{\n"
        + "".join(_to_native(group, *each) for each in named)
        + "        return native;\n    }\n}\n"
    )


def files(groups: list[Group]) -> dict[str, str]:
    head = f"// {NOTICE}\n#nullable enable\nnamespace LibGpu;\n"
    return {"bindings/csharp/LibGpu/Generated/Options.g.cs": head + "".join(map(_record, groups))}
