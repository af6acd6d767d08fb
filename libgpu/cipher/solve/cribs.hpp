// What the user knows of the plaintext, and the keys that chains start from.
#pragma once

#include <optional>
#include <span>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/model/language_model.hpp"
#include "libgpu/cipher/text/key.hpp"

namespace libgpu::cipher {

struct Crib {
  std::string text;
  std::optional<Index> position;  ///< Among the symbols, from 0.
};

/// As places in the model's alphabet, with its spaces as gaps if `with_gaps`. Refuses a crib that the text has no room
/// for.
std::vector<int> letters_of_crib(const Crib& crib, const Ciphertext& text, const LanguageModel& model, bool with_gaps);

class Knowledge {
 public:
  /// Refuses what contradicts itself or the text.
  Knowledge(const Ciphertext& text, const LanguageModel& model, bool simple, std::span<const Crib> cribs,
            const Key* fixed);

  [[nodiscard]] int letters() const { return letters_; }
  /// The most places that one crib could be at.
  [[nodiscard]] Index placements() const;

  /// Writes the symbols' letters, and marks those that may not change. A crib without a position goes where it fits
  /// `near` best, or else to its next place by `number`. What is left comes from `near`, or is random.
  void start(std::span<std::uint8_t> key, std::span<std::uint8_t> locked, Index number, const RandomStream& random,
             std::span<const std::uint8_t> near) const;

 private:
  /// Letters that are settled so far.
  struct Partial {
    std::vector<int> letters;
    std::vector<int> owners;
  };
  struct Floating {
    std::vector<int> letters;
    std::vector<Index> positions;
  };

  [[nodiscard]] std::string name_of(int letter) const;
  /// Returns the reason why the letter cannot be set, or nothing if it has been set.
  std::string settle(Partial& partial, int symbol, int letter) const;
  std::string place(Partial& partial, std::span<const int> letters, Index position) const;
  void add_crib(const Crib& crib);
  bool place_floating(Partial& partial, std::size_t crib, Index number, std::span<const std::uint8_t> near,
                      Index& tries) const;

  const Ciphertext& text_;
  const LanguageModel& model_;
  bool simple_;
  int letters_;
  std::vector<int> symbols_;  ///< The text without gaps.
  Partial known_;
  std::vector<Floating> floating_;
  Partial fallback_;  ///< One way to place all floating cribs.
};

}  // namespace libgpu::cipher
