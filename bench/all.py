"""Makes every figure that this machine can, keeps them in JSON, and rewrites the manual's tables from that."""

import argparse
import datetime
import fnmatch
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import TOP, gpucli, output_of
from publish import publish
from runs import RUNS


def commit() -> str:
    if (TOP / ".libgpu-bundle").exists():
        return (TOP / ".libgpu-bundle").read_text().strip()
    return output_of("git", "describe", "--always", "--dirty", folder=TOP).strip()


def measure(name: str, device: dict[str, Any], options: argparse.Namespace) -> dict[str, Any] | None:
    """Each run has a process of its own, so that no peer's threads or memory outlive it. None if it failed."""
    run = RUNS[name]
    with tempfile.NamedTemporaryFile() as rows:
        command = [sys.executable, TOP / f"bench/{run.script}.py", *run.parts.split(), "--device", device["backend"]]
        command += ["--data", options.data / run.engine] if options.data else []
        command += ["--original", options.originals / run.original] if options.originals and run.original else []
        if subprocess.call([*map(str, command), "--json", rows.name]) != 0:
            return None
        cores = f", {device['processors']} cores" if device["backend"] == "cpu" else ""
        return {"device": device["name"] + cores, "date": str(datetime.date.today()), "rows": json.load(rows)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="The runs: " + ", ".join(RUNS))
    parser.add_argument("patterns", nargs="*", help="only the runs that match one, such as 'gemm-*' or '*-cpu'")
    parser.add_argument(
        "--data", type=Path, help="a folder with the public data in ising/, models/, mnist/, tables/ and cipher/"
    )
    parser.add_argument("--originals", type=Path, help="a folder with the sources of the programs that libgpu replaces")
    parser.add_argument("--json", type=Path, default=TOP / "bench/results.json", help="where the results are kept")
    parser.add_argument("--take", type=Path, help="measure nothing, and take the results of another machine's JSON")
    options = parser.parse_args()
    for pattern in options.patterns:
        if not fnmatch.filter(RUNS, pattern):
            parser.error(f"no run matches {pattern!r}")
    chosen = [name for name in RUNS if any(fnmatch.fnmatch(name, each) for each in options.patterns or ["*"])]
    results = json.loads(options.json.read_text()) if options.json.exists() else {}

    def keep(new: dict[str, Any]) -> None:
        results.update(new)
        options.json.write_text(json.dumps(dict(sorted(results.items())), indent=1, ensure_ascii=False) + "\n")

    failed = []
    if options.take:
        keep({name: result for name, result in json.loads(options.take.read_text()).items() if name in chosen})
    else:
        devices = {device["backend"]: device for device in reversed(gpucli("info")["devices"])}
        measured_at = commit()
        for name in chosen:
            device = devices.get(name.rsplit("-", 1)[1])
            print(f"\n{name}" + (": skipped, for want of a GPU" if device is None else ""), flush=True)
            if device and (result := measure(name, device, options)):
                keep({name: {"commit": measured_at, **result}})
            elif device:
                failed.append(name)
    if (TOP / "docs").exists():
        publish(results, TOP)
    if failed:
        raise SystemExit("these failed, and keep their last results: " + ", ".join(failed))


if __name__ == "__main__":
    main()
