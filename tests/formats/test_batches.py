"""gpucli multiplies NumPy's arrays of any rank as NumPy does."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

GPUCLI = Path(os.environ["GPU_BUILD_DIR"]) / "bin/gpucli"


def multiply(folder, *flags, **arrays):
    for name, array in arrays.items():
        np.save(folder / name, array)
    command = [GPUCLI, "gemm", "multiply", "a.npy", "b.npy", "--out", "out.npy", *flags]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("shapes", [((2, 1, 3, 4), (5, 4, 2)), ((4,), (2, 3, 4, 2)), ((1, 3, 4), (6, 4, 1))])
def test_batches_are_broadcast(shapes, dtype, rng, tmp_path):
    a, b = (rng.integers(-9, 10, shape).astype(dtype) for shape in shapes)
    assert multiply(tmp_path, a=a, b=b).returncode == 0
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), a @ b, strict=True)


def test_a_batch_is_transposed_and_added_to(rng, tmp_path):
    a, b, c = rng.random((2, 1, 4, 3)), rng.random((5, 4, 2)), rng.random((2, 5, 3, 2))
    assert multiply(tmp_path, "--transpose-a", "--c", "c.npy", a=a, b=b, c=c).returncode == 0
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), a.swapaxes(2, 3) @ b + c)


def test_batches_that_do_not_fit_are_both_named(tmp_path):
    refusal = multiply(tmp_path, a=np.ones((2, 3, 4, 4)), b=np.ones((2, 4, 4))).stderr
    assert "a.npy is 2 by 3 times 4 by 4, and B, b.npy is 2 times 4 by 4" in refusal
