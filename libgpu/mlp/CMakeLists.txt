gpu_add_layer(mlp
  SOURCES
    examples.cpp model_file.cpp predict.cpp prepare.cpp resume.cpp sampling.cpp settings.cpp shared_learner.cpp train.cpp
    data/binding.cpp data/column.cpp data/dataset.cpp data/files.cpp data/label_column.cpp data/learn_encoding.cpp
    data/scales.cpp data/survey.cpp data/table.cpp data/table_columns.cpp data/values.cpp
  HOT cpu/learner.cpp data/encode.cpp
  CUDA cuda/choice.cpp cuda/gpu_learner.cpp cuda/fused_learner.cpp cuda/general_learner.cpp cuda/step_kernels.cu
  HOPPER cuda/fused_kernel.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda gpu_gemm gpu_io gpu_tensor)
# The products are half as fast without fused multiply-adds.
set_property(SOURCE cpu/learner.cpp APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
