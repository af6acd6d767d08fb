// Breaking a classical cipher whose family and language may be unknown.
#pragma once

#include "libgpu/cipher/effort.hpp"
#include "libgpu/cipher/kernels/family_key.hpp"
#include "libgpu/cipher/solve/cribs.hpp"
#include "libgpu/core/context.hpp"

namespace libgpu::cipher {

/// The values are those of gpu_cipher_kind.
enum class Kind : std::uint8_t { automatic, simple, homophonic };

struct SolveRequest {
  Kind kind = Kind::automatic;
  Family family = Family::automatic;
  Language language = Language::automatic;
  Effort effort;
  std::vector<Crib> cribs;
  const Key* fixed = nullptr;
  std::optional<std::string> checkpoint;
};

struct Solution {
  Key key;
  std::string plaintext;
  std::string words;        ///< The plaintext with word breaks.
  std::string description;  ///< Of the key, but for a substitution's alphabet.
  double score = 0;         ///< The log-probability of the ciphertext under the key, in nats for each n-gram.
};

struct Solved {
  std::vector<Solution> solutions;  ///< The best first, all of one family and language.
  Kind kind = Kind::automatic;
  Family family = Family::automatic;
  Language language = Language::automatic;
  Spacing spacing = Spacing::automatic;  ///< As the reading takes the text's spaces.
  Ending ending = Ending::finished;
  Index chains = 0;
  Index agreeing = 0;      ///< Independent chains that ended at nearly the best plaintext.
  bool confident = false;  ///< The best reading passes the tests of confidence.hpp.
  double saving = 0;       ///< See Evidence.
  double seconds = 0;
  std::vector<std::string> warnings;
};

/// Only a homophonic key gains from a GPU's many chains.
inline bool is_small(const Ciphertext& text, const SolveRequest& request) {
  constexpr Index most_plain_symbols = 32;
  constexpr Index most_chains = 256;
  return request.kind != Kind::homophonic && std::ssize(text.symbols) <= most_plain_symbols &&
         request.effort.chains <= most_chains;
}

/// Without a `model`, the built-in languages are tried.
Solved solve(Context& context, const Ciphertext& text, const LanguageModel* model, SolveRequest request);

}  // namespace libgpu::cipher
