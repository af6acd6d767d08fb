"""Turns the keywords of a function into the fields of a C options struct, by the generated tables."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from libgpu._generated_options import KEYWORDS
from libgpu._native.values import Struct
from libgpu._progress import seconds_allowed

Function = TypeVar("Function", bound=Callable[..., Any])


def is_switch(keywords: type, name: str) -> bool:
    return bool(keywords.__annotations__[name] == bool | None)


def set_keywords(options: Struct, keywords: type, given: Mapping[str, Any]) -> Struct:
    """Sets the fields of `options` for the `given` keywords, which must be among those of the TypedDict `keywords`."""
    for name, value in given.items():
        if name not in KEYWORDS[keywords]:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name == "time_limit":
            value = seconds_allowed(value)
        elif value is not None and is_switch(keywords, name):
            value = bool(value)
        options.set(**{KEYWORDS[keywords][name][0]: value})
    return options


def takes(keywords: type) -> Callable[[Function], Function]:
    """Spells out the final `**options` of a function in its signature and docstring, for `help` and `inspect`."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *parameters, _ = signature.parameters.values()
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Keyword Args:"]
        for name, (_field, default, text) in KEYWORDS[keywords].items():
            kind, annotation = inspect.Parameter.KEYWORD_ONLY, keywords.__annotations__[name]
            parameters.append(inspect.Parameter(name, kind, default=default, annotation=annotation))
            lines += textwrap.wrap(f"{name}: {text}", 112, initial_indent=" " * 4, subsequent_indent=" " * 8)
        vars(function)["__signature__"] = signature.replace(parameters=parameters)
        function.__doc__ = "\n".join(lines).lstrip()
        return function

    return describe
