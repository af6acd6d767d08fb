# gpu_add_layer(name SOURCES ... [HOT ...] [CUDA ...] [HOPPER ...] [WITHOUT_CUDA ...] [USES ...])
#
# One folder of libgpu/ as the static library gpu_<name>. HOT lists the CPU's inner loops, which are compiled one by
# one and optimised further. CUDA lists host code that calls the runtime and portable kernels, HOPPER the sm_90a
# kernels, and WITHOUT_CUDA what a CPU-only build links in their place.
function(gpu_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;HOT;CUDA;HOPPER;WITHOUT_CUDA;USES")
  add_library(gpu_${name} STATIC ${layer_SOURCES} ${layer_HOT})
  set_source_files_properties(${layer_HOT} PROPERTIES
    COMPILE_OPTIONS $<${GPU_OPTIMISED}:-O3> SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(gpu_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(gpu_${name} PUBLIC ${layer_USES})
  if(GPU_HAS_CUDA)
    target_sources(gpu_${name} PRIVATE ${layer_CUDA} ${layer_HOPPER})
    list(FILTER layer_CUDA INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${layer_CUDA} PROPERTIES COMPILE_OPTIONS "${GPU_PORTABLE_ARCHITECTURES}")
    set_source_files_properties(${layer_HOPPER} PROPERTIES COMPILE_OPTIONS "${GPU_HOPPER_ARCHITECTURES}")
  else()
    target_sources(gpu_${name} PRIVATE ${layer_WITHOUT_CUDA})
  endif()
endfunction()
