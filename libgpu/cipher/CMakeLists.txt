gpu_add_layer(cipher
  SOURCES
    translate.cpp
    match/batch.cpp match/checkpoint.cpp match/key_batch.cpp match/lexicon.cpp match/match.cpp match/search.cpp
    match/word_search.cpp
    model/english.cpp model/language_model.cpp model/model_file.cpp
    solve/confidence.cpp solve/cribs.cpp solve/solve.cpp solve/stages.cpp solve/windows.cpp
    text/ciphertext.cpp text/ivtff.cpp text/key.cpp text/remarks.cpp text/style.cpp text/word_list.cpp
    text/word_table.cpp
  HOT cpu/kernels.cpp model/cost_table.cpp
  CUDA cuda/backend.cpp cuda/kernels.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda gpu_io gpu_search)
set(english_model ${CMAKE_CURRENT_SOURCE_DIR}/model/english.ngrams)
set_source_files_properties(model/english.cpp PROPERTIES
  COMPILE_DEFINITIONS GPU_ENGLISH_MODEL="${english_model}" OBJECT_DEPENDS ${english_model} SKIP_UNITY_BUILD_INCLUSION ON)
