gpu_add_layer(search SOURCES portfolio.cpp tuner.cpp USES gpu_core gpu_io)
