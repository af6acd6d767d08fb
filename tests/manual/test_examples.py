"""Runs the shell and C examples of the README and the docs, page by page, in a folder with the files that they name.

tests/bindings runs those in Python and C#, and tests/install installs the packages.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from checkout import CHECKOUT

import libgpu
from libgpu import ising, mlp

BUILD = Path(os.environ.get("GPU_BUILD_DIR", CHECKOUT / "build"))
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
SOURCES = {"c": r"/\* (\S+) \*/", "cpp": r"// (\S+)", "cmake": r"# (\S+)", "slurm": r"#!/bin/bash\n# (\S+)"}
SOURCES["lp"] = r"\\ (\S+)"
ELSEWHERE = {"python", "csharp", "text"}
SMALLER = {"--time-limit 60": "--time-limit 0.3", "--size 4096": "--size 128", "--size 2048": "--size 128"}
VARYING = ("seconds", "search", "found by", "ensemble", "accuracy", "AUC", "columns")
PLAIN = (
    "Dear friend, the treasure lies under the third stone beyond the old mill, where the river turns to the west. "
    "Come alone after dark and bring a lantern, for the path is steep and the keeper of the bridge is not our friend."
)
# What stands in for a program that cannot run inside a test: the test command itself, and a cluster's scheduler.
STAND_INS = {
    "scripts/run": 'exec gpucli "${@:-demo}"',
    "scripts/test": f'ctest --test-dir "{BUILD}" --show-only "$@" | grep -q "Test *#"',
    "bin/sbatch": 'exec bash -eu "$1"',
    "bin/srun": 'exec mpirun -n 2 "$@"',
}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M)


def shortened(script):
    for long, short in SMALLER.items():
        script = script.replace(long, short)
    return script


def make_inputs(folder):
    rng = np.random.default_rng(0)
    ising.Problem.generate("maxcut", 100).write(folder / "graph.txt")
    ising.Problem.generate("qubo", 30).write(folder / "problem.qubo")
    for name in ("a.npy", "b.npy", "b.csv", "c.npy", "logits.npy"):
        libgpu.write_array(folder / name, rng.standard_normal((3, 3)).astype(np.float32))
    values = rng.standard_normal((60, 2))
    table = "length,width,class\n" + "".join(f"{a},{b},{'rose' if a > b else 'iris'}\n" for a, b in values)
    for name in ("flowers.csv", "test.csv", "new.csv"):
        (folder / name).write_text(table)
    mlp.train(mlp.Dataset.read(folder / "flowers.csv"), hidden=4, epochs=1).write(folder / "model.safetensors")
    (folder / "mnist").mkdir()
    np.save(folder / "mnist/X_train.npy", rng.random((40, 28, 28), np.float32))
    np.save(folder / "mnist/y_train.npy", np.arange(40) % 10)

    letters = "abcdefghijklmnopqrstuvwxyz"
    hidden = PLAIN.lower().translate(str.maketrans(letters, letters[12:] + letters[:12])).upper()
    (folder / "latin").mkdir()
    (folder / "latin/one.txt").write_text(PLAIN + " " + letters)
    for name in ("cipher.txt", "more.txt", "words.txt"):
        (folder / name).write_text(hidden)
    (folder / "hebrew.tsv").write_text("שלום\t9\nבית\t5\nמלך\t3\n")
    np.save(folder / "keys.npy", rng.integers(0, 5, (20, len(set(filter(str.isalpha, hidden)))), np.uint8))

    for name, command in STAND_INS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(f"#!/usr/bin/env bash\n{command}\n")
        (folder / name).chmod(0o755)
    (folder / "build").symlink_to(BUILD)
    for name in ("bindings", "libgpu", "CMakeLists.txt", "LICENSE"):
        (folder / name).symlink_to(CHECKOUT / name)


def run(script, folder):
    for program in {"dotnet", "mpirun", "pkg-config"} & set(script.replace("srun", "mpirun").split()):
        if not shutil.which(program) and os.environ.get("CI") != "true":
            pytest.skip(f"there is no {program}")
    environment = os.environ | {
        "HOME": str(folder),
        "PATH": f"{folder}/bin:{BUILD}/bin:{BUILD}/python/bin:{os.environ['PATH']}",
        "CUDA_VISIBLE_DEVICES": "",
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
        "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
        "MSBUILDDISABLENODEREUSE": "1",
        "UseSharedCompilation": "false",
        "GpuOutputDir": str(folder / "csharp"),
        "GpuNativeLibrary": str(BUILD / "lib/libgpu.so.1"),
    }
    command = ["bash", "-euo", "pipefail", "-c", shortened(script)]
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
    assert finished.returncode == 0, script + finished.stdout + finished.stderr
    return finished.stdout


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path):
    """A console block's other lines are what its commands print, but for times and the course of a run."""
    make_inputs(tmp_path)
    script, promised, written = "", [], []
    for language, text in blocks(page):
        if language in SOURCES:
            written.append(re.match(SOURCES[language], text)[1])
            (tmp_path / written[-1]).parent.mkdir(exist_ok=True)
            (tmp_path / written[-1]).write_text(shortened(text))
        elif language == "console":
            script += "".join(re.findall(r"^\$ (.*\n)", text, re.M))
            promised += [line for line in text.splitlines() if not line.startswith(("$ ", *VARYING))]
        elif language == "sh":
            script += text
        else:
            assert language in ELSEWHERE, f"no test runs a block of {language!r}"
    printed = run(script, tmp_path).splitlines()
    assert [line for line in promised if line not in printed] == [], printed
    assert [name for name in written if Path(name).parts[0] not in script] == [], "a source is never built"
