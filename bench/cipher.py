"""The cipher engine's speed and accuracy. --data is a folder with the public ciphers, texts and word lists."""

import argparse
import gzip
import random
import re
import statistics
import string
import tempfile
from collections import Counter
from pathlib import Path

from harness import Row, build_original, figures_of, find_program, gpucli, main, output_of

# What the original's source includes, and a program that times it on the work of cipher_bench.
DECLARATIONS = """#pragma once
#include <stdexcept>
#include <vector>
struct StaticTranslator {
  using Matrix = std::vector<std::vector<int>>;
  static void performMatrixMultiplicationCuda(const Matrix&, const Matrix&, Matrix&);
  static void performBatchMatrixMultiplicationCuda(const Matrix&, const std::vector<Matrix>&, std::vector<Matrix>&);
};
"""
DRIVER = """#include <chrono>
#include <cstdio>
int main() {
  StaticTranslator::Matrix words(100, std::vector<int>(27));
  std::vector<StaticTranslator::Matrix> mappings(10000, {27, std::vector<int>(27)}), results;
  for (auto& word : words) for (int& bit : word) bit = rand() % 5 == 0;
  for (auto& mapping : mappings) for (auto& row : mapping) row[rand() % 27] = 1;
  for (int run = 0; run < 6; ++run) {
    const auto start = std::chrono::steady_clock::now();
    StaticTranslator::performBatchMatrixMultiplicationCuda(words, mappings, results);
    printf("%g\\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / 10000);
  }
}
"""


def data(options: argparse.Namespace, name: str) -> Path:
    if options.data is None:
        raise SystemExit("this part needs --data")
    return Path(options.data / name)


def letters_of(text: str) -> str:
    return re.sub("[^A-Z]", "", text.upper())


def share_right(found: str, known: str) -> float:
    return sum(a == b for a, b in zip(letters_of(found), letters_of(known), strict=True)) / len(letters_of(known))


def solves(options: argparse.Namespace, limit: float, runs: int, *paths: Path) -> list[tuple[float, str]]:
    lines = output_of(
        find_program("cipher_bench"), options.device, options.threads, "solve", limit, runs, *paths
    ).splitlines()
    return [(float(seconds), text) for seconds, text in (line.split(" ", 1) for line in lines)]


def known_runs(options: argparse.Namespace, name: str, limit: float, runs: int) -> tuple[list[float], list[float]]:
    """The seconds and the share of right letters of each seed."""
    plaintext = data(options, f"{name}.plain.txt").read_text()
    results = solves(options, limit, runs, data(options, f"{name}.cipher.txt"))
    return [seconds for seconds, _ in results], [share_right(text, plaintext) for _, text in results]


def translate(options: argparse.Namespace) -> list[Row]:
    theirs = None
    if options.original is not None:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "StaticTranslator.h").write_text(DECLARATIONS)
            (folder / "main.cu").write_text(f'#include "{options.original.resolve()}"\n{DRIVER}')
            theirs = (
                statistics.median(map(float, output_of(build_original(folder / "main.cu", folder)).split()[1:])) * 1e9
            )
    rates = figures_of("cipher_bench", options.device, options.threads, "translate")
    return [
        Row(f"100 words, 10,000 mappings, {memory} host to host", "ns a mapping", 1e9 / rate, theirs)
        for memory, rate in rates.items()
    ]


def keys(options: argparse.Namespace) -> list[Row]:
    figures = figures_of(
        "cipher_bench",
        options.device,
        options.threads,
        "keys",
        data(options, "voynich_top100.txt"),
        data(options, "tanakh_lexicon.tsv.gz"),
    )
    titles = {"tenth": "10 million keys", "all": "100 million keys", "controlled": "100 million keys, with 8 controls"}
    return [
        Row(title, "million a second", figures[name] / 1e6, note=f"{figures[name + '_memory'] / 1e6:.0f} MB")
        for name, title in titles.items()
    ]


def z408(options: argparse.Namespace) -> list[Row]:
    limit, runs = (2.0, 20) if options.device == "cpu" else (0.2, 100)
    seconds, shares = known_runs(options, "z408", limit, runs)
    note = f"median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s"
    return [
        Row(f"Z408, {runs} runs of {limit} s", "with 95% of letters", sum(share >= 0.95 for share in shares), note=note)
    ]


def famous(options: argparse.Namespace) -> list[Row]:
    rows = []
    for name in ("z408", "goldbug", "beale2", "z340_untransposed"):
        seconds, shares = known_runs(options, name, 0, 5)
        rows.append(
            Row(
                f"{name}, worst of 5 seeds",
                "% right",
                100 * min(shares),
                note=f"median {statistics.median(seconds):.2f} s",
            )
        )
    return rows


def novel(options: argparse.Namespace) -> str:
    return gzip.decompress(data(options, "en_frankenstein.txt.gz").read_bytes()).decode()


def lengths(options: argparse.Namespace) -> list[Row]:
    """Random passages without spaces, each under its own random key."""
    text = letters_of(novel(options))
    draws = random.Random(1)
    rows = []
    for length in (32, 48, 64, 96, 128, 256):
        passages = [text[start : start + length] for start in draws.sample(range(len(text) - length), 50)]
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder) / str(i) for i in range(len(passages))]
            for path, passage in zip(paths, passages, strict=True):
                path.write_text(
                    passage.translate(
                        str.maketrans(string.ascii_uppercase, "".join(draws.sample(string.ascii_uppercase, 26)))
                    )
                )
            results = solves(options, 0, 1, *paths)
        right = statistics.mean(
            share_right(found, passage) for (_, found), passage in zip(results, passages, strict=True)
        )
        rows.append(
            Row(
                f"{length} letters, mean of 50",
                "% right",
                100 * right,
                note=f"median {statistics.median(seconds for seconds, _ in results):.3f} s",
            )
        )
    return rows


def match(options: argparse.Namespace) -> list[Row]:
    lexicon = data(options, "tanakh_lexicon.tsv.gz")
    hebrew = gzip.decompress(lexicon.read_bytes()).decode().split()[::2]
    alphabet = "".join(sorted(set("".join(hebrew))))
    key = str.maketrans(alphabet, "".join(random.Random(1).sample(string.ascii_lowercase + "þ", len(alphabet))))
    lists = {
        "Hebrew under a planted key": [word.translate(key) for word in hebrew[:100]],
        "English": [word for word, _ in Counter(re.findall("[a-z]+", novel(options).lower())).most_common(100)],
        "Voynich": data(options, "voynich_top100.txt").read_text().split(),
    }
    rows = []
    with tempfile.NamedTemporaryFile() as file:
        for name, words in lists.items():
            Path(file.name).write_text("\n".join(words), encoding="utf-8")
            for flags in ([], ["--mode", "sets"]):
                run = gpucli("cipher", "match", file.name, "--lexicon", lexicon, "--device", options.device, *flags)
                verdict = "clear" if run["significant"] else "no evidence"
                controls = run["control_hits"]
                note = f"controls {min(controls)} to {max(controls)}: {verdict}; {run['seconds']:.2f} s"
                rows.append(Row(f"{name}, {run['mode']}", "hits of 100", run["hits"], note=note))
    return rows


if __name__ == "__main__":
    main(__doc__, {part.__name__: part for part in (translate, keys, z408, famous, lengths, match)})
