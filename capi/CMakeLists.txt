add_library(gpu_capi OBJECT
  cipher.cpp cipher_inputs.cpp core.cpp gemm.cpp ising.cpp ising_answers.cpp ising_model.cpp mlp.cpp ranks.cpp
  tensor.cpp tensor_operations.g.cpp)
set_target_properties(gpu_capi PROPERTIES UNITY_BUILD OFF) # Each file uses its own engine's namespace.
target_include_directories(gpu_capi PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gpu_capi PUBLIC gpu_charts gpu_cipher gpu_gemm gpu_ising gpu_mlp gpu_optimize gpu_ranks gpu_tensor)
target_compile_definitions(gpu_capi PRIVATE GPU_VERSION="${PROJECT_VERSION}")

add_library(gpu SHARED)
add_library(gpu::gpu ALIAS gpu)
target_include_directories(gpu PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(gpu PRIVATE gpu_capi)
# Hidden visibility alone would leak the static CUDA runtime and template instances.
target_link_options(gpu PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gpu PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
