# A user's project. It fetches libgpu from GPU_URL if that is set, and otherwise finds it installed.
cmake_minimum_required(VERSION 3.22)
project(consumer C CXX)

if(GPU_URL)
  include(FetchContent)
  FetchContent_Declare(gpu GIT_REPOSITORY ${GPU_URL} GIT_TAG ${GPU_TAG})
  FetchContent_MakeAvailable(gpu)
else()
  find_package(gpu 1 REQUIRED)
endif()

add_executable(from_c solve.c)
target_link_libraries(from_c PRIVATE gpu::gpu)

add_executable(from_cpp solve.cpp)
target_compile_features(from_cpp PRIVATE cxx_std_20)
target_link_libraries(from_cpp PRIVATE gpu::gpu)
