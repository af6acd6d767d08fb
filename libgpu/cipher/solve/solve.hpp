// Breaking a substitution cipher.
#pragma once

#include "libgpu/cipher/effort.hpp"
#include "libgpu/cipher/solve/cribs.hpp"
#include "libgpu/core/context.hpp"

namespace libgpu::cipher {

/// The values are those of gpu_cipher_kind.
enum class Kind : std::uint8_t { automatic, simple, homophonic };

struct SolveRequest {
  Kind kind = Kind::automatic;
  Effort effort;
  std::vector<Crib> cribs;
  const Key* fixed = nullptr;
};

struct Solution {
  Key key;
  std::string plaintext;
  double score = 0;  ///< The log-probability of the ciphertext under the key, in nats for each n-gram.
};

struct Solved {
  std::vector<Solution> solutions;  ///< The best first.
  Kind kind = Kind::automatic;
  Ending ending = Ending::finished;
  Index chains = 0;
  Index agreeing = 0;      ///< Independent chains that ended at nearly the best plaintext.
  bool confident = false;  ///< The best reading passes the tests of confidence.hpp.
  double seconds = 0;
  std::vector<std::string> warnings;
};

Solved solve(Context& context, const Ciphertext& text, const LanguageModel& model, SolveRequest request);

}  // namespace libgpu::cipher
