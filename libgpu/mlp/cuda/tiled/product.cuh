// The products of the tiled kernel. A warp loads its operands from global memory straight into the registers that the
// tensor cores read, so warps never wait for each other within a product. That works for either orientation of an
// operand, because a product may take its lines and its values of k in any order.
#pragma once

#include "libgpu/mlp/cuda/parts.cuh"
#include "libgpu/mlp/cuda/tiled/barrier.cuh"
#include "libgpu/mlp/cuda/tiled/share.cuh"

namespace libgpu::mlp::tiled {

/// A lane's share of one chunk of an operand. Lane 4g + t has the lines from 4g on, and in each the values of k from
/// 4t on.
struct Chunk {
  float lines[4][4];
};

/// A tile's part of an operand: a matrix whose rows are its lines (AlongK) or its values of k. It is of a level, or
/// else of weights, where a row after the last reads as the last.
template <bool AlongK, bool OfWeights = false>
class Operand {
 public:
  static constexpr bool along_k = AlongK;

  __device__ Operand(const float* data, int pitch, int first_line, int last_row = 0)
      : data_(data), pitch_(pitch), last_row_(last_row) {
    const int line = first_line + (own_lane() / 4 * 4);
    const int k = own_lane() % 4 * 4;
    row_ = AlongK ? line : k;
    column_ = AlongK ? k : line;
  }

  __device__ void load(int k, Chunk& chunk) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = row_ + i + (AlongK ? 0 : k);
      const Quad quad =
          Quad::load(data_, ((OfWeights ? min(row, last_row_) : row) * pitch_) + (AlongK ? column_ + k : column_));
#pragma unroll
      for (int j = 0; j < 4; ++j) (AlongK ? chunk.lines[i][j] : chunk.lines[j][i]) = quad.at[j];
    }
  }

 private:
  const float* data_;
  unsigned pitch_;
  int last_row_;
  int row_;
  unsigned column_;
};

/// A warp's sums in shared memory. The order of its rows and their pitch avoid bank conflicts.
struct SharedTile {
  static constexpr int pitch = tile_side + 4;
  static constexpr int row_step = 8 * pitch;  ///< Within four rows.

  float rows[tile_side][pitch];

  __device__ float* row(unsigned index) { return rows[(index % 4 * 8) + (index / 4)]; }
};

/// A warp's sums. Tensor cores round towards zero, so they sum only two chunks, which are then added to the warp's
/// tile.
class Accumulator {
 public:
  __device__ explicit Accumulator(SharedTile& tile) : tile_(tile.row(own_lane() / 4 * 4) + (own_lane() % 4 * 8)) {}

  template <bool AlongK>
  __device__ void add(const Chunk& a, const Chunk& b) {
#pragma unroll
    for (int k = 0; k < 4; k += 2) {
#pragma unroll
      for (int m = 0; m < 2; ++m) {
        const auto& upper = a.lines[2 * m];
        const auto& lower = a.lines[(2 * m) + 1];
        const Parts parts({upper[k], lower[k], upper[k + 1], lower[k + 1]});
#pragma unroll
        for (int n = 0; n < 4; ++n) parts.multiply_add<!AlongK>(b.lines[n][k], b.lines[n][k + 1], sums_[m][n]);
      }
    }
  }

  __device__ void flush(bool is_first) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      auto& own = sums_[i / 4];
      float* const at = tile_ + (i / 2 * SharedTile::row_step) + (i % 2 * 4);
      Quad quad{own[0][i % 4], own[1][i % 4], own[2][i % 4], own[3][i % 4]};
      if (!is_first) quad.add(Quad::load(at));
      quad.store(at);
#pragma unroll
      for (auto& four : own) four[i % 4] = 0;
    }
  }

 private:
  float* tile_;
  float sums_[2][4][4] = {};
};

/// A lane finishes four adjacent entries in each of at most this many rows of a tile.
constexpr int most_rows = tile_side / 4;
using RowQuads = Quad[most_rows];

/// The warps that share a tile, and this lane's part in finishing it.
class Group {
 public:
  __device__ explicit Group(int size) : shift_(logarithm(size)) {}

  [[nodiscard]] __device__ int warp() const { return warp_; }
  [[nodiscard]] __device__ int count() const { return block_warps >> shift_; }
  [[nodiscard]] __device__ int member() const { return warp_ & (size() - 1); }
  [[nodiscard]] __device__ int rows() const { return most_rows >> shift_; }
  [[nodiscard]] __device__ int row(int i) const { return (4 * ((i << shift_) + member())) + (lane_ / 8); }
  [[nodiscard]] __device__ int column() const { return lane_ % 8 * 4; }

  /// Calls visit(i) for each of the lane's rows, with a constant i.
  __device__ void for_rows(const auto& visit) const {
#pragma unroll
    for (int i = 0; i < most_rows; ++i) {
      if ((i & (i - 1)) == 0 && i == rows()) break;  // Their number is a power of two.
      visit(i);
    }
  }

  /// Calls visit(i, its sums) in a loop, which takes less code. The sums are lost.
  __device__ void consume(RowQuads& sums, const auto& visit) const {
#pragma unroll 1
    for (int i = 0;;) {
      visit(i, sums[0]);
      if (++i == rows()) break;
#pragma unroll
      for (int j = 1; j < most_rows; ++j) sums[j - 1] = sums[j];
    }
  }

  __device__ void sync() const {
    shift_ == 0 ? __syncwarp() : cuda::wait_at_barrier((block_warps + warp_) >> shift_, size() * warp_size);
  }

  /// Adds up the tiles of the group's warps.
  __device__ void reduce(SharedTile* tiles, RowQuads& sums) const {
    static_assert(most_rows == block_warps);
    const int lane = own_lane();
    sync();
#pragma unroll
    for (int i = 0; i < most_rows; ++i) {
      const int part = i & (size() - 1);
      sums[i] =
          Quad::load(tiles[warp_ - member() + part].row((4 * (i - part + member())) + (lane / 8)) + (lane % 8 * 4));
    }
#pragma unroll
    for (int level = 0; level < 3; ++level) {
      if (level == shift_) break;
#pragma unroll
      for (int i = 0; i < most_rows >> (level + 1); ++i) {
        sums[i] = sums[2 * i];
        sums[i].add(sums[(2 * i) + 1]);
      }
    }
  }

 private:
  __device__ static int logarithm(int size) { return __ffs(size) - 1; }
  [[nodiscard]] __device__ int size() const { return 1 << shift_; }

  int shift_;
  int warp_ = own_warp();
  int lane_ = own_lane();
};

/// Four sums on their way from one block to another. They travel with their bits inverted, so zero means that they have
/// not arrived, and neither side needs a fence. No addition gives a NaN whose bits are all set.
struct alignas(16) Parcel {
  unsigned words[4];

  __device__ static void send(float* to, const Quad& sums) {
    const auto word = [&](int i) { return ~__float_as_uint(sums.at[i]); };
    asm volatile("st.relaxed.gpu.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(word(0)), "r"(word(1)),
                 "r"(word(2)), "r"(word(3)));
  }
  __device__ void look(const float* at) {
    asm volatile("ld.relaxed.gpu.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "l"(at));
  }
  [[nodiscard]] __device__ bool has_arrived() const {
    return min(min(words[0], words[1]), min(words[2], words[3])) != 0;
  }
  [[nodiscard]] __device__ Quad sums() const {
    const auto sum = [&](int i) { return __uint_as_float(~words[i]); };
    return {sum(0), sum(1), sum(2), sum(3)};
  }
};

/// Adds the other slices of a tile to the last, in a fixed order. A whole block shares a slice, so a lane has one row.
/// Blocks take their tasks in order, so the last slice never waits for one that cannot run.
__device__ inline void add_slices(float* parcels, int others, Quad& sums) {
  Parcel each[most_slices - 1];
  cuda::spin_until([&] {
#pragma unroll
    for (int i = 0; i < most_slices - 1; ++i) {
      each[i] = {~0U, ~0U, ~0U, ~0U};
      if (i < others) each[i].look(parcels + (i * tile_area));
    }
    bool all = true;
#pragma unroll
    for (const Parcel& parcel : each) all &= parcel.has_arrived();
    return all;
  });
#pragma unroll
  for (int i = 0; i < most_slices - 1; ++i) {
    sums.add(each[i].sums());
    if (i < others) Quad{}.store(parcels, i * tile_area);
  }
  __syncwarp();
}

/// Runs this block's share of a product. A Task is made from the step, the operation, its Spot and its number within
/// the block, and has:
///
///   a(), b(), depth()     The operands.
///   fetch(group)          Loads what finish() needs.
///   starts_early()        Whether b and what is fetched were complete before the last phase.
///   finish(group, sums)   Takes the sums of the lane's rows.
template <class Task>
__device__ void run_product(const Step& step, const Operation& operation, const Share& share, SharedTile* tiles,
                            CrewBarrier& barrier) {
  const int stride = operation.slices * operation.splits * chunk_depth;
  const Group group(operation.splits);
  Spot spot = share.spots[group.warp()];
  if (spot.index >= share.end) return;
#pragma unroll 1
  while (true) {
    Task task(step, operation, spot, spot.index - share.first);
    const auto a = task.a();
    const auto b = task.b();
    const int depth = task.depth();
    int k = ((spot.slice * operation.splits) + group.member()) * chunk_depth;
    Accumulator accumulator(tiles[group.warp()]);

    // Two pairs of chunks take turns, so that one loads while the other is multiplied.
    Chunk as[2] = {};
    Chunk bs[2] = {};
    if (!task.starts_early()) barrier.wait();
    if (k < depth) b.load(k, bs[0]);
    task.fetch(group);
    barrier.wait();
    if (k < depth) a.load(k, as[0]);
#pragma unroll 1
    for (bool is_first = true; is_first || k < depth; is_first = false) {
#pragma unroll
      for (int turn = 0; turn < 2; ++turn) {
        if (k >= depth) break;
        k += stride;
        if (k < depth) {
          a.load(k, as[1 - turn]);
          b.load(k, bs[1 - turn]);
        }
        accumulator.add<decltype(b)::along_k>(as[turn], bs[turn]);
      }
      accumulator.flush(is_first);
    }

    RowQuads sums;
    group.reduce(tiles, sums);
    const int next = spot.index + group.count();
    if (next < share.end) group.sync();
    if (operation.slices > 1) {
      float* const parcels = step.job.parcels + (((spot.index - spot.slice) * tile_area) + (4 * own_thread()));
      if (spot.slice + 1 < operation.slices) {
        Parcel::send(parcels + (spot.slice * tile_area), sums[0]);
      } else {
        add_slices(parcels, spot.slice, sums[0]);
      }
    }
    if (spot.slice + 1 == operation.slices) task.finish(group, sums);
    if (next >= share.end) return;
    spot = Spot(step.job, operation, next);
  }
}

}  // namespace libgpu::mlp::tiled
