/* Run with the preloaded library: what it does not take reaches the program's cuBLAS unchanged, whether that was linked
 * or opened by name. Usage: preload_host USER CUBLAS PRELOAD */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                          \
  if (!(condition)) {                              \
    fprintf(stderr, "not true: %s\n", #condition); \
    return EXIT_FAILURE;                           \
  }

typedef int (*Sgemm)(void*, int, int, int, int, int, const float*, const float*, int, const float*, int, const float*,
                     float*, int);

static int lies_in(const void* function, const char* path) {
  Dl_info info;
  return dladdr(function, &info) != 0 && strcmp(info.dli_fname, path) == 0;
}

int main(int count, char** paths) {
  const float values[] = {2, 3, 5, 7};
  const int checksum = 1 + 3000 + 10000 + 21000 + 44 + 65 + 102;
  EXPECT(count == 4)

  void* user = dlopen(paths[1], RTLD_NOW | RTLD_LOCAL);
  EXPECT(user != NULL)
  int (*multiply)(const float*, float*) = NULL;
  int (*finds_its_own_dependency)(void) = NULL;
  *(void**)&multiply = dlsym(user, "multiply");
  *(void**)&finds_its_own_dependency = dlsym(user, "finds_its_own_dependency");
  float c = 1;
  EXPECT(multiply(values, &c) == checksum && c == 37)
  EXPECT(finds_its_own_dependency())

  void* cublas = dlopen(paths[2], RTLD_NOW | RTLD_LOCAL);
  Sgemm sgemm = NULL;
  *(void**)&sgemm = dlsym(cublas, "cublasSgemm_v2");
  EXPECT(dlerror() == NULL && lies_in(*(void**)&sgemm, paths[3]))
  c = 1;
  EXPECT(sgemm(NULL, 1, 0, 1000, 2000, 3000, values, values + 1, 4, values + 2, 5, values + 3, &c, 6) == checksum &&
         c == 37)
  EXPECT(!lies_in(dlsym(cublas, "cublasGetMathMode"), paths[3]))
  EXPECT(dlsym(cublas, "cublasCgemm_v2") == NULL && dlerror() != NULL)
  return EXIT_SUCCESS;
}
