find_package(GTest REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/files.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC GTest::gtest GTest::gmock GTest::gtest_main fmt::fmt-header-only)
# The tests' own loops are the slow references, but their assertions are most of what the compiler sees.
# With sanitizers, optimising them would double the time that they take to compile.
if(GPU_SANITIZE)
  target_compile_options(test_support PUBLIC -O0)
else()
  target_compile_options(test_support PUBLIC $<$<CONFIG:Release>:-O1>)
endif()

# The limit is there to end a hang. Sanitizers slow the SIMD kernels some thirty times, to minutes in the largest test.
if(GPU_SANITIZE)
  set(test_seconds 1800)
else()
  set(test_seconds 600)
endif()

# gpu_add_tests(name [FOLDERS ...] [SOURCES ...] [USES ...] [PROPERTIES ...]): every .cpp file of FOLDERS is compiled.
function(gpu_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 tests "" "" "FOLDERS;SOURCES;USES;PROPERTIES")
  foreach(folder IN LISTS tests_FOLDERS)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(APPEND tests_SOURCES ${found})
  endforeach()
  add_executable(${name} ${tests_SOURCES})
  target_link_libraries(${name} PRIVATE test_support ${tests_USES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT ${test_seconds} ${tests_PROPERTIES})
endfunction()

# The layers themselves, linked statically.
gpu_add_tests(unit_tests FOLDERS cipher/internal core gemm io mlp/internal search SOURCES support/targets.cpp
  USES gpu_cipher gpu_gemm gpu_mlp gpu_search Eigen3::Eigen)
if(GPU_HAS_CUDA)
  target_sources(unit_tests PRIVATE gemm/cuda/split_test.cpp)
endif()
gpu_add_tests(ising_tests FOLDERS ising optimize SOURCES support/targets.cpp USES gpu_optimize)
# The float64 references.
set_source_files_properties(gemm/harness.cpp mlp/reference.cpp tensor/reference.cpp
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

add_library(process STATIC support/process.cpp)
target_link_libraries(process PUBLIC test_support gpu nlohmann_json::nlohmann_json)
add_dependencies(process gpucli)

# What users get: libgpu.so through its headers, and gpucli as a process.
gpu_add_tests(product_tests FOLDERS capi cli USES process Threads::Threads)
# More ranks than cores give way to every other process, and so starve beside one.
if(NOT GPU_SANITIZE)
  gpu_add_tests(mpi_tests FOLDERS mpi USES process PROPERTIES RUN_SERIAL ON)
  file(STRINGS support/open_mpi.env open_mpi REGEX =)
  list(JOIN open_mpi " " open_mpi)
  target_compile_definitions(mpi_tests PRIVATE OPEN_MPI_ENVIRONMENT="${open_mpi}")
endif()

gpu_add_tests(tensor_tests FOLDERS tensor USES gpu)
target_include_directories(tensor_tests SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})

gpu_add_tests(mlp_tests FOLDERS mlp USES gpu)

gpu_add_tests(cipher_tests FOLDERS cipher USES gpu)

gpu_add_tests(cpp_tests FOLDERS bindings/cpp USES gpu Eigen3::Eigen)
add_test(NAME cpp_covers_c COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bindings/cpp/check_coverage ${PROJECT_SOURCE_DIR}/include)

gpu_add_tests(reader_tests SOURCES fuzz/mutation_test.cpp fuzz/readers.cpp USES gpu)
# Beside the programs, so that a bundle has them.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds ${PROJECT_BINARY_DIR}/share/seeds SYMBOLIC)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/data ${PROJECT_BINARY_DIR}/share/data SYMBOLIC)
if(GPU_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer fuzz/fuzzer.cpp fuzz/readers.cpp support/files.cpp)
  target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(fuzzer PRIVATE gpu fmt::fmt-header-only -fsanitize=fuzzer)
endif()

add_test(NAME gemm_without_openblas COMMAND unit_tests --gtest_filter=*/Gemm.*/cpu)
set_tests_properties(gemm_without_openblas PROPERTIES ENVIRONMENT GPU_OPENBLAS=none)
add_test(NAME models_without_clp COMMAND ising_tests --gtest_filter=*/IntegerModels.*/cpu)
set_tests_properties(models_without_clp PROPERTIES ENVIRONMENT GPU_CLP=none)

if(TARGET gpu_preload)
  add_subdirectory(preload)
endif()

add_test(NAME exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/capi/check_exports $<TARGET_FILE:gpu> ${PROJECT_SOURCE_DIR}/include)
add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_layers ${PROJECT_SOURCE_DIR})

# gpu_add_script_test(name NEED COMMAND...): NEED is a program, without which it is skipped, or in CI fails.
# These tests are the longest, so their cost makes them start first.
function(gpu_add_script_test name need)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/if_present ${need} ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200 COST 100 ENVIRONMENT
    "GPU_BUILD_DIR=${PROJECT_BINARY_DIR};GPU_LIBRARY=$<TARGET_SONAME_FILE:gpu>;PYTHONPATH=${PROJECT_SOURCE_DIR}/bindings/python")
endfunction()

set(pytest ${PROJECT_BINARY_DIR}/python/bin/pytest)
gpu_add_script_test(python ${pytest} ${pytest} -p no:cacheprovider tests/bindings/python)
gpu_add_script_test(faults ${pytest} ${pytest} -p no:cacheprovider tests/faults tests/stored)
if(GPU_HAS_CUDA AND NOT GPU_SANITIZE)
  add_subdirectory(stand_in)
  gpu_add_script_test(other_gpus ${pytest} ${pytest} -p no:cacheprovider tests/stand_in)
endif()
gpu_add_script_test(formats ${pytest} ${pytest} -p no:cacheprovider tests/formats)
gpu_add_script_test(examples ${pytest} ${pytest} -p no:cacheprovider -rs tests/examples)
gpu_add_script_test(generated ${pytest} scripts/generate --check)
gpu_add_script_test(abi abidiff tests/abi/check)
gpu_add_script_test(manual ${pytest} ${pytest} -p no:cacheprovider tests/manual)
gpu_add_script_test(csharp dotnet tests/bindings/csharp/run ${PROJECT_BINARY_DIR})
gpu_add_script_test(install pkg-config tests/install/from_build ${PROJECT_BINARY_DIR})
