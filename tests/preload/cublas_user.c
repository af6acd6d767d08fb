/* A module whose cuBLAS no other module can see. */
#include <dlfcn.h>

#include "exports.h"

int multiply(const float* values, float* c) {
  return cublasSgemm_v2(0, 1, 0, 1000, 2000, 3000, values, values + 1, 4, values + 2, 5, values + 3, c, 6);
}

/* This is found only if dlsym still knows who called it. */
int finds_its_own_dependency(void) { return dlsym(RTLD_NEXT, "cublasGetMathMode") != 0; }
