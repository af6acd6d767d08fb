"""Runs clang-tidy on the sources that a change affects, or on all, and remembers those that it found clean."""

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-22"
SOURCES = (".c", ".cpp", ".cu")
HEADERS = (".h", ".hpp", ".cuh")


def git(*arguments: str) -> list[Path]:
    return [Path(name) for name in subprocess.check_output(["git", *arguments], text=True).splitlines()]


@functools.cache
def includes_of(path: Path) -> list[Path]:
    """The project's own headers that a file includes directly."""
    names = re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M)
    found = (folder / name for name in names for folder in (path.parent, Path(), Path("include")))
    return [each for each in found if each.is_file()]


def affected_by(changed: list[Path], code: list[Path]) -> set[Path]:
    """The changed sources, and those that include a changed header. One that only headers include is followed up."""
    sources, seen, waiting = set(), set(), list(changed)
    while waiting:
        path = waiting.pop()
        if path in seen:
            continue
        seen.add(path)
        if path.suffix in SOURCES:
            sources.add(path)
            continue
        if path.suffix == ".h":
            # Under C++'s rules every typedef would be a finding, so a C header is a source of its own.
            sources.add(path)
        includers = [each for each in code if path in includes_of(each)]
        waiting += [each for each in includers if each.suffix in SOURCES] or includers
    return sources


class Tidy:
    def __init__(self, build: Path) -> None:
        self.build = build
        self.commands = {entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_text())}
        nvcc = re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.*nvcc)$", (build / "CMakeCache.txt").read_text(), re.M)
        self.toolkit = Path(nvcc[1]).resolve().parents[1] if nvcc else None
        rules = "".join(path.read_text() for path in git("ls-files", "*.clang-tidy"))
        self.setup = subprocess.check_output([TIDY, "--version"], text=True) + rules
        (build / "clean").mkdir(exist_ok=True)

    def command_for(self, source: Path) -> list[str] | None:
        """None for a source that needs the CUDA toolkit where there is none."""
        start, root = [TIDY, "--quiet", str(source.resolve())], Path.cwd()
        if source.suffix != ".cu" and str(source.resolve()) in self.commands:
            return [*start, "-p", str(self.build), "--extra-arg=-Wno-unknown-warning-option"]
        if source.suffix == ".h":
            mpi = subprocess.check_output(["mpicc", "--showme:compile"], text=True).replace("-I", "-isystem").split()
            return [*start, "--", "-xc", "-std=c99", f"-I{root}/include", *mpi]
        if self.toolkit is None:
            return None
        if source.suffix == ".cu":
            # clang rejects nvcc's command lines.
            cuda = ["-xcuda", "--cuda-host-only", "--cuda-gpu-arch=sm_90a", "-Wno-unknown-cuda-version"]
            cuda += [f"--cuda-path={self.toolkit}", "-isystem", f"{self.toolkit}/include/cccl"]
            return [*start, "--", "-std=c++20", f"-I{root}", *cuda]
        # This build does not compile it, since it stands in for CUDA or belongs to a script or a test's own project.
        folders = [f"-I{root}", f"-I{root}/include", "-isystem/usr/include/eigen3"]
        return [*start, "--", "-std=c99" if source.suffix == ".c" else "-std=c++20", *folders]

    def fingerprint(self, source: Path) -> str:
        files = [source]
        for path in files:
            files += [each for each in includes_of(path) if each not in files]
        flags = self.commands.get(str(source.resolve()), {}).get("command", "")
        return hashlib.sha256("".join([self.setup, flags, *(path.read_text() for path in files)]).encode()).hexdigest()

    def is_clean(self, source: Path) -> bool:
        command, stamp = self.command_for(source), self.build / "clean" / self.fingerprint(source)
        if command is None or stamp.exists():
            return True
        finished = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if finished.returncode == 0:
            stamp.touch()
        else:
            print(finished.stdout, flush=True)
        return finished.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with a compile command for each source")
    parser.add_argument("files", type=Path, nargs="*", help="treat these as changed; by default all are")
    parser.add_argument("--since", help="treat what differs from this commit as changed")
    arguments = parser.parse_args()

    untracked = git("ls-files", "--others", "--exclude-standard")
    code = [path for path in git("ls-files") + untracked if path.suffix in SOURCES + HEADERS and path.exists()]
    changed = git("diff", "--name-only", arguments.since) + untracked if arguments.since else arguments.files or code
    sources = sorted(affected_by([path for path in changed if path in code], code))
    print(f"clang-tidy: {len(sources)} sources", file=sys.stderr)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(Tidy(arguments.build).is_clean, sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
