"""Ciphertexts, and applying a key to one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import numpy as np

from libgpu._arrays import Path
from libgpu._errors import warn
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._native.values import Struct
from libgpu.cipher._keys import key_handle

SymbolKind = Literal["auto", "letters", "characters", "tokens"]
Spaces = Literal["auto", "words", "none", "enciphered"]

if TYPE_CHECKING:
    from typing_extensions import TypedDict, Unpack

    class Reading(TypedDict, total=False):
        symbol_kind: SymbolKind
        spaces: Spaces
        title_lines: int | None
        transcriber: str | None


def _reading(
    symbol_kind: str = "auto", spaces: str = "auto", title_lines: int | None = None, transcriber: str | None = None
) -> Struct:
    options: Struct = native.gpu_cipher_text_options_init()
    return options.set(symbols=symbol_kind, spaces=spaces, title_lines=title_lines, transcriber=transcriber)


class Ciphertext(Handle):
    """A text with its layout: plain, numeric or IVTFF. Its `len` counts symbols.

    Args:
        symbol_kind: "letters", whose case does not matter; "characters", every grapheme but white space; or "tokens",
            what stands between white space.
        spaces: "words" if they show the plaintext's words; "none" if they mean nothing; or "enciphered" if they mean
            nothing and some symbols stand for the plaintext's.
        title_lines: How many lines at the top are no part of the cipher; by default found from the text.
        transcriber: Whose lines of IVTFF to read, such as "H"; by default the one with the most.
    """

    def __init__(self, content: str, **reading: "Unpack[Reading]") -> None:
        self._attach(native.gpu_cipher_text_create_with_options(content, _reading(**reading)))

    @classmethod
    def read(cls, path: Path, **reading: "Unpack[Reading]") -> "Ciphertext":
        """Reads a file in any common encoding, with the keywords of `Ciphertext`."""
        return cls._adopt(native.gpu_cipher_text_read_with_options(path, _reading(**reading)))

    def _attach(self, pointer: Pointer) -> None:
        super()._attach(pointer)
        info = native.gpu_cipher_text_get_info(pointer)
        self._length: int = info.length
        self._symbols: tuple[str, ...] = info.texts("symbols", info.symbol_count)
        self._symbol_kind: SymbolKind = info.symbol_kind
        self._spaces: Spaces = info.spaces
        warn(info.warnings)

    def _describe(self) -> str:
        return f"{self._length} {self._symbol_kind}, {len(self._symbols)} different"

    def __len__(self) -> int:
        return self._length

    @property
    def symbols(self) -> tuple[str, ...]:
        """The different symbols in it."""
        return self._symbols

    @property
    def symbol_kind(self) -> SymbolKind:
        """What its symbols were taken to be."""
        return self._symbol_kind

    @property
    def spaces(self) -> Spaces:
        """What its spaces were taken to mean."""
        return self._spaces


def translate(text: Ciphertext | str, key: Mapping[str, str]) -> str:
    """Applies a key. A symbol that the key lacks becomes _, with a warning."""
    handle = key_handle(key, "key")
    if isinstance(text, str):
        text = Ciphertext(text)
    size, unknown = native.gpu_cipher_text_translate(text, handle, None, 0)
    plaintext = np.empty(size, np.uint8)
    native.gpu_cipher_text_translate(text, handle, plaintext, size)
    if unknown:
        warn(f"the key lacks {unknown} of the text's symbols, which are shown as _")
    return plaintext[:-1].tobytes().decode()
