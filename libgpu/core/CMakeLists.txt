gpu_add_layer(core
  SOURCES context.cpp cpu_context.cpp error.cpp host_memory.cpp memory_pool.cpp parallel.cpp shared_library.cpp simd.cpp
    blas_threads.cpp communicator.cpp cpu_quota.cpp
  HOT transpose.cpp
  USES fmt::fmt-header-only OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
# Without contraction every SIMD level rounds alike, so a seed gives one answer on every processor.
# Without trapping math the compiler may turn the branches of a formula into vector selects.
target_compile_options(gpu_core PUBLIC "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-trapping-math;-fno-math-errno>")
