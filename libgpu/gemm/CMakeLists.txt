gpu_add_layer(gemm
  SOURCES gemm.cpp cpu/openblas.cpp
  CUDA
    cuda/choice.cpp cuda/multiply.cpp cuda/split.cpp cuda/streaming.cpp cuda/tiling.cpp
    cuda/ladder.cu cuda/shallow.cu cuda/small.cu cuda/tuned.cu
  HOPPER cuda/split_leftovers.cu cuda/split_operands.cu cuda/split_product.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda)
