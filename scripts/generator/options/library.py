"""The library's side: each engine's defaults and range checks, and the copying of C structs into its settings."""

from generator.enums import CPP_HEAD
from generator.options.records import NUMBERS, Group, Option, by_header


def literal(option: Option) -> str:
    return {"NaN": "NAN", "NULL": "nullptr"}.get(option.default, option.default)


def _if_member(option: Option, owner: str, statement: str) -> str:
    return f"  if constexpr (requires {{ {owner}.{option.name_in('engine')}; }})\n    {statement};\n"


def _network(group: Group) -> str:
    visits = "".join(
        _if_member(option, "a", f"visit(a.{name}, b.{name})")
        for name, option in group.named("engine")
        if option.describes_a_network
    )
    return (
        "/// Calls visit with both parts' members for each option that describes a single network.\n"
        "template <class Part, class Visit>\n"
        f"void for_each_of_a_network(const Part& a, const Part& b, const Visit& visit) {{\n{visits}}}\n\n"
    ) * bool(visits)


def _engine(group: Group) -> str:
    defaults = checks = ""
    for option in group.options:
        if option.kind in (*NUMBERS, "bool") and not option.may_be_unset:
            defaults += f"constexpr auto default_{option.name} = {option.default};\n"
        if option.range:
            unset = option.may_be_unset and option.default != "NaN" and float(option.default) not in option.range
            holds = f"x == {option.default} || ({option.range.condition()})" if unset else option.range.condition()
            holds = f"std::isnan(x) || ({holds})" if option.default == "NaN" else holds
            words = option.range_words + f", or {option.default} for the default" * unset
            arguments = f'"{option.name}", settings.{option.name_in("engine")}, "{words}"'
            checks += _if_member(
                option, "settings", f"check_option({arguments},\n                 [](double x) {{ return {holds}; }})"
            )
    return (
        f"\nnamespace libgpu::{group.name} {{\n\n{defaults}\n"
        f"/// Refuses a member of `settings` that is outside the range of its option in {group.struct.name}.\n"
        f"template <class Settings>\nvoid check([[maybe_unused]] const Settings& settings) {{\n{checks}}}\n\n"
        f"{_network(group)}}}  // namespace libgpu::{group.name}\n"
    )


def _load(option: Option) -> str:
    value = f"from.{option.name}"
    is_set = "true"
    if option.default == "NaN":
        is_set = f"!std::isnan({value})"
    elif option.is_text:
        is_set = f"{value} != nullptr"
    elif option.meaning and option.kind != "bool":
        is_set = f"{value} != {literal(option)}"
    if option.enum:
        first, *_, last = option.enum.constants
        value = f'enum_of<int>({value}, {first}, {last}, "{option.name}")'
    elif option.is_text:
        value = f'{option.kind}_option({value}, "{option.name}")'
    return _if_member(option, "to", f"load_option(to.{option.name_in('engine')}, {value}, {is_set})")


def _capi(group: Group) -> str:
    struct = group.struct.name
    defaults = "".join(f"  options.{option.name} = {literal(option)};\n" for option in group.options)
    concepts = homes = ""
    for name, _ in group.named("engine"):
        concepts += f"template <class Part> concept {group.name}_{name} = requires(Part part) {{ part.{name}; }};\n"
        homes += f'  static_assert(({group.name}_{name}<Parts> || ...), "add {name} to the engine\'s settings");\n'
    stores = "".join(
        _if_member(option, "from", f"store_option(to.{option.name}, from.{name})")
        for name, option in group.named("engine")
        if not option.is_text
    )
    return (
        f"template <>\ninline {struct} default_options() {{\n  {struct} options{{}};\n"
        f"  options.struct_size = sizeof options;\n{defaults}  return options;\n}}\n\n"
        "/// Copies and checks the options for which `to` has a member.\n"
        f"template <class Part>\nvoid load_part(const {struct}& from, Part& to) {{\n"
        f"{''.join(map(_load, group.options))}  {group.name}::check(to);\n}}\n\n"
        f"{concepts}\n/// Copies and checks all options, each of which must have a member in one of the parts.\n"
        f"template <class... Parts>\nvoid load(const {struct}& from, Parts&... to) {{\n"
        f"{homes}  (load_part(from, to), ...);\n}}\n\n"
    ) + f"template <class Part>\nvoid store(const Part& from, {struct}& to) {{\n{stores}}}\n\n" * group.layout.resumable


def files(groups: list[Group]) -> dict[str, str]:
    made = {}
    for header, own in by_header(groups).items():
        engine = f"libgpu/{header}/options.g.hpp"
        made[engine] = f'{CPP_HEAD}#include <cmath>\n\n#include "libgpu/core/option.hpp"\n' + "".join(map(_engine, own))
        made[f"capi/{header}_options.g.hpp"] = (
            f'{CPP_HEAD}#include "capi/options.hpp"\n#include "gpu/{header}.h"\n#include "{engine}"\n\n'
            f"namespace libgpu::capi {{\n\n{''.join(map(_capi, own))}}}  // namespace libgpu::capi\n"
        )
    return made
