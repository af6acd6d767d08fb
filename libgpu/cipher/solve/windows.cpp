#include "libgpu/cipher/solve/windows.hpp"

#include <algorithm>
#include <bit>

#include "libgpu/cipher/tables.hpp"

namespace libgpu::cipher {
namespace {

/// All of the first windows are kept, and then those with a symbol that is in fewer than `enough`.
constexpr std::size_t always_kept = 1000;
constexpr int enough = 200;

std::vector<Window> sample_windows(const Ciphertext& text, int order) {
  const auto gap = static_cast<std::uint16_t>(text.symbols.size());
  const auto padding = static_cast<std::uint16_t>(gap + 1);
  std::vector<int> seen(gap);
  std::vector<Window> all;
  // The text starts after gaps, which a model has never seen in a row, so its first letters are judged by less context.
  Window window{};
  std::ranges::fill(window.symbols, gap);
  const auto take = [&](int symbol) {
    for (int i = 1; i < highest_order; ++i) window.symbols[i - 1] = window.symbols[i];
    window.symbols[highest_order - 1] = symbol == Ciphertext::gap ? gap : symbol;
    std::fill_n(window.symbols, highest_order - order, padding);
    if (all.size() >= always_kept &&
        std::ranges::none_of(window.symbols, [&](int each) { return each < gap && seen[each] < enough; }))
      return;
    all.push_back(window);
    for (const int each : window.symbols) {
      if (each < gap) ++seen[each];
    }
  };
  std::ranges::for_each(text.sequence, take);
  if (text.spacing == Spacing::words) take(Ciphertext::gap);
  return all;
}

}  // namespace

Windows::Windows(const Ciphertext& text, const CostTable& table, bool simple)
    : all(sample_windows(text, table.order)), occurrences(text.symbols.size()) {
  const auto symbols = static_cast<int>(text.symbols.size());
  std::vector<std::vector<Window>> windows_of(symbols);
  std::vector<std::vector<Surroundings>> surroundings_of(symbols);
  std::vector<Index> first_rows(1U << table.order);
  for (unsigned places = 1; places < first_rows.size() && !simple; ++places)
    first_rows[places] = table.first_row(places);
  for (const Window& window : all) {
    const std::span<const std::uint16_t> own = window.symbols;
    if (own.back() < symbols) ++occurrences[own.back()];
    for (int place = 0; place < highest_order; ++place) {
      const int symbol = own[place];
      if (symbol >= symbols || std::ranges::count(own.first(place), symbol) > 0) continue;
      if (simple) {
        windows_of[symbol].push_back(window);
        continue;
      }
      unsigned places = 0;
      for (const int each : own) places = (2 * places) + (each == symbol ? 1 : 0);
      Surroundings& around = surroundings_of[symbol].emplace_back(Surroundings{{}, first_rows[places]});
      std::ranges::remove_copy(own, std::fill_n(around.symbols, std::popcount(places) - 1, symbols + 1), symbol);
    }
  }
  for (int symbol = 0; symbol < symbols; ++symbol) {
    windows.insert(windows.end(), windows_of[symbol].begin(), windows_of[symbol].end());
    window_starts.push_back(static_cast<int>(windows.size()));
    surroundings.insert(surroundings.end(), surroundings_of[symbol].begin(), surroundings_of[symbol].end());
    surroundings_starts.push_back(static_cast<int>(surroundings.size()));
  }
  choice_costs = choice_costs_up_to(std::ssize(all));
}

}  // namespace libgpu::cipher
