"""Runs programs on the imaginary machine of machine.hpp."""

import os
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
BUILD = Path(os.environ.get("GPU_BUILD_DIR", HERE.parents[1] / "build"))
FOLDER = BUILD / "stand_in"


@dataclass
class Run:
    status: int
    out: str
    err: str
    events: list[str]

    @property
    def faults(self):
        return sorted({event for event in self.events if event.startswith("fault")})


def run(command, gpus, check=True, **variables):
    with tempfile.NamedTemporaryFile("r") as log:
        environment = os.environ | {
            "LD_LIBRARY_PATH": str(FOLDER),
            "GPU_LIBRARY": str(FOLDER / "libgpu.so.1"),
            "CUDA_HOME": str(FOLDER / "toolkit"),
            "STAND_IN_GPUS": gpus,
            "STAND_IN_LOG": log.name,
        }
        environment |= {name: str(value) for name, value in variables.items()}
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=300)
        result = Run(done.returncode, done.stdout, done.stderr, log.read().splitlines())
    assert result.status == 0 or not check, (result.err, result.faults)
    return result


def gpucli(*arguments, gpus="90", **variables):
    return run([BUILD / "bin/gpucli", *arguments], gpus, **variables)


def python(program, gpus="90", **variables):
    imports = "import numpy as np, libgpu\nfrom libgpu import cipher, ising, mlp, tensor\n"
    return run([sys.executable, "-c", imports + textwrap.dedent(program)], gpus, **variables)


def every_engine(devices, gpus, **variables):
    return run([sys.executable, HERE / "every_engine.py", *devices.split()], gpus, **variables)
