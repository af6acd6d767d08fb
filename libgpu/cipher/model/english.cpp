// The English model is part of the library, so no install can lack it. scripts/english-model makes the file.
#include "libgpu/cipher/model/language_model.hpp"

asm(".pushsection .rodata\n"
    "gpu_english_begin: .incbin \"" GPU_ENGLISH_MODEL
    "\"\n"
    "gpu_english_end:\n"
    ".popsection");

extern "C" {
[[gnu::visibility("hidden")]] extern const char gpu_english_begin[];
[[gnu::visibility("hidden")]] extern const char gpu_english_end[];
}

namespace libgpu::cipher {

std::unique_ptr<LanguageModel> english_model() {
  return parse_model("the English model", {gpu_english_begin, gpu_english_end});
}

}  // namespace libgpu::cipher
