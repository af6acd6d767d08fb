// The languages that a plaintext may be in.
#pragma once

#include "libgpu/cipher/model/built_in.hpp"

namespace libgpu::cipher {

/// The caller's model, or one built-in language, or all of them with English first. Each is unpacked when it is asked
/// for.
class Languages {
 public:
  /// `given` may be null.
  Languages(const LanguageModel* given, Language language);

  [[nodiscard]] int count() const { return static_cast<int>(languages_.size()); }
  [[nodiscard]] Language language(int place) const { return languages_[place]; }
  [[nodiscard]] const LanguageModel& model(int place) const;
  [[nodiscard]] double prior(int place) const;
  /// Whether their letters are a to z, which all families but substitution need.
  [[nodiscard]] bool are_latin() const;

 private:
  const LanguageModel* given_;
  std::vector<Language> languages_;
};

}  // namespace libgpu::cipher
