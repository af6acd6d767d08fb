gpu_add_layer(ising
  SOURCES
    backends.cpp dense_input.cpp generate.cpp hamiltonian.cpp problem.cpp replicas.cpp sampler.cpp settings.cpp
    solver.cpp spectrum.cpp tuning.cpp variable_order.cpp cpu/choice.cpp cpu/host_ensemble.cpp
    formats/declarations.cpp formats/detect.cpp formats/edge_columns.cpp formats/edge_lines.cpp formats/edge_list.cpp
    formats/keyword_formats.cpp formats/matrix_formats.cpp formats/problem_file.cpp formats/problem_writer.cpp
    formats/solution_file.cpp formats/term_list.cpp formats/triples.cpp
    memetic/memetic_search.cpp
    search/annealing.cpp search/best_solutions.cpp search/bifurcation.cpp search/checkpoint.cpp search/costs.cpp
    search/energies.cpp search/host_methods.cpp search/incumbent.cpp search/methods.cpp search/polisher.cpp
    search/reduction.cpp search/rounds.cpp search/walking.cpp
  HOT couplings.cpp cpu/flip_ensemble.cpp cpu/lane_annealer.cpp cpu/lane_ensemble.cpp search/local_search.cpp
    memetic/elite_pool.cpp memetic/flip_search.cpp memetic/flip_state.cpp memetic/renormalisation.cpp
    memetic/spin_graph.cpp
  CUDA
    cuda/choice.cpp cuda/coloured_graph.cpp cuda/device_annealer.cpp cuda/device_ensemble.cpp cuda/device_spectrum.cpp
    cuda/device_walkers.cpp cuda/digit_ensemble.cpp cuda/dither.cpp cuda/on_chip_ensemble.cpp cuda/plane_ensemble.cpp
    cuda/stepwise_ensemble.cpp
    cuda/annealing_kernels.cu cuda/lanczos.cu cuda/on_chip_kernel.cu cuda/state_kernels.cu
    cuda/stepwise_kernels.cu cuda/walk_kernel.cu
  TURING_AND_AMPERE cuda/digit_kernel.cu
  HOPPER cuda/plane_kernel.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda gpu_io gpu_search Eigen3::Eigen)
