"""Turns Python values into C ones. ctypes alone would wrap integers round, and cut strings at a NUL."""

import ctypes
import functools
import math
import numbers
import operator
import os
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from libgpu._errors import ArgumentError
from libgpu._native.pointer import Handle, Pointer
from libgpu._native.types import ENUMS, HANDLES, STRUCTS
from libgpu._typing import CValue

# Takes a value, its name for messages, and a list to which it adds whatever must outlive the call.
Encoder = Callable[[Any, str, list[Any]], Any]

NUMBERS: dict[str, Any] = {
    "i8": ctypes.c_int8,
    "u8": ctypes.c_uint8,
    "i32": ctypes.c_int32,
    "i64": ctypes.c_int64,
    "u64": ctypes.c_uint64,
    "f32": ctypes.c_float,
    "f64": ctypes.c_double,
    "char": ctypes.c_uint8,
}
_HANDLE_NAMES = {"mlp_data": "mlp.Dataset", "cipher_model": "cipher.LanguageModel", "cipher_words": "cipher.WordList"}


def parse(declarations: str) -> list[tuple[str, str]]:
    """The types and names in a row of the tables."""
    return [(kind, name) for kind, _, name in (item.rpartition(" ") for item in declarations.split(", ") if item)]


def ctype_of(kind: str) -> CValue:
    if kind in NUMBERS:
        return NUMBERS[kind]
    if kind in ENUMS:
        return ctypes.c_int32
    if kind.rstrip("?") in ("text", "path"):
        return ctypes.c_char_p
    if kind.startswith("char") and kind[4:].isdigit():
        return ctypes.c_char * int(kind[4:])
    return ctypes.c_void_p


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def integer(value: CValue, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise wrong_type(name, "an integer", value) from None


def real(value: object, name: str) -> float:
    if not isinstance(value, (float, int, numbers.Real, np.bool_)):
        raise wrong_type(name, "a real number", value)
    try:
        return float(value)
    except OverflowError:
        raise ArgumentError(f"{name} is too large for a float64") from None


def choose(value: object, choices: Iterable[str], name: str) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    if value not in choices:
        raise ArgumentError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")
    return value


def decode(kind: str, value: object) -> CValue:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if kind in ENUMS:
        return next((name for name, number in ENUMS[kind].items() if number == value), f"unknown ({value})")
    return value


def _encode_integer(lowest: int, highest: int, value: object, name: str, held: list[Any]) -> int:
    number = integer(value, name)
    if not lowest <= number <= highest:
        raise ArgumentError(f"{name} is out of range; its C type holds {lowest} to {highest}")
    return number


def _encode_real(limit: float, value: object, name: str, held: list[Any]) -> float:
    number = real(value, name)
    if limit <= abs(number) < math.inf:
        raise ArgumentError(f"{name} is {number}, which is too large for a float32")
    return number


def _encode_string(kind: str, value: CValue, name: str, held: list[Any]) -> bytes:
    if not isinstance(value, (str, bytes, os.PathLike) if kind == "path" else str):
        raise wrong_type(name, "a path" if kind == "path" else "a string", value)
    try:
        encoded: bytes = os.fsencode(value) if kind == "path" else value.encode()
    except UnicodeEncodeError as error:
        raise ArgumentError(f"{name} is not valid Unicode: {error}") from None
    if b"\0" in encoded:
        raise ArgumentError(f"{name} holds a NUL character")
    held.append(encoded)
    return encoded


def _encode_handle(kind: str, value: object, name: str, held: list[Any]) -> int:
    pointer = value._open() if isinstance(value, Handle) else value
    if not isinstance(pointer, Pointer) or pointer.kind != kind:
        module, _, noun = kind.rpartition("_")
        raise wrong_type(name, f"a libgpu {_HANDLE_NAMES.get(kind, f'{module}.{noun.title()}'.lstrip('.'))}", value)
    held.append(pointer)
    return pointer.address


def _encode_address(dtype: "np.dtype[Any] | None", value: object, name: str, held: list[Any]) -> int | None:
    if value is None:
        return None
    if isinstance(value, bytes) and dtype == np.int64:  # As `counted` packs them.
        value = np.frombuffer(value, dtype)
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous or (dtype is not None and value.dtype != dtype):
            raise wrong_type(name, f"a contiguous array of {dtype}", value)
        held.append(value)
        return value.ctypes.data
    return _encode_integer(0, 2**64 - 1, value, name, held)


def _encode_list(kind: str, values: CValue, name: str, held: list[Any]) -> int:
    encode = encoder_of(kind)
    items = [encode(value, f"each of {name}", held) for value in values]
    held.append((ctype_of(kind) * len(items))(*items))
    return ctypes.addressof(held[-1])


def _encode_callback(value: CValue, name: str, held: list[Any]) -> CValue:
    held.append(value)
    return ctypes.cast(value, ctypes.c_void_p)


def _encode_struct(value: "Struct", name: str, held: list[Any]) -> int:
    held.append(value)
    held.extend(value.held)
    return ctypes.addressof(value.raw)


@functools.cache
def encoder_of(kind: str) -> Encoder:
    element = kind.removesuffix("[]")
    if kind.endswith("?"):
        required = encoder_of(kind[:-1])
        return lambda value, name, held: None if value is None else required(value, name, held)
    if kind in ("f32", "f64"):
        return functools.partial(_encode_real, 2.0**128 - 2.0**103 if kind == "f32" else math.inf)
    if kind in NUMBERS:
        limits = np.iinfo(np.dtype(NUMBERS[kind]))
        return functools.partial(_encode_integer, limits.min, limits.max)
    if kind in ENUMS:
        return lambda value, name, held: ENUMS[kind][choose(value, ENUMS[kind], name)]
    if kind in ("text", "path"):
        return functools.partial(_encode_string, kind)
    if kind in HANDLES:
        return functools.partial(_encode_handle, kind)
    if kind in STRUCTS:
        return _encode_struct
    if kind == "callback":
        return _encode_callback
    if kind == "address" or element in NUMBERS:
        return functools.partial(_encode_address, np.dtype(NUMBERS[element]) if element in NUMBERS else None)
    return functools.partial(_encode_list, element)


@functools.cache
def layout_of(kind: str) -> tuple[type[ctypes.Structure], dict[str, str]]:
    """A struct's class, and the types of its fields."""
    fields = {"struct_size": "i64"} | {name: field for field, name in parse(STRUCTS[kind])}
    members = [(name, ctype_of(field)) for name, field in fields.items()]
    return type(f"gpu_{kind}", (ctypes.Structure,), {"_fields_": members}), fields


class Struct:
    """A C struct, with whatever its pointers lead to kept alive. Its fields read as Python values."""

    def __init__(self, kind: str, copy_of: int | None = None) -> None:
        layout, self._kinds = layout_of(kind)
        self.raw = layout()
        self.held: list[Any] = []
        if copy_of is not None:
            ctypes.memmove(ctypes.addressof(self.raw), copy_of, ctypes.sizeof(layout))

    def __getattr__(self, name: str) -> CValue:
        return decode(self._kinds.get(name, ""), getattr(self.raw, name))

    def set(self, **fields: object) -> "Struct":
        """A field given as None keeps the library's default."""
        for name, value in fields.items():
            if value is not None:
                setattr(self.raw, name, encoder_of(self._kinds[name])(value, name, self.held))
        return self

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def array(self, name: str, *shape: int) -> "np.ndarray[Any, Any]":
        """A copy of the numbers that a field points to."""
        values = np.empty(shape, NUMBERS[self._kinds[name].removesuffix("[]")])
        if values.size:
            ctypes.memmove(values.ctypes.data, getattr(self.raw, name), values.nbytes)
        return values

    def integers(self, name: str, count: int) -> tuple[int, ...]:
        return tuple((ctypes.c_int64 * count).from_address(getattr(self.raw, name))) if count else ()

    def enumerators(self, name: str, count: int) -> tuple[Any, ...]:
        """The names of the enumeration's values that a field points to."""
        values = (ctypes.c_int32 * count).from_address(getattr(self.raw, name)) if count else ()
        return tuple(decode(self._kinds[name].removesuffix("[]"), value) for value in values)

    def texts(self, name: str, count: int) -> tuple[str, ...]:
        if count == 0:
            return ()
        strings: Any = (ctypes.c_char_p * count).from_address(getattr(self.raw, name))[:]
        # Decoding them one by one would take several times as long.
        return tuple(b"\0".join(strings).decode(errors="replace").split("\0"))

    def borrow(self, name: str) -> Pointer:
        """The handle in a field, which belongs to the handle that this struct describes."""
        pointer = Pointer(self._kinds[name], getattr(self.raw, name), None)
        pointer.owner = self
        return pointer
