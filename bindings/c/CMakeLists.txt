add_executable(c_demo demo.c)
target_link_libraries(c_demo PRIVATE gpu::gpu)
set_target_properties(c_demo PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
add_test(NAME c_demo COMMAND c_demo)
