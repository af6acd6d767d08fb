#include "libgpu/cipher/solve/languages.hpp"

#include "libgpu/cipher/kernels/family_key.hpp"
#include "libgpu/core/fail.hpp"

namespace libgpu::cipher {

Languages::Languages(const LanguageModel* given, Language language) : given_(given), languages_{language} {
  if (given != nullptr) {
    require(language == Language::automatic || language == given->language, "give a model or a language, and not both");
    languages_ = {given->language};
  } else if (language == Language::automatic) {
    languages_.assign(built_in_languages.begin(), built_in_languages.end());
  }
}

const LanguageModel& Languages::model(int place) const {
  return given_ != nullptr ? *given_ : shared_model(languages_[place]);
}

double Languages::prior(int place) const {
  constexpr double weight_of_the_first = 3;
  return (place == 0 ? weight_of_the_first : 1) / (weight_of_the_first + count() - 1);
}

bool Languages::are_latin() const {
  return given_ == nullptr ||
         (given_->gap() == latin_letters && given_->alphabet.front() == "a" && given_->alphabet.back() == "z");
}

}  // namespace libgpu::cipher
