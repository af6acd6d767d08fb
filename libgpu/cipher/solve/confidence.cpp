#include "libgpu/cipher/solve/confidence.hpp"

#include <cmath>
#include <set>
#include <string>
#include <vector>

namespace libgpu::cipher {
namespace {

/// The gain for each letter must reach this share of what trigrams gain on the model's own corpus. Trigrams are the
/// yardstick because longer n-grams overfit a small corpus.
constexpr double least_share_of_model_gain = 0.7;
/// Minimum description length: the gain must also pay for a choice of letter for each symbol. A simple key uses no
/// letter twice, and so costs about this share of that.
constexpr double share_for_a_simple_key = 0.7;
/// The margin over that, in nats. A change of one symbol that gains as much shows that the key is wrong.
constexpr double decisive = 12;
/// So many letters in a row seldom come twice by chance.
constexpr std::size_t passage_length = 10;

}  // namespace

Evidence weigh_reading(const LetterChains& job, std::span<const std::uint8_t> key) {
  Evidence evidence{.key_cost = (job.simple ? share_for_a_simple_key : 1) * job.symbols * std::log(job.letters)};
  std::string reading;
  for (const Window& window : std::span(job.all, job.length))
    reading += static_cast<char>(key[window.symbols[highest_order - 1]]);
  std::set<std::string_view> passages;
  std::vector<double> counts(job.radix);
  for (int at = 0; at < job.length; ++at) {
    const Window& window = job.all[at];
    if (!passages.insert(std::string_view(reading).substr(at, passage_length)).second) continue;
    ++evidence.letters;
    ++counts[key[window.symbols[highest_order - 1]]];
    evidence.gain -= static_cast<double>(job.cost_of(window, key.data())) / cost_per_nat;
  }
  evidence.gain += static_cast<double>(evidence.letters) * entropy_of(counts);
  return evidence;
}

Doubt doubt_about(const Evidence& evidence, const CostTable& trigrams) {
  if (evidence.gain < least_share_of_model_gain * trigrams.gain * static_cast<double>(evidence.letters))
    return Doubt::unlike_the_language;
  if (evidence.gain < evidence.key_cost + decisive) return Doubt::too_short;
  return evidence.best_change > decisive ? Doubt::improvable : Doubt::none;
}

}  // namespace libgpu::cipher
