add_library(gpu_preload SHARED entry_points.cpp lookup.cpp offer.cpp)
target_link_libraries(gpu_preload PRIVATE gpu CUDA::toolkit ${CMAKE_DL_LIBS})
target_link_options(gpu_preload PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gpu_preload PROPERTIES
  BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN" LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Its dlsym must end in a tail call in every kind of build.
target_compile_options(gpu_preload PRIVATE -O2 -foptimize-sibling-calls)
# It is built and installed wherever the program is.
add_dependencies(gpucli gpu_preload)
