"""Reads the record of each option, which is the comment of its field in a C struct.

    /** The help, in full sentences. @range (0, 1e6] @default 0: what happens when it is not set */
    double dt;

The range is an interval, and may be left out. The default is a number, NaN, NULL, a word in quotes, a constant, or true
or false, which make an integer a switch. Words after a number mean that it stands for "not set", so it need not be
within the range. A string whose name ends in _path is a path. @network, before the range, marks an option that
describes a single network of the MLP.
"""

import math
import re
from dataclasses import dataclass

from generator.api import Api, Enum, Struct, Value
from generator.csharp import pascal
from generator.options.structs import LAYOUTS, Differs, Layout

NUMBERS = ("int32_t", "int64_t", "uint64_t", "double")
RECORD = re.compile(r"([^@]+?)( @network)?(?: @range ([^@]+?))? @default ([^\s:]+)(?:: ([^@]+))?")
INTERVAL = re.compile(r"([\[(])(\S+), (\S+)([\])])")


def number(text: str) -> float:
    base, _, exponent = text.partition("^")
    return math.pow(float(base), float(exponent or 1))


@dataclass(frozen=True)
class Range:
    low: str
    high: str
    has_low: bool
    has_high: bool

    @classmethod
    def parse(cls, text: str) -> "Range":
        if not (found := INTERVAL.fullmatch(text)):
            raise ValueError(f"the range {text} is not an interval such as [0, 1) or [1, inf)")
        return cls(found[2], found[3], found[1] == "[", found[4] == "]")

    def __contains__(self, value: float) -> bool:
        low, high = number(self.low), number(self.high)
        return low < value < high or (self.has_low and value == low) or (self.has_high and value == high)

    def condition(self) -> str:
        """A C++ expression that is true if the double `x` is in the range."""
        low, high = (repr(number(each)).replace("inf", "HUGE_VAL") for each in (self.low, self.high))
        return f"x >{'=' * self.has_low} {low} && x <{'=' * self.has_high} {high}"

    def words(self, whole: bool) -> str:
        if self.has_low and self.has_high and self.high != "inf":
            return f"from {self.low} to {self.high}"
        low = [f"{'at least' if self.has_low else 'above'} {self.low}"] * (self.low != "-inf")
        high = [f"{'at most' if self.has_high else 'under'} {self.high}"] * (self.high != "inf")
        finite = ["finite"] * (not whole and ((not high and not self.has_high) or (not low and not self.has_low)))
        return " and ".join(finite + low + high)


@dataclass(frozen=True)
class Option:
    name: str
    kind: str  # One of NUMBERS, "bool", "enum", "text" or "path".
    enum: Enum | None
    help: str
    range: Range | None
    default: str  # As C spells it.
    meaning: str  # The words after the default.
    differs: Differs
    describes_a_network: bool

    @property
    def is_text(self) -> bool:
        return self.kind in ("text", "path")

    @property
    def may_be_unset(self) -> bool:
        return (self.is_text or self.kind in NUMBERS) and bool(self.meaning)

    @property
    def default_word(self) -> str:
        """The default, with an enumeration's constant as its word, and a string without its quotes."""
        return (
            dict(zip(self.enum.constants, self.enum.members(), strict=True))[self.default]
            if self.enum
            else self.default.strip('"')
        )

    @property
    def range_words(self) -> str:
        return self.range.words(self.kind != "double") if self.range else ""

    def documentation(self) -> str:
        allowed = f" It must be {self.range_words}." if self.range else ""
        return f"{self.help}{allowed} Default: {self.meaning or self.default_word}."

    def name_in(self, language: str) -> str | None:
        """Its name in a language of Differs, or None if that language handles it by hand."""
        short = self.name.removesuffix("_path")
        flag = "--" + "no-" * (self.default == "true") + short.replace("_", "-")
        usual = {"engine": self.name, "cpp": short, "python": short, "csharp": pascal(self.name), "flag": flag}
        given: str | None = getattr(self.differs, language)
        return usual[language] if given == "" else given


@dataclass(frozen=True)
class Group:
    """The options of one struct."""

    struct: Struct
    layout: Layout
    options: list[Option]

    @property
    def name(self) -> str:
        return self.struct.name.removeprefix("gpu_")

    @property
    def cpp_name(self) -> str:
        header = self.struct.header
        return self.layout.cpp_name or f"gpu::{header}::{pascal(self.name.removeprefix(header))}"

    @property
    def csharp_name(self) -> str:
        return self.layout.csharp_name or pascal(self.name)

    def named(self, language: str) -> list[tuple[str, Option]]:
        return [(name, option) for option in self.options if (name := option.name_in(language))]

    def of_a_network(self, language: str) -> list[str]:
        return [name for name, option in self.named(language) if option.describes_a_network]


def _option(api: Api, field: Value, differs: Differs) -> Option:
    if not (found := RECORD.fullmatch(field.comment)):
        raise ValueError("its comment must be of the form /** Help. @range [0, 1] @default 0 */")
    text, network, interval, default, meaning = found.groups("")
    enum = api.enums.get(field.base)
    limits = Range.parse(interval) if interval else None
    if enum:
        kind, valid = "enum", default in enum.constants
    elif field.base == "char":
        kind = "path" if field.is_path else "text"
        valid = default == "NULL" if meaning else default[0] == default[-1] == '"'
    elif field.base not in NUMBERS:
        raise ValueError(f"its type must be a string, an enumeration or one of {', '.join(NUMBERS)}")
    elif default in ("true", "false"):
        kind, valid = "bool", field.base != "double"
    else:
        value = float(default) if field.base == "double" else int(default)
        kind, valid = field.base, bool(meaning) or (not math.isnan(value) and (not limits or value in limits))
    if not valid:
        raise ValueError(f"the default {default} does not suit its type and range, or needs words after a colon")
    if limits and kind not in NUMBERS:
        raise ValueError("only a number can have a range")
    return Option(field.name, kind, enum, text, limits, default, meaning, differs, bool(network))


def _needs_record(api: Api, field: Value) -> bool:
    """Arrays with their counts, handles and callbacks have none, and each language converts them by hand."""
    is_plumbing = field.name in ("struct_size", "reserved", "adopt_stream") or field.name.endswith("_count")
    is_single = field.pointers == (field.base == "char") and field.base not in api.callbacks
    return "@default" in field.comment or (is_single and not is_plumbing)


def read_groups(api: Api) -> list[Group]:
    groups = []
    for name, layout in LAYOUTS.items():
        groups.append(Group(api.structs[name], layout, []))
        for field in filter(lambda field: _needs_record(api, field), api.structs[name].fields):
            try:
                groups[-1].options.append(_option(api, field, layout.differs.get(field.name, Differs())))
            except ValueError as error:
                raise SystemExit(f"{name}.{field.name}: {error}") from None
    return groups


def by_header(groups: list[Group]) -> dict[str, list[Group]]:
    return {each.struct.header: [g for g in groups if g.struct.header == each.struct.header] for each in groups}
