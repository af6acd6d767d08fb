/* A module whose cuBLAS no other module can see. */
#define _GNU_SOURCE
#include <dlfcn.h>

int cublasSgemm_v2(void* handle, int op_a, int op_b, int m, int n, int k, const float* alpha, const float* a, int lda,
                   const float* b, int ldb, const float* beta, float* c, int ldc);

int multiply(const float* values, float* c) {
  return cublasSgemm_v2(0, 1, 0, 1000, 2000, 3000, values, values + 1, 4, values + 2, 5, values + 3, c, 6);
}

/* This is found only if dlsym still knows who called it. */
int finds_its_own_dependency(void) { return dlsym(RTLD_NEXT, "cublasGetMathMode") != 0; }
