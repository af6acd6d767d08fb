gpu_add_layer(charts SOURCES charts.cpp USES gpu_io gpu_ising gpu_mlp)
