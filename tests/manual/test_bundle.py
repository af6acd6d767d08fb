"""The `test` script of a bundle, with a stand-in for compute-sanitizer that notes what it is given."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from checkout import CHECKOUT

PROGRAMS = Path(os.environ["GPU_LIBRARY"]).parent.parent / "bin"
# Arguments 1 to 6 are the sanitizer's own. Like the real one, it fails a program that has no test to run.
SANITIZER = """#!/bin/bash
shift 6
name=$(basename "$1")
echo "$name"
[[ $name != "$FINDING_IN" ]] && { [[ $name == c_demo ]] || "$@" --gtest_list_tests | grep -q '^ '; }
"""


@pytest.fixture
def sanitize(tmp_path):
    (tmp_path / "bin").symlink_to(PROGRAMS)
    shutil.copy(CHECKOUT / "scripts/lib/bundled-test", tmp_path / "test")
    (tmp_path / "compute-sanitizer").write_text(SANITIZER)
    (tmp_path / "compute-sanitizer").chmod(0o755)

    def run(*arguments, finding_in=""):
        environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "FINDING_IN": finding_in}
        command = [tmp_path / "test", "--sanitize", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)

    return run


@pytest.mark.parametrize("tool", ["memcheck", "racecheck"])
def test_a_sanitizer_gets_every_engine_and_no_ranks(sanitize, tool):
    finished = sanitize(tool)
    assert finished.returncode == 0, finished.stderr
    programs = set(finished.stdout.split())
    assert programs >= {"unit_tests", "product_tests", "tensor_tests", "mlp_tests", "cipher_tests", "c_demo"}
    assert "mpi_tests" not in programs


def test_a_finding_or_a_filter_that_matches_nothing_fails(sanitize):
    assert sanitize("memcheck", finding_in="mlp_tests").returncode == 1
    finished = sanitize("memcheck", "Absent.*")
    assert (finished.returncode, finished.stderr) == (1, "no test matches Absent.*\n")
