"""Classical ciphers: breaking them, matching their words against a lexicon, and translating sets of letters."""

from libgpu._names import publish as _publish
from libgpu.cipher._analyze import Analysis, analyze
from libgpu.cipher._keys import read_key, write_key
from libgpu.cipher._language import LanguageModel
from libgpu.cipher._match import Match, MatchResult, WordList, match
from libgpu.cipher._sets import pack_sets, translate_sets, unpack_sets
from libgpu.cipher._solve import Result, Solution, solve
from libgpu.cipher._text import Ciphertext, translate

__all__ = [
    "Analysis",
    "Ciphertext",
    "LanguageModel",
    "Match",
    "MatchResult",
    "Result",
    "Solution",
    "WordList",
    "analyze",
    "match",
    "pack_sets",
    "read_key",
    "solve",
    "translate",
    "translate_sets",
    "unpack_sets",
    "write_key",
]
_publish(__name__)
