// The products of the tiled kernel. A warp loads its operands from global memory straight into the registers that the
// tensor cores read, so warps never wait for each other within a product. That works for either orientation of an
// operand, because a product may take its lines and its values of k in any order.
#pragma once

#include "libgpu/cuda/hopper.cuh"
#include "libgpu/mlp/cuda/parts.cuh"
#include "libgpu/mlp/cuda/tiled/step.cuh"

namespace libgpu::mlp::tiled {

/// A tile's part of an operand: a matrix whose rows are its lines (AlongK) or its values of k. A row after the last
/// reads as the last.
template <bool AlongK>
struct Operand {
  const float* data;
  int pitch;
  int first_line;
  int last_row = INT32_MAX;

  /// Lane 4g + t gets the lines from 4g on, and in each the values from k + 4t on.
  __device__ void load(int lane, int k, float (&values)[4][4]) const {
    const int line = first_line + (lane / 4 * 4);
    k += lane % 4 * 4;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const unsigned row = min((AlongK ? line : k) + i, last_row);
      const Quad quad = Quad::load(data, (row * pitch) + (AlongK ? k : line));
#pragma unroll
      for (int j = 0; j < 4; ++j) (AlongK ? values[i][j] : values[j][i]) = quad.at[j];
    }
  }
};

/// A warp's sums in shared memory. The order of its rows and their pitch avoid bank conflicts.
struct SharedTile {
  float rows[tile_side][tile_side + 4];

  __device__ float* row(unsigned index) { return rows[(index % 4 * 8) + (index / 4)]; }
};

/// Multiplies the chunks `first`, `first + stride` and so on.
template <bool AlongA, bool AlongB>
__device__ void multiply_tile(const Operand<AlongA>& a, const Operand<AlongB>& b, int depth, int first, int stride,
                              SharedTile& result) {
  const int lane = own_lane();
  float sums[2][4][4] = {};
#pragma unroll 1
  for (int k = first * chunk_depth; k < depth; k += stride * chunk_depth) {
    float x[4][4];
    float y[4][4];
    a.load(lane, k, x);
    b.load(lane, k, y);
    __syncwarp();  // The compiler would otherwise put off some loads, and wait for memory twice.
#pragma unroll
    for (int m = 0; m < 2; ++m) {
      const Parts early({x[2 * m][0], x[(2 * m) + 1][0], x[2 * m][1], x[(2 * m) + 1][1]});
      const Parts late({x[2 * m][2], x[(2 * m) + 1][2], x[2 * m][3], x[(2 * m) + 1][3]});
#pragma unroll
      for (int n = 0; n < 4; ++n) {
        // Tensor cores round towards zero, so they sum only one chunk.
        float chunk[4] = {};
        early.multiply_add(y[n][0], y[n][1], chunk);
        late.multiply_add(y[n][2], y[n][3], chunk);
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[m][n][i] += chunk[i];
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const auto& own = sums[i / 4];
    Quad{own[0][i % 4], own[1][i % 4], own[2][i % 4], own[3][i % 4]}.store(
        result.row((lane / 4 * 4) + (i / 2)) + (lane % 4 * 8) + (i % 2 * 4));
  }
}

/// The warps that share a tile. Each finishes four rows at a time, with eight lanes for a row.
class Group {
 public:
  __device__ Group(int size, SharedTile* tiles) : size_(size), tiles_(tiles + (own_warp() & -size)) {}

  [[nodiscard]] __device__ int index() const { return own_warp() >> (__ffs(size_) - 1); }
  [[nodiscard]] __device__ int member() const { return own_warp() & (size_ - 1); }
  [[nodiscard]] __device__ int first_row() const { return (member() * 4) + (own_lane() / 8); }
  [[nodiscard]] __device__ int row_step() const { return 4 * size_; }
  [[nodiscard]] __device__ static int column() { return own_lane() % 8 * 4; }
  [[nodiscard]] __device__ float* sums(int row) const { return tiles_->row(row); }

  /// Each group of each size has a barrier of its own, since warps may be in different operations.
  __device__ void sync() const {
    size_ == 1 ? __syncwarp() : cuda::wait_at_barrier(((block_warps + own_warp()) >> (__ffs(size_) - 1)), size_ * warp_size);
  }

  /// Adds this lane's entries of all the group's tiles into the first.
  __device__ void add_tiles() const {
    if (size_ == 1) return;
#pragma unroll 1
    for (int row = first_row(); row < tile_side; row += row_step()) {
      Quad total{};
#pragma unroll 1
      for (int first = 0; first < size_; first += 4) {
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          if (i < 2 || size_ > 2) total.add(Quad::load(tiles_[first + i].row(row) + column()));
        }
      }
      total.store(sums(row) + column());
    }
  }

  /// Adds the slices of a tile through global memory, in a fixed order, where a warp has four rows at most. It returns
  /// true in the warp that arrives last for its rows, which gets the sums.
  [[nodiscard]] __device__ bool add_slices(const Job& job, int tile, int slice, int slices) const {
    constexpr int area = tile_side * tile_side;
    if (first_row() >= tile_side) return false;
    float* const own = sums(first_row()) + column();
    const int first = (tile * slices * area) + (first_row() * tile_side) + column();
    Quad::load(own).store(job.partial_tiles, first + (slice * area));
    if (!cuda::is_last_warp(job.counters + (tile * block_warps) + member(), slices)) return false;
    Quad total{};
#pragma unroll 1
    for (int done = 0; done < slices; done += slices_at_once) {
      Quad parts[slices_at_once] = {};
#pragma unroll
      for (int i = 0; i < slices_at_once; ++i) {
        if (done + i < slices) parts[i] = Quad::load(job.partial_tiles, first + ((done + i) * area));
      }
#pragma unroll
      for (const Quad& part : parts) total.add(part);
    }
    total.store(own);
    return true;
  }

 private:
  static constexpr int slices_at_once = 4;

  int size_;
  SharedTile* tiles_;
};

/// Runs this block's share of a product. A Task is made from the step, the layer and a tile's number, and has:
///
///   a(), b(), depth()             The operands.
///   fetch(row, column)            Loads what finish() needs for four adjacent entries of the tile.
///   finish(row, column, sums, fetched, scratch)
///                                 Takes their sums. The whole warp calls it. `scratch` is that row in shared memory.
///   at_once                       How many calls of fetch() are in flight together.
template <class Task>
__device__ void run_product(const Step& step, const Operation& operation, SharedTile* tiles) {
  const int splits = operation.splits;
  const int slices = operation.slices;
  const Group group(splits, tiles);
  const int tasks = operation.tiles * slices;
  const int each = static_cast<unsigned>(tasks + step.crew - 1) / step.crew;
  const int end = min(tasks, (step.rank + 1) * each);
  for (int index = (step.rank * each) + group.index(); index < end; index += block_warps >> (__ffs(splits) - 1)) {
    const int tile = slices == 1 ? index : static_cast<unsigned>(index) / slices;
    const int slice = index - (tile * slices);
    const Task task(step, operation.layer, tile);
    multiply_tile(task.a(), task.b(), task.depth(), (slice * splits) + group.member(), slices * splits,
                  tiles[own_warp()]);
    const int column = Group::column();
    int row = group.first_row();
    bool has_sums = false;
#pragma unroll 1
    do {
      // The first loads are on their way while the warp waits for its group.
      typename Task::Fetched fetched[Task::at_once] = {};
#pragma unroll
      for (int i = 0; i < Task::at_once; ++i) {
        if (const int own = row + (i * group.row_step()); own < tile_side) fetched[i] = task.fetch(own, column);
      }
      if (!has_sums) {
        has_sums = true;
        group.sync();
        group.add_tiles();
        if (slices > 1 && !group.add_slices(step.job, tile, slice, slices)) break;
      }
#pragma unroll
      for (int i = 0; i < Task::at_once; ++i, row += group.row_step()) {
        if (row < tile_side) task.finish(row, column, Quad::load(group.sums(row) + column), fetched[i], group.sums(row));
      }
    } while (row < tile_side);
    group.sync();
  }
}

}  // namespace libgpu::mlp::tiled
