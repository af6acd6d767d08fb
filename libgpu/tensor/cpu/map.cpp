// Elementwise work. Each formula has one loop, over groups of contiguous values; other operands pass through buffers.
#include <algorithm>
#include <array>
#include <deque>
#include <tuple>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/vector_math.hpp"
#include "libgpu/tensor/kernels/dispatch.hpp"

namespace libgpu::tensor::cpu {
namespace {

constexpr Index group = 16;
constexpr Index buffer_length = 1024;
constexpr Index large_size = 256 * piece;
/// Rows that are shorter than this are taken several at a time.
constexpr Index short_row = 128;

/// Operand 0 is the output. An input with a step of 0 repeats its first group.
struct Streams {
  std::array<float*, Loop::operands> data;
  std::array<Index, Loop::operands> steps;
  std::array<Index, Loop::operands> follows{};  ///< 1 for an operand that starts further on by the run's position.

  [[nodiscard]] float* start(int operand, Index position) const {
    return data[operand] + (follows[operand] * position);
  }
};
using Run = void (*)(const Streams&, Index position, Index groups);

template <class Formula, SimdLevel Level>
void run_formula(const Streams& streams, Index position, Index groups) {
  with_simd(Level, [&streams, position, groups](auto) {
    float* out = streams.start(0, position);
    const float* a = streams.start(1, position);
    const float* b = streams.start(2, position);
    const float* g = streams.start(3, position);
    const Index a_step = streams.steps[1];
    const Index b_step = streams.steps[2];
    const Index g_step = streams.steps[3];
#pragma GCC unroll 2
    for (Index left = groups; left > 0; --left, out += group, a += a_step, b += b_step, g += g_step) {
#pragma omp simd
      for (Index i = 0; i < group; ++i) out[i] = Formula{}(a[i], b[i], g[i]);
    }
  });
}

Run loop_of(int formula, SimdLevel level) {
  Run found = nullptr;
  with_formula(formula, [&]<class Formula>(Formula) {
    found = level == SimdLevel::avx512 ? run_formula<Formula, SimdLevel::avx512>
            : level == SimdLevel::avx2 ? run_formula<Formula, SimdLevel::avx2>
                                       : run_formula<Formula, SimdLevel::baseline>;
  });
  return found;
}

/// Some whole rows of a loop, or a part of one.
struct Tile {
  Index rows;
  Index columns;

  /// Calls move(place in a buffer, offset in the operand) for each element.
  template <class Move>
  void for_each(Index step, Index row_step, const Move& move) const {
    if (columns < 8) {
      for (Index c = 0; c < columns; ++c) {
        for (Index r = 0; r < rows; ++r) move((r * columns) + c, (r * row_step) + (c * step));
      }
      return;
    }
    for (Index r = 0; r < rows; ++r) {
      if (step == 0) {
        for (Index c = 0; c < columns; ++c) move((r * columns) + c, r * row_step);
      } else {
        for (Index c = 0; c < columns; ++c) move((r * columns) + c, (r * row_step) + (c * step));
      }
    }
  }
};

/// One call, made ready to run on any range of its positions.
class Mapper {
 public:
  Mapper(const MapCall& call, SimdLevel level)
      : loop_(call.loop), run_(loop_of(call.data.formula, level)), level_(level) {
    whole_.data[0] = call.data.out;
    whole_.steps[0] = group;
    whole_.follows[0] = 1;
    is_flat_ = loop_.is_flat(0);
    has_plain_rows_ = loop_.strides[0][0] == 1 && (loop_.lengths[0] % group == 0 || loop_.lengths[0] >= short_row);
    for (int slot = 0; slot < MapData::slots; ++slot) {
      const bool is_constant = call.data.inputs[slot] == nullptr;
      std::ranges::fill(constants_[slot], call.data.constants[slot]);
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only operand 0 is written.
      whole_.data[slot + 1] = is_constant ? constants_[slot] : const_cast<float*>(call.data.inputs[slot]);
      whole_.follows[slot + 1] = is_constant ? 0 : 1;
      whole_.steps[slot + 1] = is_constant ? 0 : group;
      is_flat_ = is_flat_ && (is_constant || loop_.is_flat(slot + 1));
      has_plain_rows_ = has_plain_rows_ && (is_constant || loop_.strides[0][slot + 1] == 1);
    }
  }

  Mapper(const Mapper&) = delete;
  Mapper& operator=(const Mapper&) = delete;
  ~Mapper() = default;

  /// From now on a flat operand is this array, which holds just the range that is run.
  void redirect(int operand, float* temporary) {
    whole_.data[operand] = temporary;
    whole_.follows[operand] = 0;
  }

  void run(Index begin, Index end) {
    if (is_flat_) return apply(whole_, end - begin, begin);
    if (has_plain_rows_) return run_rows(begin, end);
    with_simd(level_, [&](auto) { run_tiles(begin, end); });
  }

 private:
  [[nodiscard]] Streams streams_at(const Loop::Offsets& at, Index origin) const {
    Streams streams = whole_;
    for (int operand = 0; operand < Loop::operands; ++operand) {
      const bool is_temporary = whole_.follows[operand] == 0 && whole_.steps[operand] != 0;
      streams.data[operand] += at.of[operand] - (is_temporary ? origin : 0);
    }
    return streams;
  }

  void apply(const Streams& streams, Index count, Index position = 0) const {
    run_(streams, position, count / group);
    if (count % group != 0) apply_to_rest(streams, position, count / group, count % group);
  }

  /// The last values fill a group of their own, so that every value is rounded by the same code.
  [[gnu::noinline]] void apply_to_rest(const Streams& streams, Index position, Index groups, Index count) const {
    alignas(64) float padded[Loop::operands][group];
    for (int operand = 1; operand < Loop::operands; ++operand) {
      std::ranges::fill(padded[operand], 1.0F);
      std::copy_n(streams.start(operand, position) + (groups * streams.steps[operand]), count, padded[operand]);
    }
    run_({{padded[0], padded[1], padded[2], padded[3]}, {}}, 0, 1);
    std::copy_n(padded[0], count, streams.start(0, position) + (groups * group));
  }

  [[nodiscard]] Tile tile_at(Index position, Index left) const {
    const Index length = loop_.lengths[0];
    if (loop_.rank == 1) return {1, left};
    const auto [row, column] = loop_.dividers[0].divide(position);
    if (column > 0 || left < length) return {1, std::min(length - column, left)};
    return {std::min(left / length, loop_.lengths[1] - (row % loop_.lengths[1])), length};
  }

  void run_rows(Index begin, Index end) {
    for (Index position = begin; position < end;) {
      const Tile tile = tile_at(position, end - position);
      Streams streams = streams_at(loop_.locate(position), begin);
      apply(streams, tile.columns);
      for (Index row = 1; row < tile.rows; ++row) {
        for (int operand = 0; operand < Loop::operands; ++operand) streams.data[operand] += loop_.strides[1][operand];
        apply(streams, tile.columns);
      }
      position += tile.rows * tile.columns;
    }
  }

  void run_tiles(Index begin, Index end) {
    alignas(64) float buffers[Loop::operands][buffer_length];
    // What each buffer holds, so that a row which is repeated is copied once.
    std::array<std::tuple<const float*, Index, Index>, Loop::operands> held{};
    for (Index position = begin; position < end;) {
      const Tile tile = tile_at(
          position, std::min({end - position, buffer_length, loop_.lengths[0] < short_row ? end : loop_.lengths[0]}));
      const Streams in_place = streams_at(loop_.locate(position), begin);
      Streams streams = in_place;
      for (int operand = 0; operand < Loop::operands; ++operand) {
        const Index step = loop_.strides[0][operand];
        const Index row_step = tile.rows == 1 ? tile.columns * step : loop_.strides[1][operand];
        if (streams.steps[operand] == 0 || (step == 1 && row_step == tile.columns)) continue;
        const float* from = in_place.data[operand];
        float* buffer = streams.data[operand] = buffers[operand];
        if (operand == 0) continue;
        if (step == 0 && row_step == 0) streams.steps[operand] = 0;
        const std::tuple wanted{from, tile.rows, tile.columns};
        if (std::exchange(held[operand], wanted) == wanted) continue;
        (streams.steps[operand] == 0 ? Tile{1, group} : tile).for_each(step, row_step, [=](Index place, Index offset) {
          buffer[place] = from[offset];
        });
      }
      apply(streams, tile.rows * tile.columns);
      if (float* out = in_place.data[0]; out != streams.data[0]) {
        tile.for_each(loop_.strides[0][0], loop_.strides[1][0],
                      [&](Index place, Index offset) { out[offset] = buffers[0][place]; });
      }
      position += tile.rows * tile.columns;
    }
  }

  alignas(64) float constants_[MapData::slots][group]{};
  const Loop& loop_;
  Run run_;
  Streams whole_{};
  SimdLevel level_;
  bool is_flat_;
  bool has_plain_rows_;  ///< Its rows need no buffers.
};

/// A large tensor is cut into longer pieces, which keep each thread streaming through memory pages of its own.
Index grain_for(Index size) { return size >= large_size ? 16 * piece : size >= 32 * piece ? 4 * piece : piece; }

/// The arrays in memory that a chain reads or writes from end to end.
std::vector<const float*> streamed_arrays(const ChainCall& chain) {
  std::vector<const float*> arrays;
  for (const auto& [call, temporaries] : chain.steps) {
    for (int operand = 0; operand < Loop::operands; ++operand) {
      const float* array = call.data.operand(operand);
      if (array != nullptr && temporaries[operand] == ChainCall::in_memory && call.loop.is_flat(operand) &&
          std::ranges::count(arrays, array) == 0)
        arrays.push_back(array);
    }
  }
  return arrays;
}

void run_chain(Context& context, const ChainCall& call) {
  constexpr Index part = 1024;
  const Index size = call.steps[0].call.loop.size;
  const std::vector<const float*> arrays = streamed_arrays(call);
  // Each step asks for its share of the next part, so that memory stays busy during the arithmetic.
  const Index share = round_up(ceil_div(part, std::ssize(call.steps)), group);
  parallel_ranges(context.threads(), size, grain_for(size), [&](Index begin, Index end) {
    const Buffer<float> temporaries(context.pool(), call.temporaries * part, "the temporaries of a formula");
    std::deque<Mapper> mappers;
    for (const ChainCall::Step& step : call.steps) {
      Mapper& mapper = mappers.emplace_back(step.call, context.simd());
      for (int operand = 0; operand < Loop::operands; ++operand) {
        if (step.temporaries[operand] != ChainCall::in_memory)
          mapper.redirect(operand, temporaries.data() + (step.temporaries[operand] * part));
      }
    }
    for (Index first = begin; first < end; first += part) {
      const Index last_ahead = std::min(end, first + (2 * part));
      Index ahead = first + part;
      for (Mapper& mapper : mappers) {
        for (const float* array : arrays) {
          for (Index at = ahead; at < std::min(last_ahead, ahead + share); at += group) __builtin_prefetch(array + at);
        }
        ahead += share;
        mapper.run(first, std::min(end, first + part));
      }
    }
  });
}

}  // namespace

void run(Context& context, const MapCall& call) {
  const Index size = call.loop.size;
  const auto run_range = [&](Index begin, Index end) { Mapper(call, context.simd()).run(begin, end); };
  if (size >= large_size) return parallel_ranges(context.threads(), size, grain_for(size), run_range);
  // What fits the caches is shared out evenly, so that each thread finds there what it wrote in the operation before.
  parallel_shares(context.threads(), ceil_div(size, piece),
                  [&](Index begin, Index end) { run_range(begin * piece, std::min(size, end * piece)); });
}

void run(Context& context, const IndependentChains& call) {
  for (const ChainCall& chain : call.chains)
    chain.steps.size() == 1 ? run(context, chain.steps[0].call) : run_chain(context, chain);
}

}  // namespace libgpu::tensor::cpu
