add_library(gpucli_commands OBJECT
  cipher.cpp cipher_match.cpp cipher_solve.cpp demo.cpp gemm.cpp gemm_bench.cpp gemm_multiply.cpp info.cpp ising.cpp
  ising_solve.cpp mlp.cpp mlp_score.cpp mlp_train.cpp monitor.cpp optimize.cpp optimize_solve.cpp outputs.cpp
  program.cpp session.cpp
  tensor.cpp tensor_apply.cpp)
target_link_libraries(gpucli_commands PUBLIC gpu PRIVATE CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json)
# Nothing here is hot, and optimising the parser's templates would be a large part of the whole build.
target_compile_options(gpucli_commands PRIVATE $<${GPU_OPTIMISED}:-O1>)
if(GPU_SANITIZE)
  target_compile_options(gpucli_commands PRIVATE -O0)
endif()
set_source_files_properties(program.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(gpucli main.cpp)
add_executable(gpu::gpucli ALIAS gpucli)
target_link_libraries(gpucli PRIVATE gpucli_commands)

if(MPI_C_FOUND AND NOT SKBUILD)
  add_executable(gpucli-mpi main_mpi.cpp)
  target_link_libraries(gpucli-mpi PRIVATE gpucli_commands MPI::MPI_C)
  target_compile_definitions(gpucli-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
