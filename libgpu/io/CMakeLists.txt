gpu_add_layer(io
  SOURCES
    amounts.cpp array.cpp array_file.cpp checkpoint.cpp dates.cpp header.cpp idx.cpp input.cpp json.cpp letters.cpp
    model_format.cpp npy.cpp numbers.cpp output.cpp plot.cpp records.cpp safetensors.cpp scanner.cpp stored_array.cpp
    table.cpp text.cpp
  USES gpu_core ZLIB::ZLIB ${UTF8PROC_LIBRARY} nlohmann_json::nlohmann_json)
target_include_directories(gpu_io SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
