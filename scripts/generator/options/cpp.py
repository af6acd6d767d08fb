"""The options structs of the C++ wrappers, and the command line's flags, which set their members."""

import json

from generator.enums import CPP_HEAD, cpp_member, cpp_name
from generator.options.records import Group, Option, Range, by_header
from generator.text import fill

TYPES = {"int32_t": "int", "int64_t": "Index", "uint64_t": "std::uint64_t", "text": "std::string", "path": "Path"}
# What the members that are converted by hand need.
PREAMBLES = {
    "core": '#include "gpu/common.hpp"\n',
    "gemm": '#include "gpu/core.hpp"\n',
    "tensor": '#include "gpu/core.hpp"\n',
    "ising": '#include "gpu/core.hpp"\n',
    "mlp": '#include "gpu/gemm.hpp"\n\nnamespace gpu::mlp {\nclass Data;\nclass Model;\n}  // namespace gpu::mlp\n',
    "cipher": '#include "gpu/cipher_key.hpp"\n',
}


def _member(group: Group, option: Option) -> str:
    name = option.name_in("cpp")
    type_name = cpp_name(option.enum) if option.enum else TYPES.get(option.kind, option.kind)
    if option.is_text and option.may_be_unset:
        declaration = f"{type_name} {name}{{}}"
    elif group.layout.resumable or option.differs.optional or (option.may_be_unset and option.default != "0"):
        declaration = f"std::optional<{type_name}> {name}{{}}"
    else:
        default = f"{type_name}::{cpp_member(option.default_word)}" if option.enum else option.default
        declaration = f"{type_name} {name} = {default}"
    return f"{fill(option.documentation(), '  /// ')}  {declaration};\n"


def _by_hand(member: str) -> str:
    declaration, _, comment = member.partition(" // ")
    return fill(comment, "  /// ") * bool(comment) + f"  {declaration};\n"


def _struct(group: Group) -> str:
    options = {option.name: option for _, option in group.named("cpp")}
    order = dict.fromkeys([*group.layout.cpp.split("; "), *options])
    members = "".join(_member(group, options[each]) if each in options else _by_hand(each) for each in order)
    resumed = " With `resume`, an option that is left empty keeps that model's value." * group.layout.resumable
    name = group.cpp_name.rpartition("::")[2]
    return f"{fill(group.struct.comment + resumed, '/// ')}struct {name} {{\n{members}}};\n\n"


def _assignment(name: str, option: Option) -> str:
    if option.is_text and not option.may_be_unset:
        return f"  to.{option.name} = text(from.{name});\n"
    return f"  set_option(to.{option.name}, from.{name});\n"


def _conversion(group: Group) -> str:
    struct = group.struct.name
    lines = "".join(_assignment(*each) for each in group.named("cpp"))
    network = " ||\n         ".join(f"options.{name}" for name in group.of_a_network("cpp"))
    return (
        "/// Sets the plain options of `to`, which then points into the strings of `from`.\n"
        f"inline {struct} plain_options(const {group.cpp_name}& from,\n"
        f"    {struct} to = filled<{struct}>({struct}_init)) {{\n{lines}  return to;\n}}\n\n"
    ) + (
        "/// Whether a plain option is set that describes a single network.\n"
        f"inline bool sets_a_network(const {group.cpp_name}& options) {{\n  return {network};\n}}\n\n"
    ) * bool(network)


def _flag(name: str, option: Option) -> str:
    target, text = f'"{name}", options.{option.name_in("cpp")}', option.help.removesuffix(".")
    if option.kind == "bool":
        on = option.default == "false"
        text = text if on else f"Do not {text[0].lower()}{text[1:]}"
        return f"      switch_flag({target}, {json.dumps(on)}, {json.dumps(text)}),\n"
    notes, bounds = f"default: {option.meaning or option.default_word}", ""
    if limits := Range.parse(option.differs.flag_range) if option.differs.flag_range else option.range:
        words = limits.words(whole=True)  # The parser takes only finite numbers anyway.
        notes = f"{words}; {notes}" if words else notes
        bounds = f',\n           {{[](double x) {{ return {limits.condition()}; }}, "{words}"}}'
    return f"      flag({target},\n           {json.dumps(f'{text} ({notes})')}{bounds}),\n"


def _flags(group: Group) -> str:
    # Every command has --seed already.
    rows = "".join(_flag(name, option) for name, option in group.named("flag") if name != "--seed")
    return f"inline std::vector<Option> flags_of({group.cpp_name}& options) {{\n  return {{\n{rows}  }};\n}}\n\n"


def files(groups: list[Group]) -> dict[str, str]:
    flagged = [group for group in groups if group.layout.has_flags]
    made = {
        "cli/options.g.hpp": f'{CPP_HEAD}#include <cmath>\n\n#include "flags.hpp"\n'
        + "".join(f'#include "gpu/{header}_options.g.hpp"\n' for header in by_header(flagged))
        + f"\nnamespace gpucli {{\n\n{''.join(map(_flags, flagged))}}}  // namespace gpucli\n"
    }
    for header, own in by_header(groups).items():
        namespace = own[0].cpp_name.rpartition("::")[0]
        made[f"include/gpu/{header}_options.g.hpp"] = (
            f"{CPP_HEAD}{PREAMBLES[header]}\n"
            f"namespace {namespace} {{\n\n{''.join(map(_struct, own))}}}  // namespace {namespace}\n\n"
            f"namespace gpu::detail {{\n\n{''.join(map(_conversion, own))}}}  // namespace gpu::detail\n"
        )
    return made
