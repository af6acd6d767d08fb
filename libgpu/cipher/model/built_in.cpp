#include "libgpu/cipher/model/built_in.hpp"

#include "libgpu/core/fail.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is part of names.
#define GPU_EMBED_MODEL(name)                                      \
  asm(".pushsection .rodata\n"                                     \
      "gpu_" #name "_begin: .incbin \"" GPU_MODEL_FOLDER "/" #name \
      ".ngrams\"\n"                                                \
      "gpu_" #name                                                 \
      "_end:\n"                                                    \
      ".popsection");                                              \
  extern "C" [[gnu::visibility("hidden")]] const char gpu_##name##_begin[], gpu_##name##_end[];
// NOLINTEND(bugprone-macro-parentheses)

GPU_EMBED_MODEL(english)
GPU_EMBED_MODEL(german)
GPU_EMBED_MODEL(french)
GPU_EMBED_MODEL(spanish)
GPU_EMBED_MODEL(italian)
GPU_EMBED_MODEL(latin)

namespace libgpu::cipher {
namespace {

struct Embedded {
  const char* name;
  const char* begin;
  const char* end;
};

constexpr std::array<Embedded, built_in_languages.size()> embedded{{{"English", gpu_english_begin, gpu_english_end},
                                                                    {"German", gpu_german_begin, gpu_german_end},
                                                                    {"French", gpu_french_begin, gpu_french_end},
                                                                    {"Spanish", gpu_spanish_begin, gpu_spanish_end},
                                                                    {"Italian", gpu_italian_begin, gpu_italian_end},
                                                                    {"Latin", gpu_latin_begin, gpu_latin_end}}};

struct SharedModel {
  std::mutex mutex;
  std::unique_ptr<LanguageModel> model;
};

std::size_t place_of(Language language) {
  require(language != Language::automatic, "language is auto; a model is of one language");
  return static_cast<std::size_t>(language) - 1;
}

SharedModel& shared_place_of(Language language) {
  // It is never destroyed, since another thread may still be solving when the process ends.
  static auto& all = *new std::array<SharedModel, built_in_languages.size()>;
  return all.at(place_of(language));
}

}  // namespace

const char* name_of(Language language) { return embedded.at(place_of(language)).name; }

std::unique_ptr<LanguageModel> unpack_model(Language language) {
  const Embedded& own = embedded.at(place_of(language));
  auto model = parse_model(fmt::format("the {} model", own.name), {own.begin, own.end});
  model->language = language;
  return model;
}

const LanguageModel& shared_model(Language language) {
  SharedModel& shared = shared_place_of(language);
  const std::scoped_lock lock(shared.mutex);
  if (!shared.model) shared.model = unpack_model(language);
  return *shared.model;
}

void keep_large_tables_of(Language language) {
  for (const Language other : built_in_languages) {
    SharedModel& shared = shared_place_of(other);
    const std::scoped_lock lock(shared.mutex);
    if (other != language && shared.model) shared.model->forget_large_tables();
  }
}

}  // namespace libgpu::cipher
