"""Language models."""

import functools
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from libgpu._arrays import Path
from libgpu._generated_enums import CipherLanguage
from libgpu._generated_options import CipherModelOptions
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._options import set_keywords, takes

if TYPE_CHECKING:
    from typing_extensions import Unpack


@functools.cache
def _built_in(language: CipherLanguage) -> Pointer:
    """The process shares one, since a model keeps the table that its first search makes."""
    pointer: Pointer = native.gpu_cipher_model_create_built_in(language)
    return pointer


class LanguageModel(Handle):
    """A language's n-grams and words, counted in one text or several."""

    @takes(CipherModelOptions)
    def __init__(self, texts: str | Iterable[str], **keywords: "Unpack[CipherModelOptions]") -> None:
        corpus = [texts] if isinstance(texts, str) else list(texts)
        options = set_keywords(native.gpu_cipher_model_options_init(), CipherModelOptions, keywords)
        self._attach(native.gpu_cipher_model_create_with_options(len(corpus), corpus, options))

    @classmethod
    @takes(CipherModelOptions)
    def from_files(cls, paths: Path | Iterable[Path], **keywords: "Unpack[CipherModelOptions]") -> "LanguageModel":
        """Counts the texts in one file or several."""
        files = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
        options = set_keywords(native.gpu_cipher_model_options_init(), CipherModelOptions, keywords)
        return cls._adopt(native.gpu_cipher_model_create_from_files_with_options(len(files), files, options))

    @classmethod
    def built_in(cls, language: CipherLanguage) -> "LanguageModel":
        """A model that is built into the library, such as that of "de"."""
        return cls._adopt(_built_in(language))

    @classmethod
    def english(cls) -> "LanguageModel":
        """The English model that is built into the library."""
        return cls.built_in("en")

    @classmethod
    def read(cls, path: Path) -> "LanguageModel":
        """Reads what `write` wrote."""
        return cls._adopt(native.gpu_cipher_model_read(path))

    def _attach(self, pointer: Pointer) -> None:
        super()._attach(pointer)
        info = native.gpu_cipher_model_get_info(pointer)
        self._order: int = info.order
        self._letters: tuple[str, ...] = info.texts("letters", info.letter_count)
        self._corpus_letters: int = info.corpus_letters
        self._credit: str = info.credit

    def _describe(self) -> str:
        return f"order {self._order}, {len(self._letters)} letters"

    @property
    def order(self) -> int:
        """The length of its longest n-grams."""
        return self._order

    @property
    def letters(self) -> tuple[str, ...]:
        """Its alphabet."""
        return self._letters

    @property
    def corpus_letters(self) -> int:
        """How many letters were counted."""
        return self._corpus_letters

    @property
    def credit(self) -> str:
        """Where its texts came from."""
        return self._credit

    def write(self, path: Path) -> None:
        """Writes its counts."""
        native.gpu_cipher_model_write(self, path)
