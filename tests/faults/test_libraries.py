"""The libraries that are loaded on first use, each in a process of its own."""

import os
import re
import shutil
import subprocess
import sys

from libgpu._native.library import library_path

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


def compile_library(source, path):
    subprocess.run(["cc", "-shared", "-fPIC", "-fopenmp", "-xc", "-", "-o", path], input=source, text=True, check=True)


def product_with(openblas, **more):
    variables = os.environ | {"GPU_OPENBLAS": str(openblas)} | more
    return subprocess.run(
        [sys.executable, "-c", PRODUCT], env=variables, check=True, capture_output=True, text=True
    ).stdout


def test_an_openmp_build_of_openblas_gets_one_thread_and_the_program_keeps_its_own(tmp_path):
    library = tmp_path / "libopenblas.so"
    compile_library(OPENMP_BUILD, library)
    assert product_with(library) == "1.0 7\n"


def test_openblas_is_found_in_its_python_package(tmp_path):
    for folder in ("libgpu/lib", "scipy_openblas32/lib"):
        (tmp_path / folder).mkdir(parents=True)
    shutil.copy(library_path(), tmp_path / "libgpu/lib/libgpu.so.1")
    compile_library(
        re.sub(r"\b(?=cblas_|openblas_)", "scipy_", OPENMP_BUILD.replace("return 2;", "return 1;")),
        tmp_path / "scipy_openblas32/lib/libscipy_openblas.so",
    )
    assert product_with("", GPU_LIBRARY=str(tmp_path / "libgpu/lib/libgpu.so.1")).startswith("1.0 ")


def test_a_named_openblas_that_cannot_be_used_is_an_error(tmp_path):
    assert f"GPU_OPENBLAS names {tmp_path}/missing.so" in product_with(tmp_path / "missing.so")
    assert "cblas_" in product_with("libm.so.6")
    assert product_with("none") == "200.0 7\n"
