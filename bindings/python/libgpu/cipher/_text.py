"""Ciphertexts, and applying a key to one."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Path
from libgpu._errors import warn
from libgpu._generated_enums import CipherSpaces, CipherSymbols
from libgpu._generated_options import CipherTextOptions
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._options import set_keywords, takes
from libgpu.cipher._keys import key_handle

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Ciphertext(Handle):
    """A text with its layout: plain, numeric or IVTFF. Its `len` counts symbols."""

    @takes(CipherTextOptions)
    def __init__(self, content: str, **keywords: "Unpack[CipherTextOptions]") -> None:
        options = set_keywords(native.gpu_cipher_text_options_init(), CipherTextOptions, keywords)
        self._attach(native.gpu_cipher_text_create_with_options(content, options))

    @classmethod
    @takes(CipherTextOptions)
    def read(cls, path: Path, **keywords: "Unpack[CipherTextOptions]") -> "Ciphertext":
        """Reads a file in any common encoding."""
        options = set_keywords(native.gpu_cipher_text_options_init(), CipherTextOptions, keywords)
        return cls._adopt(native.gpu_cipher_text_read_with_options(path, options))

    def _attach(self, pointer: Pointer) -> None:
        super()._attach(pointer)
        info = native.gpu_cipher_text_get_info(pointer)
        self._length: int = info.length
        self._symbols: tuple[str, ...] = info.texts("symbols", info.symbol_count)
        self._symbol_kind: CipherSymbols = info.symbol_kind
        self._spaces: CipherSpaces = info.spaces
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
    def symbol_kind(self) -> CipherSymbols:
        """What its symbols were taken to be."""
        return self._symbol_kind

    @property
    def spaces(self) -> CipherSpaces:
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
