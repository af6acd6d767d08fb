set(CMAKE_C_STANDARD 99)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

add_executable(c_demo demo.c)
target_link_libraries(c_demo PRIVATE gpu::gpu)
add_test(NAME c_demo COMMAND c_demo)

add_library(conv_net STATIC conv_net.c)
target_include_directories(conv_net PUBLIC .)
target_link_libraries(conv_net PUBLIC gpu::gpu m)

add_executable(char_gpt char_gpt.c)
target_link_libraries(char_gpt PRIVATE gpu::gpu m)

add_executable(fashion_mnist fashion_mnist.c)
target_link_libraries(fashion_mnist PRIVATE conv_net)
add_test(NAME fashion_mnist COMMAND ${PROJECT_SOURCE_DIR}/tests/if_present
  /usr/share/datasets/fashion-mnist/t10k-labels-idx1-ubyte.gz $<TARGET_FILE:fashion_mnist>)
set_tests_properties(fashion_mnist PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800 RUN_SERIAL ON LABELS long)
