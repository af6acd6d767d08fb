"""Matching words against a lexicon."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from libgpu._arrays import Array, Path, c_array, frozen
from libgpu._context import Context, resolve_job
from libgpu._errors import ArgumentError, warn
from libgpu._generated_enums import CipherEnding, CipherMode
from libgpu._generated_options import CipherMatchOptions, CipherWordsOptions
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._native.values import Struct, wrong_type
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu.cipher._keys import key_of
from libgpu.cipher._sets import as_sets

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Unpack


class WordList(Handle):
    """The different words of a text or a list, the commonest first.

    Args:
        content: A text, a list with or without counts, or IVTFF; or the words one by one.
    """

    @takes(CipherWordsOptions)
    def __init__(self, content: str | Iterable[str], **keywords: "Unpack[CipherWordsOptions]") -> None:
        text = content if isinstance(content, str) else "\n".join(content)
        options = set_keywords(native.gpu_cipher_words_options_init(), CipherWordsOptions, keywords)
        self._attach(native.gpu_cipher_words_create(text, options))

    @classmethod
    @takes(CipherWordsOptions)
    def read(cls, path: Path, **keywords: "Unpack[CipherWordsOptions]") -> "WordList":
        """Reads a file in any common encoding."""
        options = set_keywords(native.gpu_cipher_words_options_init(), CipherWordsOptions, keywords)
        return cls._adopt(native.gpu_cipher_words_read(path, options))

    def _attach(self, pointer: Pointer) -> None:
        super()._attach(pointer)
        info = native.gpu_cipher_words_get_info(pointer)
        self._words: tuple[str, ...] = info.texts("words", info.count)
        self._letters: tuple[str, ...] = info.texts("letters", info.letter_count)
        self._sets = frozen(info.array("sets", info.count))
        warn(info.warnings)

    def _describe(self) -> str:
        return f"{len(self._words)} words, {len(self._letters)} letters"

    def __len__(self) -> int:
        return len(self._words)

    @property
    def words(self) -> tuple[str, ...]:
        """The commonest first."""
        return self._words

    @property
    def letters(self) -> tuple[str, ...]:
        """Its alphabet."""
        return self._letters

    @property
    def sets(self) -> Array:
        """Each word's letters, as the bits of a uint64."""
        return self._sets


@dataclass(frozen=True)
class Match:
    """A key, and what it makes of the words."""

    hits: int
    index: int | None
    """Its index among the given keys, or None in a search."""
    key: dict[str, str] = field(repr=False)
    translations: dict[str, str] = field(repr=False)
    """For each word that hits, the commonest word of the lexicon that it hits."""


@dataclass(frozen=True)
class MatchResult(Match):
    """The best key, and whether it means anything."""

    matches: tuple[Match, ...] = field(repr=False)
    """Best first."""
    control_hits: tuple[int, ...]
    """The most hits against each decoy lexicon."""
    significant: bool
    """Whether the best key has far more hits than were found in the decoys."""
    verdict: str
    """A sentence that says whether the result is significant."""
    converged: bool
    """Whether the search ran long enough. If not, an insignificant result is no evidence against the language."""
    ending: CipherEnding
    keys_tried: int
    """How many keys were tried on the lexicon, and on each decoy."""
    rounds: int
    seconds: float
    mode: CipherMode
    lead: float
    """Its hits over the mean of the controls, in their standard deviations. Rank lexicons by this, and not by hits."""


def _give_keys(options: Struct, name: str, keys: Array, letters: int) -> None:
    if keys.shape[1] != letters or len(keys) == 0:
        raise ArgumentError(f"{name} has the shape {keys.shape}; it needs at least one row, of {letters} letters")
    options.set(key_count=len(keys), **{name: keys})


@takes(CipherMatchOptions)
def match(
    words: WordList,
    lexicon: WordList,
    *,
    keys: "ArrayLike | Path | None" = None,
    matrices: "ArrayLike | None" = None,
    progress: ProgressCallback | None = None,
    device: str | None = None,
    context: Context | None = None,
    **keywords: "Unpack[CipherMatchOptions]",
) -> MatchResult:
    """Finds the key that puts the most words in the lexicon. Ctrl-C raises `libgpu.Interrupted` with the best so far.

    Args:
        keys: Keys to score in place of a search, or a file of them. Each row has, for every letter of the words'
            alphabet, an index into the lexicon's.
        matrices: The same, but with a set of indices for each letter.
        progress: Its value is the most hits.
    """
    if not isinstance(words, WordList):
        raise wrong_type("words", "a cipher.WordList", words)
    if keys is not None and matrices is not None:
        raise ArgumentError("give keys or matrices, not both")
    watch = Watch(progress)
    options = set_keywords(native.gpu_cipher_match_options_init(), CipherMatchOptions, keywords)
    options.set(progress=watch.progress())
    if isinstance(keys, (str, os.PathLike)):
        options.set(keys_path=keys)
    elif keys is not None:
        _give_keys(options, "keys", c_array(keys, np.uint8, "keys", rank=2), len(words.letters))
    elif matrices is not None:
        _give_keys(options, "matrices", as_sets(matrices, "matrices", rank=2), len(words.letters))

    found = native.gpu_cipher_match(resolve_job(device, context), words, lexicon, options, watch=watch)
    info = native.gpu_cipher_matches_get_info(found)
    matches = tuple(_match_of(native.gpu_cipher_matches_get_entry(found, at), words) for at in range(info.count))
    result = MatchResult(
        **vars(matches[0] if matches else Match(0, None, {}, {})),
        matches=matches,
        control_hits=info.integers("control_hits", info.controls),
        significant=bool(info.significant),
        converged=bool(info.converged),
        keys_tried=info.keys,
        **info.pick("verdict", "ending", "rounds", "seconds", "mode", "lead"),
    )
    return watch.finish(result, info.warnings)


def _match_of(entry: Struct, words: WordList) -> Match:
    pairs = zip(words.words, entry.texts("translations", len(words)), strict=True)
    translations = {word: translation for word, translation in pairs if translation}
    return Match(entry.hits, None if entry.index < 0 else entry.index, key_of(entry.borrow("key")), translations)
