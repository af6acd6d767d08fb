# libgpu.so.1 on stand-ins for CUDA's runtime, driver and cuBLAS, in a folder of their own.
function(gpu_add_stand_in target name)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name} BUILD_RPATH "$ORIGIN"
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_in)
endfunction()

gpu_add_stand_in(stand_in_runtime libruntime.so kernels.cpp machine.cpp runtime.cpp)
gpu_add_stand_in(stand_in_driver libcuda.so.1 driver.cpp)
gpu_add_stand_in(stand_in_cublas libcublas.so.${CUDAToolkit_VERSION_MAJOR} cublas.cpp)
# Tests put it in each of the places where the library looks.
set_target_properties(stand_in_cublas PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_in/toolkit/lib64)
gpu_add_stand_in(stand_in_gpu libgpu.so.1)
target_link_libraries(stand_in_driver PRIVATE stand_in_runtime)
target_link_libraries(stand_in_cublas PRIVATE stand_in_runtime)
# It comes before the real runtime's archive, from which the linker then takes nothing.
target_link_libraries(stand_in_gpu PRIVATE stand_in_runtime gpu_capi)
target_link_options(stand_in_gpu PRIVATE LINKER:--no-as-needed,--version-script=${PROJECT_SOURCE_DIR}/capi/exports.map)
