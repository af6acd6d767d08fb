add_executable(gpucli
  cipher.cpp cipher_match.cpp
  demo.cpp gemm.cpp gemm_bench.cpp gemm_multiply.cpp info.cpp ising.cpp main.cpp mlp.cpp mlp_train.cpp monitor.cpp
  session.cpp tensor.cpp tensor_apply.cpp)
add_executable(gpu::gpucli ALIAS gpucli)
target_link_libraries(gpucli PRIVATE gpu CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json)
# Nothing here is hot, and optimising the parser's templates would be a large part of the whole build.
target_compile_options(gpucli PRIVATE $<${GPU_OPTIMISED}:-O1>)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
