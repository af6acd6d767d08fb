// Smooths a model's counts into costs, by interpolated Kneser-Ney with three discounts (Chen and Goodman).
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "libgpu/cipher/kernels/annealing.hpp"
#include "libgpu/cipher/model/language_model.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"

namespace libgpu::cipher {
namespace {

constexpr Index largest_table = Index{1} << 26;
/// Kernels read rows in whole vectors.
constexpr Index overrun = 32;

Index power_of(Index base, int exponent) {
  Index power = 1;
  for (int i = 0; i < exponent; ++i) power *= base;
  return power;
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
  const Index bytes = (table.size * (form.rotated ? table.order : 1)) + overrun;
  require_host_memory(static_cast<double>(bytes), "the model's table");
  table.costs.resize(bytes);
}

void add_rotations(CostTable& table, int threads) {
  const Index radix = table.radix;
  const std::uint8_t* plain = table.costs.data();
  for (int back = 1; back < table.order; ++back) {
    const Index after = power_of(radix, back);
    std::uint8_t* rotated = table.costs.data() + (back * table.size);
    parallel_ranges(threads, table.size / radix, 1 << 14, [=](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const std::uint8_t* from = plain + (row / after * after * radix) + (row % after);
        for (Index letter = 0; letter < radix; ++letter) rotated[(row * radix) + letter] = from[letter * after];
      }
    });
  }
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

}  // namespace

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
  smooth(levels[0], below, radix, table.size, threads, [costs = table.costs.data()](Index gram, float nats) {
    const float cost = (nats * cost_per_nat) + 0.5F;
    costs[gram] = static_cast<std::uint8_t>(static_cast<int>(cost < 255 ? cost : 255));
  });
  table.gain = gain_on(levels[0], table);
  if (form.rotated) add_rotations(table, threads);
  return table;
}

CostTable make_blended_table(const LanguageModel& model, const TableForm& form, int threads) {
  const auto plain = [&](int order) { return model.table({order, form.with_gaps, false}, threads); };
  std::vector orders{plain(form.order)};
  while (orders.back()->order > 2) orders.push_back(plain(orders.back()->order - 1));
  const CostTable& highest = *orders.front();
  CostTable table{highest.order, highest.radix, highest.size, {}, highest.gain, plain(1)->costs};
  make_room(table, form);
  const auto count = static_cast<int>(orders.size());
  const Index run = orders.back()->size;
  parallel_ranges(threads, table.size / run, 64, [&](Index begin, Index end) {
    std::vector<int> sums(run);
    for (Index first = begin * run; first < end * run; first += run) {
      std::ranges::fill(sums, count / 2);
      for (const auto& each : orders)
        std::ranges::transform(sums, std::span(each->costs).subspan(first % each->size), sums.begin(), std::plus());
      std::ranges::transform(sums, &table.costs[first],
                             [&](int sum) { return static_cast<std::uint8_t>(sum / count); });
    }
  });
  if (form.rotated) add_rotations(table, threads);
  return table;
}

}  // namespace libgpu::cipher
