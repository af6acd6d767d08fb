gpu_add_layer(cuda
  SOURCES devices.cpp
  CUDA blas.cpp cards.cpp check.cpp context.cpp graph.cpp transfer.cpp
  WITHOUT_CUDA no_cards.cpp
  USES gpu_core)
if(GPU_HAS_CUDA)
  target_link_libraries(gpu_cuda PUBLIC CUDA::cudart_static)
endif()
