gpu_add_layer(gemm
  SOURCES gemm.cpp cpu/openblas.cpp
  HOT cpu/own_block.cpp
  CUDA
    cuda/choice.cpp cuda/multiply.cpp cuda/split.cpp cuda/streaming.cpp cuda/tiling.cpp
    cuda/ladder.cu cuda/shallow.cu cuda/small.cu cuda/tuned.cu
  HOPPER cuda/split_leftovers.cu cuda/split_operands.cu cuda/split_product.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda)
set_property(SOURCE cpu/own_block.cpp APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
