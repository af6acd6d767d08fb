gpu_add_layer(mlp
  SOURCES
    examples.cpp importance.cpp network_run.cpp predict.cpp prepare.cpp resume.cpp sampling.cpp score.cpp settings.cpp
    shared_learner.cpp train.cpp
    cpu/trainers.cpp
    data/binding.cpp data/column.cpp data/dataset.cpp data/files.cpp data/label_column.cpp data/learn_encoding.cpp
    data/quantiles.cpp data/scales.cpp data/survey.cpp data/table.cpp data/table_columns.cpp data/truth.cpp
    data/values.cpp data/words.cpp
    ensemble/blend.cpp ensemble/ensemble_run.cpp ensemble/recipe.cpp ensemble/schedule.cpp ensemble/team.cpp
    files/description.cpp files/model_file.cpp
  HOT cpu/backprop.cpp cpu/learner.cpp cpu/row_network.cpp data/encoder.cpp ensemble/member.cpp ensemble/trainer.cpp
  CUDA
    cuda/choice.cpp cuda/fused_learner.cpp cuda/general_learner.cpp cuda/gpu_learner.cpp cuda/step_kernels.cu
    cuda/tiled_learner.cpp cuda/trainers.cpp cuda/tiled/network.cpp cuda/tiled/program.cpp
  AMPERE cuda/tiled/kernel.cu
  HOPPER cuda/fused_kernel.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda gpu_gemm gpu_io gpu_tensor)
# The optimizer and the loss take fewer instructions without subnormal numbers, which the CPU flushes too.
set_property(SOURCE cuda/tiled/kernel.cu APPEND PROPERTY COMPILE_OPTIONS -ftz=true)
# The products are half as fast without fused multiply-adds.
set_property(SOURCE cpu/backprop.cpp cpu/learner.cpp cpu/row_network.cpp ensemble/trainer.cpp
  APPEND PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
