"""How often `gpucli cipher solve` reads a cipher whose family and language it is not told."""

import argparse
import difflib
import gzip
import itertools
import math
import re
import statistics
import subprocess
import tempfile
import time
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cipher import data, novel
from cipher_makers import HARD, SUPPORTED, UNSUPPORTED, Draws, Maker, homophonic, on_a_route, substitution
from harness import Row, gpucli, main

LANGUAGES = ("en", "de", "fr", "es", "it", "la")
HELD_OUT = 100_000  # The bytes at the end of each corpus that scripts/language-models leaves out.
CASES = (
    "caesar_attack horacemann german spanish autokey97 kryptos1 kryptos2 quagmire3_p127 railfence kryptos3 "
    "columnar_dickens playfair_pride borg_0011v copiale_p074 z340_raw"
)


def folded(text: str) -> str:
    return unicodedata.normalize("NFKD", text.upper().replace("Æ", "AE").replace("Œ", "OE"))


def letters_of(text: str) -> str:
    return re.sub("[^A-Z]", "", folded(text))


def held_out(options: argparse.Namespace, language: str) -> str:
    if language == "en":
        return novel(options)[2000:]
    return gzip.decompress(data(options, f"{language}_train.txt.gz").read_bytes())[-HELD_OUT:].decode(errors="ignore")


def solve(options: argparse.Namespace, cipher: Path | str, *flags: object) -> dict[str, Any]:
    """The JSON, with the whole process's time as `seconds`."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(cipher.read_bytes() if isinstance(cipher, Path) else cipher.encode())
        start = time.perf_counter()
        run = gpucli(
            "cipher", "solve", file.name, "--device", options.device, "--threads", options.threads, "--quiet", *flags
        )
        return {**run, "seconds": time.perf_counter() - start}


@dataclass
class Trial:
    language: str
    share: float  # Of its letters that are in their places.
    run: dict[str, Any]

    @property
    def right(self) -> bool:
        return self.share >= 0.9


def trial(
    options: argparse.Namespace,
    maker: Maker,
    language: str,
    text: str,
    length: int,
    draws: Draws,
    *flags: object,
) -> Trial:
    start = draws.randrange(len(text) - length)
    cipher, plain = maker(text[start : start + length], draws)
    run = solve(options, cipher, *flags)
    right = sum(a == b for a, b in zip(letters_of(run["plaintext"]), plain, strict=False))
    return Trial(language, right / len(plain), run)


def cases(options: argparse.Namespace) -> Iterator[Row]:
    """Historical pages have signs for punctuation and for groups of letters, so the texts are aligned first."""
    for name in CASES.split():
        run = solve(options, data(options, f"{name}.cipher.txt"))
        known = letters_of(data(options, f"{name}.plain.txt").read_text())
        blocks = difflib.SequenceMatcher(
            None, letters_of(run["plaintext"]), known, autojunk=False
        ).get_matching_blocks()
        verdict = "confident" if run["confident"] else "not confident"
        note = f"{run['family']}, {run['language']}, {verdict}; {run['seconds']:.1f} s"
        yield Row(name, "% right", 100 * sum(block.size for block in blocks) / len(known), note=note)


def words_of(text: str) -> list[str]:
    return re.findall("[A-Z]+", re.sub("['\u2019\u0300-\u036f]", "", folded(text)))


def trials_of(options: argparse.Namespace, name: str, each: int, *flags: object) -> list[Trial]:
    """Keywords are words of six letters or more from the held-out text, except in the hard ciphers."""
    maker, length = (SUPPORTED | HARD)[name]
    draws = Draws(name)
    trials = []
    for language in LANGUAGES:
        words = words_of(held_out(options, language))
        draws.words = [word for word in words if name in SUPPORTED and len(word) >= 6]
        trials += [trial(options, maker, language, "".join(words), length, draws, *flags) for _ in range(each)]
    return trials


def row_of(title: str, trials: list[Trial]) -> Row:
    seconds = [one.run["seconds"] for one in trials]
    confident = sum(one.run["confident"] for one in trials)
    note = f"{confident} confident; median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s"
    return Row(title, f"read of {len(trials)}", sum(one.right for one in trials), note=note)


def families(options: argparse.Namespace) -> Iterator[Row]:
    """Twenty keys for each family and language, which takes half an hour."""
    everything: list[Trial] = []
    for name, (_, length) in SUPPORTED.items():
        trials = trials_of(options, name, 20)
        everything += trials
        row = row_of(f"{name}, {length} letters", trials)
        fewest = min(sum(one.right for one in trials if one.language == language) for language in LANGUAGES)
        row.note = f"at least {fewest} in each language; {row.note}"
        yield row
    for language in LANGUAGES:
        own = [one for one in everything if one.language == language]
        named = sum(one.right and one.run["language"] == language for one in own)
        yield Row(
            f"All families, {language}",
            f"read of {len(own)}",
            sum(one.right for one in own),
            note=f"{named} with the language named",
        )
    sure = [one for one in everything if one.run["confident"]]
    yield Row("Confident readings", f"wrong of {len(sure)}", sum(not one.right for one in sure))


def hard(options: argparse.Namespace) -> Iterator[Row]:
    """One key for each language."""
    for name, (_, length) in HARD.items():
        yield row_of(f"{name}, {length} letters", trials_of(options, name, 1, "--time-limit", options.seconds or 15))


def many_symbols(options: argparse.Namespace) -> Iterator[Row]:
    """Passages of 300 to 650 letters, with 0.3 to 0.4 symbols a letter. A few of a key's symbols go unused."""
    text, draws, count = letters_of(novel(options)), Draws("many symbols"), 12
    trials = []
    for number in 2 * list(range(count)):
        length, wanted = draws.randint(300, 650), 0.3 + 0.1 * (number + 0.5) / count
        symbols = next(each for each in itertools.count(1) if each * (1 - math.exp(-length / each)) >= wanted * length)
        trials.append(
            trial(options, homophonic(symbols), "en", text, length, draws, "--time-limit", options.seconds or 5)
        )
    title = "Homophonic with 0.3 to 0.4 symbols a letter"
    yield row_of(title, trials)
    shares = [100 * one.share for one in trials]
    yield Row(f"{title}: letters", "% right", statistics.mean(shares), note=" ".join(f"{each:.0f}" for each in shares))


def like_the_z340(options: argparse.Namespace) -> Iterator[Row]:
    text, draws = letters_of(novel(options)), Draws("like the Z340")
    maker, limit = on_a_route(homophonic(63)), options.seconds or 30
    trials = [trial(options, maker, "en", text, 340, draws, "--time-limit", limit) for _ in range(10)]
    yield row_of("63 symbols on an unknown route or period, 340 letters", trials)


def unsupported(options: argparse.Namespace) -> Iterator[Row]:
    texts = {language: letters_of(held_out(options, language)) for language in LANGUAGES}
    for name, maker in UNSUPPORTED.items():
        draws = Draws(name)
        trials = [
            trial(options, maker, language, texts[language], length, draws, "--time-limit", options.seconds or 2)
            for length, language in zip((30, 45, 60, 80, 100, 130, 160, 200, 300, 400), itertools.cycle(LANGUAGES))
        ]
        wrong = [one.run for one in trials if not one.right]
        note = f"the most saved is {max(run['saving'] for run in wrong):.0f} nats"
        yield Row(
            f"{name}, 30 to 400 letters",
            f"confident and wrong of {len(trials)}",
            sum(run["confident"] for run in wrong),
            note=note,
        )


def spans_of(words: list[str]) -> set[tuple[int, int]]:
    return set(itertools.pairwise(itertools.accumulate(map(len, words), initial=0)))


def word_breaks(options: argparse.Namespace) -> Iterator[Row]:
    """A word is right if both of its ends are, and it has no break inside."""
    for language in LANGUAGES:
        words = words_of(held_out(options, language))
        found = solve(options, "".join(words), "--family", "caesar", "--language", language)["words"].split()
        right = len(spans_of(words) & spans_of(found))
        name = "Frankenstein" if language == "en" else f"Held-out text, {language}"
        yield Row(
            f"{name}, {len(words):,} words",
            "% right",
            100 * right / len(words),
            note=f"{100 * right / len(found):.1f}% of those found are words of it",
        )


def cryptograms(options: argparse.Namespace) -> Iterator[Row]:
    """English under a random alphabet. With --original, that gpucli is timed beside it."""
    text = re.sub("[^A-Z]+", " ", folded(held_out(options, "en")))
    draws = Draws(1)
    for length, spaced in itertools.product((60, 120, 300), (True, False)):
        seconds, theirs = [], []
        for _ in range(9):
            words = text[draws.randrange(len(text) - 2 * length) :][: 2 * length].split()[1:]
            letters = iter(substitution("".join(words), draws)[0][:length])
            cipher = (" " if spaced else "").join("".join(itertools.islice(letters, len(word))) for word in words)
            seconds.append(solve(options, cipher)["seconds"])
            if options.original and options.original.exists():
                start = time.perf_counter()
                command = [
                    options.original,
                    "cipher",
                    "solve",
                    "-",
                    "--device",
                    options.device,
                    "--threads",
                    str(options.threads),
                ]
                subprocess.run(command, input=cipher.encode(), check=True, capture_output=True)
                theirs.append(time.perf_counter() - start)
        yield Row(
            f"{length} letters {'with' if spaced else 'without'} spaces, median of 9",
            "s",
            statistics.median(seconds),
            statistics.median(theirs) if theirs else None,
        )


if __name__ == "__main__":
    parts = (cases, families, hard, many_symbols, like_the_z340, unsupported, word_breaks, cryptograms)
    main(__doc__, {part.__name__.replace("_", "-"): part for part in parts})
