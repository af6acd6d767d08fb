gpu_add_layer(cuda
  SOURCES devices.cpp placement.cpp
  CUDA blas.cpp gpus.cpp check.cpp context.cpp graph.cpp probe.cu runtime.cpp transfer.cpp
  WITHOUT_CUDA no_gpus.cpp
  USES gpu_core)
if(GPU_HAS_CUDA)
  target_link_libraries(gpu_cuda PUBLIC CUDA::cudart_static)
endif()
