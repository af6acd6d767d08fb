gpu_add_layer(cipher
  SOURCES
    translate.cpp
    families/family_keys.cpp families/latin_text.cpp families/searches.cpp
    match/batch.cpp match/checkpoint.cpp match/key_batch.cpp match/lexicon.cpp match/match.cpp match/search.cpp
    match/word_search.cpp
    model/built_in.cpp model/language_model.cpp model/model_file.cpp model/word_breaks.cpp
    solve/checkpoint.cpp solve/confidence.cpp solve/cribs.cpp solve/family_arm.cpp solve/islands.cpp
    solve/key_search.cpp solve/languages.cpp solve/plan.cpp solve/portfolio.cpp solve/solve.cpp solve/stages.cpp
    solve/substitution_arm.cpp solve/windows.cpp solve/words.cpp
    text/ciphertext.cpp text/ivtff.cpp text/key.cpp text/remarks.cpp text/style.cpp text/word_list.cpp
    text/word_table.cpp
  HOT cpu/family_chains.cpp cpu/kernels.cpp model/cost_table.cpp solve/diagnosis.cpp
  CUDA cuda/backend.cpp cuda/kernels.cu cuda/letter_chains.cu
  WITHOUT_CUDA no_cuda.cpp
  USES gpu_core gpu_cuda gpu_io gpu_search)
set(models english german french spanish italian latin)
list(TRANSFORM models REPLACE .+ ${CMAKE_CURRENT_SOURCE_DIR}/model/\\0.ngrams)
set_source_files_properties(model/built_in.cpp PROPERTIES
  COMPILE_DEFINITIONS GPU_MODEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/model" OBJECT_DEPENDS "${models}" SKIP_UNITY_BUILD_INCLUSION ON)
