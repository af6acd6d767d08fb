gpu_add_layer(ising
  SOURCES
    dense_input.cpp elite.cpp ensemble.cpp generate.cpp model.cpp problem.cpp replicas.cpp solver.cpp spectrum.cpp
    tuning.cpp cpu/choice.cpp cpu/host_ensemble.cpp
    formats/detect.cpp formats/edge_header.cpp formats/edge_list.cpp formats/keyword_formats.cpp
    formats/matrix_formats.cpp formats/problem_file.cpp formats/problem_writer.cpp formats/solution_file.cpp
    formats/term_list.cpp formats/triples.cpp
    modelling/encoding.cpp modelling/penalty_search.cpp modelling/program.cpp modelling/repair.cpp
  HOT couplings.cpp local_search.cpp cpu/flip_ensemble.cpp cpu/lane_ensemble.cpp
  CUDA
    cuda/choice.cpp cuda/device_ensemble.cpp cuda/on_chip_ensemble.cpp cuda/plane_ensemble.cpp
    cuda/stepwise_ensemble.cpp
    cuda/on_chip_kernel.cu cuda/state_kernels.cu cuda/stepwise_kernels.cu
  HOPPER cuda/plane_kernel.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda gpu_io Eigen3::Eigen)
