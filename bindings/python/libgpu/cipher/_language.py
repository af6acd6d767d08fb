"""Language models."""

import functools
import os
from collections.abc import Iterable

from libgpu._arrays import Path
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer


@functools.cache
def _english() -> Pointer:
    """The process shares one, since a model keeps the table that its first search makes."""
    pointer: Pointer = native.gpu_cipher_model_create_english()
    return pointer


class LanguageModel(Handle):
    """A language's n-grams, counted in one text or several. `order` is 2 to 5, and `credit` is kept in its file."""

    def __init__(self, texts: str | Iterable[str], *, order: int = 5, credit: str | None = None) -> None:
        corpus = [texts] if isinstance(texts, str) else list(texts)
        self._attach(native.gpu_cipher_model_create(len(corpus), corpus, order, credit))

    @classmethod
    def from_files(cls, paths: Path | Iterable[Path], *, order: int = 5, credit: str | None = None) -> "LanguageModel":
        """Counts the texts in one file or several."""
        files = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
        return cls._adopt(native.gpu_cipher_model_create_from_files(len(files), files, order, credit))

    @classmethod
    def english(cls) -> "LanguageModel":
        """The English model that is built into the library."""
        return cls._adopt(_english())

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
