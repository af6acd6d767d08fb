cmake_minimum_required(VERSION 3.22)
project(gpu VERSION 1.0.0 DESCRIPTION "Fast solvers and linear algebra behind one C ABI" LANGUAGES C CXX)

set(GPU_CUDA AUTO CACHE STRING "Build the CUDA backend: ON, OFF, or AUTO for whenever a toolkit is found")
option(GPU_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GPU_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/Compilers.cmake)
include(cmake/Cuda.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(libgpu)
add_subdirectory(capi)
add_subdirectory(cli)

if(GPU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(bindings/c)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
