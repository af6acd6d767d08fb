import os
from pathlib import Path

import numpy as np
import pytest

import libgpu

# Without this, scikit-learn skips one of its estimator checks. SciPy reads it as it is imported.
os.environ.setdefault("SCIPY_ARRAY_API", "1")
OPEN_MPI = (Path(__file__).parent / "support/open_mpi.env").read_text()
os.environ.update(line.split("=") for line in OPEN_MPI.splitlines() if "=" in line)


def pytest_configure(config):
    # An exception that is lost in a callback or a finaliser is a failure.
    config.addinivalue_line("filterwarnings", "error::pytest.PytestUnraisableExceptionWarning")
    config.addinivalue_line("filterwarnings", "error::pytest.PytestUnhandledThreadExceptionWarning")


@pytest.fixture
def gpu():
    if not any(device.backend == "cuda" for device in libgpu.devices()):
        pytest.skip("there is no CUDA GPU")
    return "cuda:0"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return "cpu" if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture
def context(device):
    with libgpu.Context(device, threads=2) as made:
        yield made


@pytest.fixture
def rng():
    return np.random.default_rng(1)
