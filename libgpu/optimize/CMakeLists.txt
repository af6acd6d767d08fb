gpu_add_layer(optimize
  SOURCES constraint.cpp encoding.cpp local_search.cpp model.cpp penalty_search.cpp
  USES gpu_ising gpu_search)
