set(contracted cpu/attention.cpp cpu/map.cpp cpu/norm.cpp cpu/softmax.cpp cpu/windows.cpp)
gpu_add_layer(tensor
  SOURCES
    absorption.cpp arena.cpp autograd.cpp backward.cpp dlpack.cpp engine.cpp files.cpp fusion.cpp map.cpp optimizer.cpp
    optimizer_file.cpp recording.cpp reduce.cpp shape.cpp tensor.cpp
    ops/attention.cpp ops/comparisons.cpp ops/convolution.cpp ops/elementwise.cpp ops/host.cpp ops/indexing.cpp
    ops/joining.cpp ops/losses.cpp ops/matmul.cpp ops/norms.cpp ops/ordering.cpp ops/pooling.cpp ops/random.cpp
    ops/reductions.cpp ops/softmax.cpp ops/views.cpp ops/windows.cpp
  HOT ${contracted} cpu/convolution.cpp cpu/kernels.cpp cpu/reduce.cpp cpu/sort.cpp cpu/tasks.cpp cpu/transpose.cpp
  CUDA
    cuda/kernels.cpp cuda/program.cpp
    cuda/attention/attention.cpp cuda/convolution/convolution.cpp cuda/convolution/tensor_cores.cpp
    cuda/convolution/direct.cu cuda/convolution/plain.cu
  TURING_AND_HOPPER
    cuda/batch_norm.cu cuda/layer_norm.cu cuda/map.cu cuda/pooling.cu cuda/reduce.cu cuda/softmax.cu cuda/sort.cu
    cuda/tasks.cu cuda/transpose.cu cuda/update.cu
  AMPERE cuda/attention/portable.cu
  HOPPER cuda/attention/hopper.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda gpu_gemm gpu_io)
set_property(SOURCE ${contracted} APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
target_include_directories(gpu_tensor SYSTEM PUBLIC ${DLPACK_INCLUDE_DIR})
