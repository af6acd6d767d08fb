if(GPU_HAS_CUDA AND TARGET CUDA::cublas)
  add_executable(gemm_bench gemm.cpp)
  target_link_libraries(gemm_bench PRIVATE gpu CUDA::cublas CUDA::cudart_static fmt::fmt-header-only OpenMP::OpenMP_CXX)
endif()

add_executable(tensor_bench tensor.c)
target_link_libraries(tensor_bench PRIVATE conv_net)

add_executable(cipher_bench cipher.cpp)
target_link_libraries(cipher_bench PRIVATE gpu fmt::fmt-header-only OpenMP::OpenMP_CXX)

add_executable(overhead_bench overhead.cpp)
target_link_libraries(overhead_bench PRIVATE gpu)
