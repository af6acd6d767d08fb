/* What the stand-in for cuBLAS exports, and the module that uses it. */
#ifndef GPU_TESTS_PRELOAD_EXPORTS_H
#define GPU_TESTS_PRELOAD_EXPORTS_H

int cublasGetStream_v2(void* handle, void** stream);
int cublasGetMathMode(void* handle, int* mode);
int cublasSgemm_v2(void* handle, int op_a, int op_b, int m, int n, int k, const float* alpha, const float* a, int lda,
                   const float* b, int ldb, const float* beta, float* c, int ldc);

int multiply(const float* values, float* c);
int finds_its_own_dependency(void);

#endif
