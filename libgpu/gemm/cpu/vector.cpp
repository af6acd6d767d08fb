// A matrix times a vector, and the dot product. They read each value once, so packing the matrix as GEMM does would
// take longer than the whole product.
#include <algorithm>
#include <array>
#include <vector>

#include "libgpu/core/parallel.hpp"
#include "libgpu/gemm/cpu/block.hpp"

namespace libgpu::gemm {
namespace {

/// A task sums at most this many lines, and takes k in runs of this length, which both stay in the L1 cache.
constexpr Index most_lines = 2048;
constexpr Index run_length = 2048;
constexpr Index terms_per_task = 1 << 17;

/// sums[i] += the dot product of x with each of `Lines` contiguous lines.
template <int Bytes, int Lines, class T>
void add_dots(T* sums, const T* lines, Index leading, const T* x, Index length) {
  constexpr Index lanes = Bytes / sizeof(T);
  constexpr int chains = 4 / Lines;  // Independent sums hide the latency of a multiply-add.
  using Lanes = Pack<T, lanes>;
  Lanes partial[Lines][chains];
  Index k = 0;
  for (; k + (chains * lanes) <= length; k += chains * lanes) {
    for (int chain = 0; chain < chains; ++chain) {
      const Lanes factor = Lanes::load(x + k + (chain * lanes));
      for (int line = 0; line < Lines; ++line)
        partial[line][chain].lanes += Lanes::load(lines + (line * leading) + k + (chain * lanes)).lanes * factor.lanes;
    }
  }
  for (int line = 0; line < Lines; ++line) {
    for (int chain = 1; chain < chains; ++chain) partial[line][0].lanes += partial[line][chain].lanes;
    T values[lanes];
    partial[line][0].store(values);
    T sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index lane = 0; lane < lanes; ++lane) sum += values[lane];
    for (Index rest = k; rest < length; ++rest) sum += lines[(line * leading) + rest] * x[rest];
    sums[line] += sum;
  }
}

/// The same for any number of lines.
template <int Bytes, class T>
void add_long_dots(T* sums, Index count, const T* lines, Index leading, const T* x, Index length) {
  Index line = 0;
  for (; line + 4 <= count; line += 4) add_dots<Bytes, 4>(sums + line, lines + (line * leading), leading, x, length);
  for (; line < count; ++line) add_dots<Bytes, 1>(sums + line, lines + (line * leading), 0, x, length);
}

/// The same for lines of a few values.
template <int Length, class T>
void add_short_dots(T* __restrict sums, Index count, const T* lines, Index leading, const T* x) {
  for (Index line = 0; line < count; ++line, lines += leading) {
    T sum = 0;
    for (int k = 0; k < Length; ++k) sum += lines[k] * x[k];
    sums[line] += sum;
  }
}

/// sums += the combination of `length` runs of `count` adjacent values, with x as their weights.
template <class T>
void add_runs(T* __restrict sums, Index count, const T* runs, Index leading, const T* x, Index length) {
  Index k = 0;
  for (; k + 4 <= length; k += 4, runs += 4 * leading) {
    for (Index i = 0; i < count; ++i) {
      sums[i] += ((runs[i] * x[k]) + (runs[leading + i] * x[k + 1])) +
                 ((runs[(2 * leading) + i] * x[k + 2]) + (runs[(3 * leading) + i] * x[k + 3]));
    }
  }
  for (; k < length; ++k, runs += leading) {
    for (Index i = 0; i < count; ++i) sums[i] += runs[i] * x[k];
  }
}

/// A single line is contiguous if its leading dimension is 1, whichever way it was described.
template <class T>
OperandOf<T> straightened(OperandOf<T> operand) {
  operand.along_k = operand.along_k || operand.leading == 1;
  return operand;
}

/// Adds the terms of the block's rows, which are lines of `matrix`, to `sums`.
template <int Bytes, class T>
void add_block(T* sums, const OperandOf<T>& matrix, const OperandOf<T>& vector, const Block& block) {
  T gathered[run_length];
  for (Index first = block.first; first < block.first + block.depth; first += run_length) {
    const Index length = std::min(run_length, block.first + block.depth - first);
    const T* x = vector.at(block.batch, 0, first);
    if (!vector.along_k) {
      for (Index k = 0; k < length; ++k) gathered[k] = x[k * vector.leading];
      x = gathered;
    }
    const T* corner = matrix.at(block.batch, block.row, first);
    if (!matrix.along_k) {
      add_runs(sums, block.rows, corner, matrix.leading, x, length);
      continue;
    }
    constexpr std::array short_dots{add_short_dots<1, T>, add_short_dots<2, T>, add_short_dots<3, T>,
                                    add_short_dots<4, T>, add_short_dots<5, T>, add_short_dots<6, T>,
                                    add_short_dots<7, T>, add_short_dots<8, T>};
    if (length <= std::ssize(short_dots)) {
      short_dots[length - 1](sums, block.rows, corner, matrix.leading, x);
      continue;
    }
    // Narrow vectors leave a short line fewer values at its end, and fewer lanes to add up.
    constexpr Index least_for_wide = 64;
    if (length < least_for_wide) {
      add_long_dots<16>(sums, block.rows, corner, matrix.leading, x, length);
    } else {
      add_long_dots<Bytes>(sums, block.rows, corner, matrix.leading, x, length);
    }
  }
}

}  // namespace

template <class T>
void multiply_vector(Context& context, const ProductOf<T>& p) {
  const bool is_column = p.n == 1;
  const Index lines = is_column ? p.m : p.n;
  const OperandOf<T>& given = is_column ? p.a : p.b;
  const OperandOf<T> matrix = lines == 1 ? straightened(given) : given;
  const OperandOf<T> vector = straightened(is_column ? p.b : p.a);

  // The tasks depend on the sizes alone, so any number of threads gives one answer. Long sums are cut into slices.
  constexpr Index least_slice = 256;
  const Index height =
      std::min(lines, matrix.along_k ? std::clamp<Index>(terms_per_task / p.k / 4 * 4, 4, most_lines) : most_lines);
  const Index depth = std::min(p.k, std::max(2 * terms_per_task / height, least_slice));
  const Index bands = ceil_div(lines, height);
  const Index slices = ceil_div(p.k, depth);
  std::vector<T> partials(slices > 1 ? p.batches * slices * lines : 0);
  const auto finish = [&](Index batch, Index first, Index count, const T* sums) {
    T* entries = is_column ? p.c_at(batch, first, 0) : p.c_at(batch, 0, first);
    const Index step = is_column ? p.ldc : 1;
    const ProductOf<T> own = p;  // A copy, which the stores to C cannot change.
    for (Index i = 0; i < count; ++i) own.write(entries + (i * step), sums[i]);
    apply_epilogue(p, is_column ? Block{batch, first, count, 0, 1, 0, 0} : Block{batch, 0, 1, first, count, 0, 0});
  };
  const auto run = [&](Index begin, Index end) {
    with_simd(context.simd(), [&](auto bytes) {
      alignas(64) T sums[most_lines];
      for (Index task = begin; task < end; ++task) {
        const Index part = task / bands;  // A slice of a batch.
        const Index line = task % bands * height;
        const Index first = part % slices * depth;
        const Block block{
            part / slices, line, std::min(height, lines - line), 0, 1, first, std::min(depth, p.k - first)};
        std::fill_n(sums, block.rows, 0);
        add_block<bytes()>(sums, matrix, vector, block);
        if (slices == 1) finish(block.batch, line, block.rows, sums);
        if (slices > 1) std::copy_n(sums, block.rows, &partials[(part * lines) + line]);
      }
    });
  };
  parallel_ranges(context.threads(), p.batches * slices * bands, ceil_div(terms_per_task, height * depth), run);

  for (Index batch = 0; slices > 1 && batch < p.batches; ++batch) {
    T* sums = &partials[batch * slices * lines];
    for (Index slice = 1; slice < slices; ++slice) {
      for (Index line = 0; line < lines; ++line) sums[line] += sums[(slice * lines) + line];
    }
    finish(batch, 0, lines, sums);
  }
}

template void multiply_vector(Context&, const ProductOf<float>&);
template void multiply_vector(Context&, const ProductOf<double>&);

}  // namespace libgpu::gemm
