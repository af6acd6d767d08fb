"""Breaking a classical cipher."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from libgpu._arrays import counted
from libgpu._context import Context, resolve_job
from libgpu._errors import ArgumentError
from libgpu._generated_enums import CipherEnding, CipherFamily, CipherLanguage, CipherSpaces
from libgpu._generated_options import CipherSolveOptions
from libgpu._native.calls import native
from libgpu._native.values import integer, wrong_type
from libgpu._options import set_keywords, takes
from libgpu._progress import ProgressCallback, Watch
from libgpu.cipher._keys import key_handle, key_of
from libgpu.cipher._language import LanguageModel
from libgpu.cipher._text import Ciphertext

if TYPE_CHECKING:
    from typing_extensions import Unpack

Crib = str | tuple[str, int]
_ANYWHERE = -1


@dataclass(frozen=True)
class Solution:
    """One reading of a ciphertext."""

    plaintext: str
    """In the order of reading."""
    key: dict[str, str] = field(repr=False)
    score: float
    """The log-probability of the text under the key, in nats for each symbol."""
    words: str = field(repr=False)
    """The plaintext, with breaks between its words where it has none."""
    description: str
    """The key on one line, such as "keyword LEMON". It leaves out a substitution's alphabet."""


@dataclass(frozen=True)
class Result(Solution):
    """The best reading, and how the search went."""

    solutions: tuple[Solution, ...] = field(repr=False)
    """Best first."""
    confident: bool
    """Whether it fits the language by more than chance could. If not, a warning says why, and what to try."""
    kind: Literal["simple", "homophonic"] | None
    """None where the cipher has no one alphabet."""
    ending: CipherEnding
    chains: int
    agreeing: int
    """Independent chains that ended at nearly the best plaintext, counted up to 64."""
    seconds: float
    family: CipherFamily
    language: CipherLanguage | None
    """None for a model of the caller's own."""
    saving: float
    """By how many nats the key and its plaintext are shorter to write down than the ciphertext. Noise saves none."""
    spaces: CipherSpaces
    """What the reading takes the text's spaces to mean."""


def _placed(crib: Crib) -> tuple[str, int]:
    if isinstance(crib, str):
        return crib, _ANYWHERE
    if not isinstance(crib, (tuple, list)) or len(crib) != 2:
        raise wrong_type("each crib", "a string, or a string and its position", crib)
    if integer(crib[1], "a crib's position") < 0:
        raise ArgumentError(f"a crib's position is {crib[1]}; it counts symbols from 0")
    return crib


@takes(CipherSolveOptions)
def solve(
    text: Ciphertext | str,
    *,
    model: LanguageModel | None = None,
    cribs: str | Iterable[Crib] = (),
    fixed: Mapping[str, str] | None = None,
    progress: ProgressCallback | None = None,
    device: str | None = None,
    context: Context | None = None,
    **keywords: "Unpack[CipherSolveOptions]",
) -> Result:
    """Finds the family, language and key. Ctrl-C raises `libgpu.Interrupted`, whose `result` has the best so far.

    Args:
        model: The plaintext's language, in place of the built-in ones.
        cribs: Plaintext that is known to occur, each perhaps paired with its position among the symbols.
        fixed: The letters of some symbols.
        progress: Its value is the best score.
    """
    watch = Watch(progress)
    placed = [_placed(crib) for crib in ([cribs] if isinstance(cribs, str) else cribs)]
    count, positions = counted([position for _, position in placed], "cribs")
    options = set_keywords(native.gpu_cipher_solve_options_init(), CipherSolveOptions, keywords)
    options.set(crib_count=count, cribs=[words for words, _ in placed], crib_positions=positions)
    options.set(fixed=None if fixed is None else key_handle(fixed, "fixed"), progress=watch.progress())
    text = Ciphertext(text) if isinstance(text, str) else text

    found = native.gpu_cipher_solve(resolve_job(device, context), text, model, options, watch=watch)
    info = native.gpu_cipher_solutions_get_info(found)
    entries = (native.gpu_cipher_solutions_get_solution(found, index) for index in range(info.count))
    solutions = tuple(
        Solution(entry.plaintext, key_of(entry.borrow("key")), entry.score, entry.words, entry.description)
        for entry in entries
    )
    figures = info.pick("ending", "chains", "agreeing", "seconds", "family", "saving", "spaces")
    figures |= {name: None if value == "auto" else value for name, value in info.pick("kind", "language").items()}
    result = Result(**vars(solutions[0]), solutions=solutions, confident=bool(info.confident), **figures)
    return watch.finish(result, info.warnings)
