"""The libraries that are loaded on first use, each in a process of its own."""

import os
import subprocess
import sys

# It treats threads as the OpenMP build of OpenBLAS does, and its product is the number that it would have used.
OPENMP_BUILD = """
#include <omp.h>
static int own = 2;
int openblas_get_parallel(void) { return 2; }
int openblas_get_num_threads(void) { return own; }
void openblas_set_num_threads(int count) { omp_set_num_threads(own = count); }
void cblas_dgemm(void) {}
void cblas_sgemm(int layout, int op_a, int op_b, int m, int n, int k, float alpha, const float* a, int lda,
                 const float* b, int ldb, float beta, float* c, int ldc) {
  *c = omp_get_max_threads();
}
"""
PRODUCT = """
import ctypes, numpy, libgpu
openmp = ctypes.CDLL("libgomp.so.1")
openmp.omp_set_num_threads(7)
ones = numpy.ones((200, 200), numpy.float32)
try:
    print(libgpu.gemm(ones, ones, context=libgpu.Context("cpu", threads=1))[0, 0], openmp.omp_get_max_threads())
except libgpu.Error as error:
    print(error)
"""


def product_with(openblas):
    variables = os.environ | {"GPU_OPENBLAS": str(openblas)}
    return subprocess.run(
        [sys.executable, "-c", PRODUCT], env=variables, check=True, capture_output=True, text=True
    ).stdout


def test_an_openmp_build_of_openblas_gets_one_thread_and_the_program_keeps_its_own(tmp_path):
    library = tmp_path / "libopenblas.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-fopenmp", "-xc", "-", "-o", library], input=OPENMP_BUILD, text=True, check=True
    )
    assert product_with(library) == "1.0 7\n"


def test_a_named_openblas_that_cannot_be_used_is_an_error(tmp_path):
    assert f"GPU_OPENBLAS names {tmp_path}/missing.so" in product_with(tmp_path / "missing.so")
    assert "cblas_" in product_with("libm.so.6")
    assert product_with("none") == "200.0 7\n"
