# gpu_add_layer(name SOURCES ... [HOT ...] [CUDA ...] [AMPERE ...] [HOPPER ...] [TURING_AND_AMPERE ...]
#               [TURING_AND_HOPPER ...] [AMPERE_AND_HOPPER ...] [WITHOUT_CUDA ...] [USES ...])
#
# One folder of libgpu/ as the static library gpu_<name>. HOT lists the CPU's inner loops, which are compiled one by
# one and optimised further. CUDA lists host code that calls the runtime and portable kernels, and WITHOUT_CUDA what
# a CPU-only build links in their place. AMPERE lists the kernels that need sm_80, and HOPPER those that need sm_90a.
# The kernels under two names are compiled for both, and test __CUDA_ARCH__.
function(gpu_add_layer name)
  set(kinds TURING_AND_AMPERE TURING_AND_HOPPER AMPERE AMPERE_AND_HOPPER HOPPER)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;HOT;CUDA;${kinds};WITHOUT_CUDA;USES")
  add_library(gpu_${name} STATIC ${layer_SOURCES} ${layer_HOT})
  set_source_files_properties(${layer_HOT} PROPERTIES
    COMPILE_OPTIONS "$<${GPU_OPTIMISED}:-O3>;-Wno-psabi" SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(gpu_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(gpu_${name} PUBLIC ${layer_USES})
  if(GPU_HAS_CUDA)
    target_sources(gpu_${name} PRIVATE ${layer_CUDA})
    list(FILTER layer_CUDA INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${layer_CUDA} PROPERTIES COMPILE_OPTIONS "${GPU_PORTABLE_ARCHITECTURES}")
    foreach(kind IN LISTS kinds)
      target_sources(gpu_${name} PRIVATE ${layer_${kind}})
      set_source_files_properties(${layer_${kind}} PROPERTIES COMPILE_OPTIONS "${GPU_${kind}_ARCHITECTURES}")
    endforeach()
  else()
    target_sources(gpu_${name} PRIVATE ${layer_WITHOUT_CUDA})
  endif()
endfunction()
