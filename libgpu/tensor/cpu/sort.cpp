// Sorting and top-k, a row at a time.
#include <algorithm>
#include <array>
#include <numeric>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/tasks/ordering.hpp"

namespace libgpu::tensor::cpu {
namespace {

/// Equal keys go by position, so any sort of these is stable.
struct Entry {
  Index key;
  Index position;

  bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

/// A least-significant-digit radix sort over the keys' range. It returns whichever array holds the result.
const Entry* sort_by_digits(Entry* entries, Entry* spare, Index length) {
  const auto [least, most] = std::minmax_element(entries, entries + length);
  const auto lowest = static_cast<std::uint64_t>(least->key);
  const std::uint64_t range = static_cast<std::uint64_t>(most->key) - lowest;
  for (int shift = 0; shift < 64 && (range >> shift) != 0; shift += 8) {
    const auto digit = [=](const Entry& entry) {
      return ((static_cast<std::uint64_t>(entry.key) - lowest) >> shift) & 255;
    };
    std::array<Index, 256> starts{};
    for (Index i = 0; i < length; ++i) ++starts[digit(entries[i])];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
    for (Index i = 0; i < length; ++i) spare[starts[digit(entries[i])]++] = entries[i];
    std::swap(entries, spare);
  }
  return entries;
}

template <class T>
const Entry* sort_row(const SortCall& call, const T* values, Entry* entries) {
  constexpr Index short_row = 64;
  const auto entry_at = [&](Index i) { return Entry{sort_key(values[i], call.descending), i}; };
  // For a few of many, a heap holds the best so far, and nearly every stretch is turned away by its least key.
  const Index held = call.kept * 16 <= call.length ? call.kept : call.length;
  for (Index i = 0; i < held; ++i) entries[i] = entry_at(i);
  if (held == call.length && held > short_row) return sort_by_digits(entries, entries + held, held);
  if (held < call.length) std::make_heap(entries, entries + held);
  for (Index first = held; first < call.length; first += short_row) {
    const Index last = std::min(call.length, first + short_row);
    Index least = INT64_MAX;
    for (Index i = first; i < last; ++i) least = std::min(least, entry_at(i).key);
    for (Index i = first; i < last && least < entries[0].key; ++i) {
      if (entry_at(i).key >= entries[0].key) continue;
      std::pop_heap(entries, entries + held);
      entries[held - 1] = entry_at(i);
      std::push_heap(entries, entries + held);
    }
  }
  std::sort(entries, entries + held);
  return entries;
}

}  // namespace

void run(Context& context, const SortCall& call) {
  parallel_ranges(context.threads(), call.rows, ceil_div(piece / 8, call.length), [&](Index begin, Index end) {
    const Buffer<Entry> entries(context.pool(), 2 * std::min(call.length, 16 * call.kept), "sorting");
    with_number_type(call.type, [&]<class T>(T /*element*/) {
      for (Index row = begin; row < end; ++row) {
        const Entry* sorted = nullptr;
        with_simd(context.simd(), [&](auto) {
          sorted = sort_row(call, static_cast<const T*>(call.from) + (row * call.length), entries.data());
        });
        for (Index i = 0; i < call.kept; ++i) call.to[(row * call.kept) + i] = sorted[i].position;
      }
    });
  });
}

}  // namespace libgpu::tensor::cpu
