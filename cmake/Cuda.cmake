# Finds the CUDA toolkit and sets GPU_HAS_CUDA and the sets of target architectures.
set(GPU_HAS_CUDA OFF)
if(NOT GPU_CUDA)
  return()
endif()

find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
set(nvcc_release 0)
if(CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_banner)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_release "${nvcc_banner}")
endif()
if(nvcc_release VERSION_LESS 12.4)
  if(NOT GPU_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "GPU_CUDA is ${GPU_CUDA}, but no CUDA toolkit of version 12.4 or later was found")
  endif()
  message(NOTICE "No CUDA toolkit of version 12.4 or later was found: building for the CPU only")
  return()
endif()

# Architectures are given per file, because the Hopper kernels assemble for sm_90a alone.
set(CMAKE_CUDA_ARCHITECTURES OFF)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(GPU_HAS_CUDA ON)

# CMake 3.25 does not know that nvcc takes C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;-lineinfo;-Xfatbin=-compress-all>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")

set(GPU_CUDA_MACHINE_CODE 90 CACHE STRING
    "GPUs that get machine code, such as 86;90. The driver compiles for any other from sm_75 up on first use")
# The machine code is made from the PTX that every other GPU gets, so any GPU tests it and it is compiled once.
set(GPU_PORTABLE_ARCHITECTURES -gencode=arch=compute_75,code=compute_75)
# A kernel that gains much from the instructions of sm_80 is also compiled for them, and tests __CUDA_ARCH__.
set(GPU_TWOFOLD_ARCHITECTURES ${GPU_PORTABLE_ARCHITECTURES} -gencode=arch=compute_80,code=compute_80)
foreach(architecture IN LISTS GPU_CUDA_MACHINE_CODE)
  if(architecture LESS 80)
    list(APPEND GPU_TWOFOLD_ARCHITECTURES -gencode=arch=compute_75,code=sm_${architecture})
  else()
    list(APPEND GPU_TWOFOLD_ARCHITECTURES -gencode=arch=compute_80,code=sm_${architecture})
  endif()
  list(APPEND GPU_PORTABLE_ARCHITECTURES -gencode=arch=compute_75,code=sm_${architecture})
endforeach()
set(GPU_HOPPER_ARCHITECTURES -gencode=arch=compute_90a,code=sm_90a)
