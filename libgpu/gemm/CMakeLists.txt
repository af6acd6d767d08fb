set(kernels cpu/own_block.cpp cpu/tiny.cpp cpu/vector.cpp)
gpu_add_layer(gemm
  SOURCES gemm.cpp cpu/multiply.cpp cpu/openblas.cpp
  HOT ${kernels}
  CUDA
    cuda/choice.cpp cuda/costs.cpp cuda/multiply.cpp cuda/streaming.cpp cuda/tiling.cpp
    cuda/implicit/queue.cpp cuda/split/plan.cpp cuda/split/queue.cpp cuda/split/rates.cpp
    cuda/elementwise.cu cuda/ladder.cu cuda/tiny.cu cuda/tuned.cu
  TURING_AND_HOPPER cuda/shallow.cu cuda/small.cu
  AMPERE cuda/implicit/portable.cu cuda/split/portable.cu
  AMPERE_AND_HOPPER cuda/implicit/passes.cu cuda/split/prepare.cu cuda/split/slices.cu
  HOPPER cuda/implicit/hopper.cu cuda/split/online.cu cuda/split/prepared.cu cuda/unstaged.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda)
set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
