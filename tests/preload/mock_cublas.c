/* Stands in for cuBLAS. Its product returns a checksum of its arguments, and its handle allows TF32. */
#include "exports.h"

int cublasGetStream_v2(void* handle, void** stream) {
  *stream = handle;
  return 0;
}

int cublasGetMathMode(void* handle, int* mode) {
  (void)handle;
  *mode = 3;
  return 0;
}

int cublasSgemm_v2(void* handle, int op_a, int op_b, int m, int n, int k, const float* alpha, const float* a, int lda,
                   const float* b, int ldb, const float* beta, float* c, int ldc) {
  (void)handle;
  *c = (*alpha * *a * *b) + (*beta * *c);
  return op_a + (2 * op_b) + (3 * m) + (5 * n) + (7 * k) + (11 * lda) + (13 * ldb) + (17 * ldc);
}
