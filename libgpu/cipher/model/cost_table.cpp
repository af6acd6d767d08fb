// Smooths a model's counts into costs, by interpolated Kneser-Ney with three discounts (Chen and Goodman).
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "libgpu/cipher/kernels/annealing.hpp"
#include "libgpu/cipher/model/language_model.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"

namespace libgpu::cipher {
namespace {

constexpr Index largest_table = Index{1} << 26;
/// Kernels read rows in whole vectors.
constexpr Index overrun = 32;
/// Of the letters of a noisy text, those that are drawn afresh by their frequencies.
constexpr float noise_share = 0.08F;

Index power_of(Index base, int exponent) {
  Index power = 1;
  for (int i = 0; i < exponent; ++i) power *= base;
  return power;
}

std::uint8_t cost_in(float nats) {
  const float cost = (nats * cost_per_nat) + 0.5F;
  return static_cast<std::uint8_t>(static_cast<int>(cost < 255 ? cost : 255));
}

/// The n-grams without their first letters. Each has the sum of their counts, or else Kneser-Ney's continuation count,
/// which is how many different letters came before it.
std::vector<Gram> shortened(const std::vector<Gram>& grams, Index possible, bool sum_counts) {
  std::vector<Gram> all = grams;
  for (Gram& gram : all) gram = {gram.letters % possible, sum_counts ? gram.count : 1};
  std::vector<Gram> merged;
  if (possible <= 8 * std::ssize(all)) {
    std::vector<std::uint64_t> counts(possible);
    for (const Gram& gram : all) counts[gram.letters] += gram.count;
    for (std::size_t letters = 0; letters < counts.size(); ++letters) {
      if (counts[letters] > 0) merged.push_back({letters, counts[letters]});
    }
    return merged;
  }
  std::ranges::sort(all, {}, &Gram::letters);
  for (const Gram& gram : all) {
    if (merged.empty() || merged.back().letters != gram.letters) merged.push_back({gram.letters, 0});
    merged.back().count += gram.count;
  }
  return merged;
}

/// For counts of 1, 2, and more.
std::array<double, 3> discounts_for(const std::vector<Gram>& grams) {
  std::array<double, 5> with_count{0, 1, 1, 1, 1};
  for (const Gram& gram : grams) {
    if (gram.count < with_count.size()) ++with_count[gram.count];
  }
  const double y = with_count[1] / (with_count[1] + (2 * with_count[2]));
  std::array<double, 3> discounts{};
  // A cipher's text is further from the corpus than one part of the corpus is from another, hence the floor.
  for (int count = 1; count <= 3; ++count) {
    discounts[count - 1] =
        std::clamp(count - ((count + 1) * y * with_count[count + 1] / with_count[count]), 0.75 * count, 0.95 * count);
  }
  return discounts;
}

/// Calls store(n-gram, cost in nats) for all n-grams of one order, given the costs of the order below.
template <class Store>
void smooth(const std::vector<Gram>& grams, const std::vector<float>& below, Index radix, Index size, int threads,
            const Store& store) {
  const std::array<double, 3> discounts = discounts_for(grams);
  const auto discount_of = [&](const Gram& gram) { return discounts[std::min<std::uint64_t>(gram.count, 3) - 1]; };
  parallel_ranges(threads, size / radix, 4096, [&](Index begin, Index end) {
    auto next = std::ranges::lower_bound(grams, begin * radix, {},
                                         [](const Gram& gram) { return static_cast<Index>(gram.letters); });
    for (Index first = begin * radix; first < end * radix; first += radix) {
      const auto seen = next;
      double total = 0;
      double spared = 0;
      for (; next != grams.end() && static_cast<Index>(next->letters) < first + radix; ++next) {
        total += static_cast<double>(next->count);
        spared += discount_of(*next);
      }
      const float* lower = below.data() + (first % std::ssize(below));
      const auto backing_off = static_cast<float>(total == 0 ? 0 : std::log(total / spared));
      for (Index letter = 0; letter < radix; ++letter) store(first + letter, lower[letter] + backing_off);
      for (const Gram& gram : std::span(seen, next)) {
        const double share =
            static_cast<double>(gram.count) - discount_of(gram) + (spared * std::exp(-lower[gram.letters - first]));
        store(static_cast<Index>(gram.letters), std::log(static_cast<float>(total / share)));
      }
    }
  });
}

void make_room(CostTable& table, const TableForm& form) {
  const Index bytes = (form.rotated ? table.first_row(1U << table.order) * table.radix : table.size) + overrun;
  require_host_memory(static_cast<double>(bytes), "the model's table");
  table.costs.resize(bytes);
}

void transpose(const std::uint8_t* from, Index row_step, Index step, std::uint8_t* to, Index rows, Index letters) {
  for (Index row = 0; row < rows; ++row) {
    for (Index letter = 0; letter < letters; ++letter) *to++ = from[(row * row_step) + (letter * step)];
  }
}

void add_rotation(CostTable& table, unsigned places, int threads) {
  const Index radix = table.radix;
  Index step = 0;
  std::vector<Index> other_steps;
  for (int back = 0; back < table.order; ++back) {
    if ((places >> back & 1U) != 0) {
      step += power_of(radix, back);
    } else {
      other_steps.push_back(power_of(radix, back));
    }
  }
  const Index rows = table.first_row(places + 1) - table.first_row(places);
  const Index run = std::min(rows, radix);
  const Index row_step = other_steps.empty() ? 0 : other_steps[0];
  std::uint8_t* rotated = table.costs.data() + (table.first_row(places) * radix);
  parallel_ranges(threads, rows / run, 512, [&](Index begin, Index end) {
    for (Index first = begin * run; first < end * run; first += run) {
      const std::uint8_t* from = table.costs.data();
      Index digits = first;
      for (const Index each : other_steps) from += std::exchange(digits, digits / radix) % radix * each;
      transpose(from, row_step, step, rotated + (first * radix), run, radix);
    }
  });
}

void add_rotations(CostTable& table, int threads) {
  for (unsigned places = 2; places < 1U << table.order; ++places) add_rotation(table, places, threads);
}

double gain_on(const std::vector<Gram>& grams, const CostTable& table) {
  std::vector<double> counts(table.radix);
  double total = 0;
  double cost = 0;
  for (const Gram& gram : grams) {
    const auto count = static_cast<double>(gram.count);
    counts[gram.letters % table.radix] += count;
    total += count;
    cost += count * table.costs[gram.letters];
  }
  return entropy_of(counts) - (cost / cost_per_nat / std::max(total, 1.0));
}

float probability_of(std::uint8_t cost) {
  static const auto probabilities = [] {
    std::array<float, 256> all{};
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = std::exp(-static_cast<float>(i) / cost_per_nat);
    return all;
  }();
  return probabilities[cost];
}

/// The probabilities of the n-grams that begin with `contexts`, the first of which is context number `first`.
std::vector<float> extended(std::span<const float> contexts, const CostTable& table, Index first = 0) {
  std::vector<float> grams(contexts.size() * table.radix);
  const std::uint8_t* costs = &table.costs[first * table.radix];
  float* gram = grams.data();
  for (const float context : contexts) {
    for (int letter = 0; letter < table.radix; ++letter) *gram++ = context * probability_of(*costs++);
  }
  return grams;
}

/// `any` is the probability of the same n-gram with any letter in the place of one that has this frequency.
float with_noise(float gram, float any, float frequency) {
  return ((1 - noise_share) * gram) + (noise_share * frequency * any);
}

void add_noise(std::span<float> grams, const float* any, float frequency) {
  for (float& gram : grams) gram = with_noise(gram, *any++, frequency);
}

/// In the place where the next letter's n-grams are `step` further on.
void add_noise_at(Index step, std::span<float> grams, std::span<const float> frequencies) {
  const Index radix = std::ssize(frequencies);
  std::vector<float> any(step);
  for (Index first = 0; first < std::ssize(grams); first += step * radix) {
    const auto with = [&](Index letter) { return grams.subspan(first + (letter * step), step); };
    std::ranges::fill(any, 0);
    for (Index letter = 0; letter < radix; ++letter)
      std::ranges::transform(any, with(letter), any.begin(), std::plus());
    for (Index letter = 0; letter < radix; ++letter) add_noise(with(letter), any.data(), frequencies[letter]);
  }
}

}  // namespace

Index CostTable::first_row(unsigned places) const {
  Index rows = 0;
  for (unsigned earlier = 1; earlier < places; ++earlier) rows += power_of(radix, order - std::popcount(earlier));
  return rows;
}

double entropy_of(std::span<const double> counts) {
  const double total = std::reduce(counts.begin(), counts.end());
  double entropy = 0;
  for (const double count : counts) entropy -= count > 0 ? count / total * std::log(count / total) : 0;
  return entropy;
}

CostTable make_cost_table(const LanguageModel& model, const TableForm& form, int threads) {
  CostTable table{.order = model.order, .radix = model.gap() + 1, .costs = {}};
  const Index radix = table.radix;
  std::vector<std::vector<Gram>> levels{form.with_gaps ? model.spaced : model.joined};
  for (; table.order > form.order || power_of(radix, table.order) > largest_table; --table.order)
    levels[0] = shortened(levels[0], power_of(radix, table.order - 1), true);
  for (int order = table.order - 1; order > 0; --order)
    levels.push_back(shortened(levels.back(), power_of(radix, order), false));
  table.size = power_of(radix, table.order);
  make_room(table, form);

  std::vector<float> below(radix, std::log(static_cast<float>(radix)));
  for (int order = 1; order < table.order; ++order) {
    std::vector<float> level(power_of(radix, order));
    smooth(levels[table.order - order], below, radix, std::ssize(level), threads,
           [&](Index gram, float nats) { level[gram] = nats; });
    below = std::move(level);
  }
  smooth(levels[0], below, radix, table.size, threads,
         [costs = table.costs.data()](Index gram, float nats) { costs[gram] = cost_in(nats); });
  table.gain = gain_on(levels[0], table);
  if (form.rotated) add_rotations(table, threads);
  return table;
}

// The n-grams of each first letter are made apart, so that their probabilities stay in a cache.
CostTable make_noisy_table(const LanguageModel& model, const TableForm& form, int threads) {
  const auto plain = [&](int order) { return model.table({order, form.with_gaps, false}, threads); };
  const auto clean = plain(form.order);
  CostTable table{clean->order, clean->radix, clean->size, {}, clean->gain, plain(1)->costs};
  make_room(table, form);
  const Index radix = table.radix;
  const std::vector<float> frequencies = extended(std::array{1.0F}, *plain(1));
  std::vector<float> contexts = frequencies;
  for (int order = 2; order < table.order; ++order) contexts = extended(contexts, *plain(order));
  const Index each = std::ssize(contexts) / radix;
  const auto grams_from = [&](Index letter) {
    return extended(std::span(contexts).subspan(letter * each, each), *clean, letter * each);
  };
  std::vector<float> from_any(each * radix);
  for (Index letter = 0; letter < radix; ++letter)
    std::ranges::transform(from_any, grams_from(letter), from_any.begin(), std::plus());
  parallel_for(threads, radix, [&](Index letter) {
    std::vector<float> grams = grams_from(letter);
    add_noise(grams, from_any.data(), frequencies[letter]);
    for (Index step = radix; step <= each; step *= radix) add_noise_at(step, grams, frequencies);
    std::uint8_t* costs = &table.costs[letter * each * radix];
    for (Index context = 0; context < each; ++context) {
      const std::span row = std::span(grams).subspan(context * radix, radix);
      const float total = std::max(std::reduce(row.begin(), row.end()), std::numeric_limits<float>::min());
      for (Index last = 0; last < radix; ++last)
        *costs++ = cost_in(-std::log(with_noise(row[last] / total, 1, frequencies[last])));
    }
  });
  if (form.rotated) add_rotations(table, threads);
  return table;
}

}  // namespace libgpu::cipher
