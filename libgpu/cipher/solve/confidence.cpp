#include "libgpu/cipher/solve/confidence.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "libgpu/cipher/kernels/letter_chains.hpp"

namespace libgpu::cipher {
namespace {

/// The gain for each letter must reach this share of what trigrams gain on the model's own corpus. Trigrams are the
/// yardstick because longer n-grams overfit a small corpus.
constexpr double least_likeness = 0.7;
/// The nats that must be saved. Of all keys together, noise has one that saves t nats with a probability under e^-t. A
/// change of one symbol that gains as much shows that the key is wrong.
constexpr double decisive = 12;
/// Over a different reading, in nats, which is odds of 20 to 1.
constexpr double least_lead = 3;
/// So many letters in a row seldom come twice by chance.
constexpr std::size_t passage_length = 10;
constexpr double cost_of_a_crib_miss = 1000;

}  // namespace

double Evidence::saving() const {
  return gain + repeated_gain + (flattening * static_cast<double>(all_letters)) - key_cost -
         (cost_of_a_crib_miss * static_cast<double>(crib_misses));
}

Evidence weigh_reading(const LanguageModel& model, std::span<const std::uint8_t> reading, bool spaced, int threads) {
  const auto table = model.table({highest_order, spaced, false}, threads);
  Evidence evidence{.expected_gain = std::max(model.table({3, spaced, false}, threads)->gain, 1e-3),
                    .all_letters = std::ssize(reading)};
  const std::string_view text(reinterpret_cast<const char*>(reading.data()), reading.size());
  std::unordered_set<std::string_view> passages;
  std::vector<double> counts(table->radix);
  std::vector<double> all_counts(table->radix);
  Index gram = table->size - 1;  // Gaps alone.
  for (std::size_t at = 0; at < reading.size(); ++at) {
    gram = ((gram * table->radix) + reading[at]) % table->size;
    const double cost = static_cast<double>(table->costs[gram]) / cost_per_nat;
    evidence.cost += cost / static_cast<double>(reading.size());
    ++all_counts[reading[at]];
    if (!passages.insert(text.substr(at, passage_length)).second) continue;
    ++evidence.letters;
    ++counts[reading[at]];
    evidence.gain -= cost;
  }
  evidence.gain += static_cast<double>(evidence.letters) * entropy_of(counts);
  evidence.repeated_gain =
      (static_cast<double>(reading.size()) * (entropy_of(all_counts) - evidence.cost)) - evidence.gain;
  return evidence;
}

double trigram_gain(const LanguageModel& model, std::span<const std::uint8_t> reading) {
  const auto table = model.table({3, false, false}, 1);
  std::vector<double> counts(table->radix);
  Index gram = table->size - 1;
  Index cost = 0;
  for (const int letter : reading) {
    gram = ((gram * table->radix) + letter) % table->size;
    cost += table->costs[gram];
    ++counts[letter];
  }
  return (static_cast<double>(reading.size()) * entropy_of(counts)) - (static_cast<double>(cost) / cost_per_nat);
}

Doubt doubt_about(const Evidence& evidence, double rival) {
  if (evidence.likeness() < least_likeness) return Doubt::unlike_the_language;
  if (evidence.gain + (evidence.flattening * static_cast<double>(evidence.letters)) < evidence.key_cost + decisive)
    return Doubt::too_short;
  if (evidence.best_change > decisive || evidence.crib_misses > 0) return Doubt::improvable;
  return evidence.saving() < rival + least_lead ? Doubt::ambiguous : Doubt::none;
}

bool are_different(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b) {
  const std::size_t length = std::min(a.size(), b.size());
  std::size_t same = 0;
  for (std::size_t i = 0; i < length; ++i) same += a[i] == b[i] ? 1 : 0;
  return 10 * same < 9 * length;
}

}  // namespace libgpu::cipher
