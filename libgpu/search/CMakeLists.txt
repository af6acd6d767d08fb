gpu_add_layer(search SOURCES checkpoint.cpp portfolio.cpp tuner.cpp USES gpu_core gpu_io)
