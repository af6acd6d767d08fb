"""Each reader on a file of its usual size and on one ten times as large, in a process of its own."""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from harness import Row, main, output_of, use_own_binding

# Prints the seconds of one read, and by how much it raised the process's peak.
MEASURE = """
import sys, time, warnings
import libgpu
from libgpu import cipher, ising, mlp, tensor
def peak():
    return next(int(line.split()[1]) * 1024 for line in open("/proc/self/status") if line.startswith("VmHWM"))
warnings.simplefilter("ignore")
path, before, start = sys.argv[2], peak(), time.process_time()
eval(sys.argv[1])
print(time.process_time() - start, peak() - before)
"""
DRAW = random.Random(0)


def edges(count: int, form: str) -> Iterator[str]:
    return (form.format(i + 1, i + 2 + DRAW.randrange(9), DRAW.randint(1, 99)) for i in range(count))


def words(count: int) -> Iterator[str]:
    return ("".join(DRAW.choices("etaoinshrdlucmfwypvbg", k=DRAW.randint(2, 9))) for _ in range(count))


def rows(count: int) -> Iterator[str]:
    return (",".join(f"{DRAW.random():.4f}" for _ in range(20)) + f",{at % 3}" for at in range(count))


PROBLEM = "ising.Problem.read(path)"
# The call, the usual number of items, and the lines of a file of so many.
READERS: dict[str, tuple[str, int, Callable[[int], Iterable[str]]]] = {
    "G-set": (PROBLEM, 200_000, lambda n: [f"{n + 10} {n}", *edges(n, "{} {} {}")]),
    "qbsolv": (PROBLEM, 200_000, lambda n: [f"p qubo 0 {n + 11} 0 {n}", *edges(n, "{} {} {}")]),
    "dimod COO": (PROBLEM, 200_000, lambda n: ["# vartype=SPIN", *edges(n, "{} {} {}")]),
    "Matrix Market": (
        PROBLEM,
        200_000,
        lambda n: [
            "%%MatrixMarket matrix coordinate real symmetric",
            f"{n + 10} {n + 10} {n}",
            *edges(n, "{1} {0} {2}"),
        ],
    ),
    "DIMACS": (PROBLEM, 200_000, lambda n: [f"p edge {n + 10} {n}", *edges(n, "e {} {}")]),
    "Named edges": (PROBLEM, 200_000, lambda n: edges(n, "v{} v{} {}")),
    "Table as an array": ("libgpu.read_array(path)", 20_000, rows),
    "Table for training": ("mlp.Dataset.read(path)", 20_000, rows),
    "Table of words": ("mlp.Dataset.read(path)", 50_000, lambda n: ["word,class", *(f"{w},{w[0]}" for w in words(n))]),
    "Ciphertext": ("cipher.Ciphertext.read(path)", 50_000, words),
    "Word list": ("cipher.WordList.read(path)", 50_000, words),
    "Corpus": ("cipher.LanguageModel.from_files(path)", 100_000, words),
    "Key in lines": ("cipher.read_key(path)", 400, lambda n: (f"{at} e" for at in range(n))),
    "Key in JSON": ("cipher.read_key(path)", 400, lambda n: [json.dumps({str(at): "e" for at in range(n)})]),
}


def text(_: argparse.Namespace) -> Iterator[Row]:
    use_own_binding()
    finder = f"import sys; sys.path[:0] = {sys.path[:2]!r}"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        for name, (call, usual, lines) in READERS.items():
            figures = []
            for count in (usual, 10 * usual):
                path.write_text("\n".join(lines(count)) + "\n")
                seconds, peak = map(float, output_of(sys.executable, "-c", finder + MEASURE, call, path).split())
                figures.append((seconds, peak / 1e6, path.stat().st_size / 1e6))
            note = "; ".join(f"{size:.3g} MB in {seconds:.2g} s and {peak:.0f} MB" for seconds, peak, size in figures)
            yield Row(name, "times as long at ten times the items", figures[1][0] / figures[0][0], note=note)


if __name__ == "__main__":
    main(__doc__, {"text": text})
