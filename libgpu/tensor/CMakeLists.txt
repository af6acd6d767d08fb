gpu_add_layer(tensor
  SOURCES
    autograd.cpp backward.cpp dlpack.cpp engine.cpp files.cpp map.cpp optimizer.cpp recording.cpp reduce.cpp shape.cpp
    tensor.cpp
    ops/elementwise.cpp ops/host.cpp ops/indexing.cpp ops/matmul.cpp ops/random.cpp ops/reductions.cpp ops/softmax.cpp
    ops/views.cpp ops/windows.cpp
  HOT cpu/convolution.cpp cpu/kernels.cpp cpu/map.cpp cpu/reduce.cpp cpu/softmax.cpp cpu/transpose.cpp
  CUDA
    cuda/kernels.cpp
    cuda/convolution.cu cuda/map.cu cuda/reduce.cu cuda/softmax.cu cuda/tasks.cu cuda/transpose.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda gpu_gemm gpu_io)
target_include_directories(gpu_tensor SYSTEM PUBLIC ${DLPACK_INCLUDE_DIR})
