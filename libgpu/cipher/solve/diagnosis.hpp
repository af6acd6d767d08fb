// Which families a ciphertext may be of, by statistics that need no search.
#pragma once

#include "libgpu/cipher/families/latin_text.hpp"
#include "libgpu/cipher/solve/languages.hpp"

namespace libgpu::cipher {

struct Hypothesis {
  static constexpr int any_language = -1;

  Family family;
  int language = any_language;  ///< Its place among the candidates.
  int period = 1;
  Route route = {};        ///< Under a substitution.
  double evidence = 0;     ///< The log-probability of the ciphertext, in nats, with the prior of all but the family.
  double probability = 0;  ///< Those of all hypotheses sum to 1.
};

struct Diagnosis {
  double index_of_coincidence = 0;
  double entropy = 0;  ///< In bits for each symbol.
  // Each of these lists has the likeliest first.
  std::vector<Hypothesis> hypotheses;
  std::vector<Family> families;  ///< Those that the text can be of.
  std::vector<double> probabilities;
  std::vector<Index> periods;        ///< That explain the text about as well as one alphabet does, or better.
  std::vector<double> coincidences;  ///< The index of coincidence within the columns of each.

  [[nodiscard]] double probability_of(Family family) const;
};

Diagnosis diagnose(const Ciphertext& text, const Languages& languages, int threads);

/// The log-probability of letters from a to z, under unknown frequencies that are like those of some language.
double evidence_of_an_alphabet(std::span<const std::uint8_t> letters);

/// How common the family is among the ciphers that people bring.
double prior_of(Family family);

}  // namespace libgpu::cipher
