add_compile_definitions(_GNU_SOURCE)
# A stand-in for cuBLAS, and a module that links it as CuPy links the real one.
add_library(mock_cublas SHARED mock_cublas.c)
add_library(cublas_user MODULE cublas_user.c)
target_link_libraries(cublas_user PRIVATE mock_cublas ${CMAKE_DL_LIBS})
add_executable(preload_host host.c)
target_link_libraries(preload_host PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(mock_cublas cublas_user preload_host PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME preload COMMAND preload_host $<TARGET_FILE:cublas_user> $<TARGET_FILE:mock_cublas> $<TARGET_FILE:gpu_preload>)
set_tests_properties(preload PROPERTIES ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:gpu_preload>)
