"""A ciphertext's statistics."""

from dataclasses import dataclass

from libgpu._generated_enums import CipherFamily
from libgpu._native.calls import native
from libgpu.cipher._language import LanguageModel
from libgpu.cipher._text import Ciphertext


@dataclass(frozen=True)
class Analysis:
    """What a ciphertext shows without a search."""

    families: dict[CipherFamily, float]
    """Those that it can be of, the likeliest first, each with its probability."""
    periods: dict[int, float]
    """The likely lengths of a repeating key, the likeliest first, each with the index of coincidence in its columns."""
    index_of_coincidence: float
    entropy: float
    """Of single symbols, in bits."""


def analyze(text: Ciphertext | str, *, model: LanguageModel | None = None) -> Analysis:
    """Gives a cipher's statistics and its likely families. Without a `model`, it may be in any built-in language."""
    analysis = native.gpu_cipher_analyze(Ciphertext(text) if isinstance(text, str) else text, model)
    info = native.gpu_cipher_analysis_get_info(analysis)
    families = info.enumerators("families", info.family_count)
    periods = info.integers("periods", info.period_count)
    return Analysis(
        families=dict(zip(families, info.array("probabilities", info.family_count).tolist(), strict=True)),
        periods=dict(zip(periods, info.array("period_coincidences", info.period_count).tolist(), strict=True)),
        **info.pick("index_of_coincidence", "entropy"),
    )
