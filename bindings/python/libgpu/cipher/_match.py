"""Matching words against a lexicon."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from libgpu._arrays import Array, Path, c_array, frozen
from libgpu._context import Context, resolve
from libgpu._errors import ArgumentError, warn
from libgpu._native.calls import native
from libgpu._native.pointer import Handle, Pointer
from libgpu._native.values import Struct, wrong_type
from libgpu._progress import ProgressCallback, Watch, seconds_allowed
from libgpu.cipher._keys import key_of
from libgpu.cipher._sets import as_sets
from libgpu.cipher._solve import Ending

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import TypedDict, Unpack

    class Reading(TypedDict, total=False):
        symbol_kind: Literal["auto", "letters", "characters"]
        merge_finals: bool
        limit: int | None
        alphabet: str | None
        column: int | None
        transcriber: str | None


def _reading(
    symbol_kind: str = "auto",
    merge_finals: bool = False,
    limit: int | None = None,
    alphabet: str | None = None,
    column: int | None = None,
    transcriber: str | None = None,
) -> Struct:
    options: Struct = native.gpu_cipher_words_options_init()
    options.set(column=column, transcriber=transcriber)
    return options.set(symbols=symbol_kind, merge_finals=bool(merge_finals), limit=limit, alphabet=alphabet)


class WordList(Handle):
    """The different words of a text or a list, the commonest first.

    Args:
        content: A text, a list with or without counts, or IVTFF; or the words one by one.
        symbol_kind: "letters", whose case does not matter, or "characters"; by default found from the content.
        merge_finals: Spells Hebrew's five final forms as their letters.
        limit: Keeps only this many words.
        alphabet: Its letters in order; by default those that occur, by code point.
        column: Of the words in a table, from 1; by default found from the table.
        transcriber: Whose lines of IVTFF to read, such as "H"; by default the one with the most.
    """

    def __init__(self, content: str | Iterable[str], **reading: "Unpack[Reading]") -> None:
        text = content if isinstance(content, str) else "\n".join(content)
        self._attach(native.gpu_cipher_words_create(text, _reading(**reading)))

    @classmethod
    def read(cls, path: Path, **reading: "Unpack[Reading]") -> "WordList":
        """Reads a file, with the keywords of `WordList`."""
        return cls._adopt(native.gpu_cipher_words_read(path, _reading(**reading)))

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
    """Among the keys that were given; None in a search."""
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
    """Whether the best key is well clear of those."""
    verdict: str
    """The same in plain words."""
    converged: bool
    """If not, the search was too short for a key that is not significant to count against the language."""
    ending: Ending
    keys_tried: int
    """Against the lexicon, and against each decoy."""
    rounds: int
    seconds: float


def _give_keys(options: Struct, name: str, keys: Array, letters: int) -> None:
    if keys.shape[1] != letters or len(keys) == 0:
        raise ArgumentError(f"{name} has the shape {keys.shape}; it needs at least one row, of {letters} letters")
    options.set(key_count=len(keys), **{name: keys})


def match(
    words: WordList,
    lexicon: WordList,
    *,
    mode: Literal["sets", "exact"] = "sets",
    controls: int = 8,
    keys: "ArrayLike | Path | None" = None,
    matrices: "ArrayLike | None" = None,
    checkpoint: Path | None = None,
    top: int = 1,
    seed: int = 0,
    time_limit: float | None = None,
    rounds: int | None = None,
    chains: int | None = None,
    progress: ProgressCallback | None = None,
    device: str | None = None,
    context: Context | None = None,
) -> MatchResult:
    """Finds the key that puts the most words in the lexicon. Ctrl-C raises `libgpu.Interrupted` with the best so far.

    Args:
        mode: A word hits if one of the lexicon has its set of letters, or with "exact" its spelling.
        controls: Decoy lexicons that get the same work. With 0 there is no verdict.
        keys: Keys to score in place of a search, or a file of them. Each row has, for every letter of the words'
            alphabet, a place in the lexicon's.
        matrices: The same, but with a set of places for each letter.
        checkpoint: A search goes on from this file if it exists, and keeps it up to date.
        top: How many of the best keys to return.
        rounds: 3, or with a time limit as many as it allows.
        chains: For each lexicon in a round.
        progress: Its value is the most hits.
    """
    if not isinstance(words, WordList):
        raise wrong_type("words", "a cipher.WordList", words)
    if keys is not None and matrices is not None:
        raise ArgumentError("give keys or matrices, not both")
    watch = Watch(progress)
    options = native.gpu_cipher_match_options_init().set(mode=mode, controls=controls, checkpoint_path=checkpoint)
    options.set(top=top, seed=seed, time_limit=seconds_allowed(time_limit), rounds=rounds, chains=chains)
    options.set(progress=watch.progress())
    if isinstance(keys, (str, os.PathLike)):
        options.set(keys_path=keys)
    elif keys is not None:
        _give_keys(options, "keys", c_array(keys, np.uint8, "keys", rank=2), len(words.letters))
    elif matrices is not None:
        _give_keys(options, "matrices", as_sets(matrices, "matrices", rank=2), len(words.letters))

    found = native.gpu_cipher_match(resolve(device, context), words, lexicon, options, watch=watch)
    info = native.gpu_cipher_matches_get_info(found)
    matches = tuple(_match_of(native.gpu_cipher_matches_get_entry(found, at), words) for at in range(info.count))
    result = MatchResult(
        **vars(matches[0] if matches else Match(0, None, {}, {})),
        matches=matches,
        control_hits=info.integers("control_hits", info.controls),
        significant=bool(info.significant),
        converged=bool(info.converged),
        keys_tried=info.keys,
        **info.pick("verdict", "ending", "rounds", "seconds"),
    )
    return watch.finish(result, info.warnings)


def _match_of(entry: Struct, words: WordList) -> Match:
    pairs = zip(words.words, entry.texts("translations", len(words)), strict=True)
    translations = {word: translation for word, translation in pairs if translation}
    return Match(entry.hits, None if entry.index < 0 else entry.index, key_of(entry.borrow("key")), translations)
