// Cuts J into the bit planes of plane_kernel.cu, and feeds that kernel.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/cuda/device_ensemble.hpp"
#include "libgpu/ising/cuda/plane_kernel.hpp"

namespace libgpu::ising {
namespace {

using namespace planes;

/// Real weights are rounded to this many bits, relative to the largest of their row.
constexpr int real_planes = 16;

/// The planes of J that every dithered step takes, beside the one that changes.
constexpr int steady_planes = 7;

int planes_of(Drive drive) {
  if (drive == Drive::signs) return 1;
  return drive == Drive::rounded ? rounded_planes : position_planes;
}

/// The smallest scale that a row can have if its magnitudes add up to this. Sums are 32 bits wide, and half of the
/// range is left for rounding, which at most doubles a magnitude.
double scale_without_overflow(double magnitudes, Drive drive) {
  return magnitudes * ((1 << planes_of(drive)) - 1) / 0x1p30;
}

bool is_complete(const Hamiltonian& hamiltonian) {
  return hamiltonian.integral() && hamiltonian.largest() == 1 &&
         2 * hamiltonian.couplings().pairs() == hamiltonian.spins() * (hamiltonian.spins() - 1);
}

/// J as two's-complement integers with a scale for each row.
class SlicedCouplings {
 public:
  SlicedCouplings(const Hamiltonian& hamiltonian, Drive drive, int threads)
      : tiles(ceil_div(hamiltonian.spins(), tile_spins)),
        chunks(ceil_div(hamiltonian.spins(), chunk_spins)),
        rows(hamiltonian.spins()),
        odd_weights(hamiltonian.spins()) {
    std::vector<unsigned> magnitudes(hamiltonian.spins());
    for (Index row = 0; row < hamiltonian.spins(); ++row) magnitudes[row] = choose_scale(hamiltonian, drive, row);
    complete = drive != Drive::positions && is_complete(hamiltonian);
    planes = complete ? 1 : static_cast<int>(std::bit_width(std::ranges::max(magnitudes))) + 1;

    const Index bytes = tiles * planes * chunks * coupling_chunk_bytes;
    require_host_memory(static_cast<double>(bytes), "the couplings");
    bits.resize(bytes);
    parallel_ranges(threads, hamiltonian.spins(), tile_spins, [&](Index begin, Index end) {
      std::vector<std::int32_t> integers(chunks * chunk_spins);
      std::vector<std::uint8_t> digits(integers.size());
      for (Index row = begin; row < end; ++row) slice_row(hamiltonian, row, integers, digits);
    });
  }

  /// Dithering takes the lowest plane twice as often as its weight. A row's sum must match, or the excess acts as a
  /// field.
  [[nodiscard]] std::vector<Row> dithered_rows() const {
    std::vector<Row> adjusted = rows;
    for (std::size_t row = 0; row < rows.size(); ++row) adjusted[row].sum += odd_weights[row] * rows[row].scale;
    return adjusted;
  }

  Index tiles;
  Index chunks;
  int planes = 1;
  bool complete = false;
  std::vector<Row> rows;
  std::vector<float> odd_weights;  ///< How many each row has. They are only counted where J is wider than a byte.
  std::vector<std::uint8_t> bits;

 private:
  static std::int32_t rounded(double coupling, float scale) {
    return static_cast<std::int32_t>(nearest_integer(coupling / scale));
  }

  /// Returns a number as wide as the row's widest integer without its sign.
  unsigned choose_scale(const Hamiltonian& hamiltonian, Drive drive, Index row) {
    const Couplings::Row& weights = hamiltonian.couplings().summary().rows[row];
    const auto [lowest, highest] =
        std::minmax({hamiltonian.coupling(weights.lowest), hamiltonian.coupling(weights.highest)});
    const double magnitudes = weights.magnitudes / hamiltonian.unit();
    const double finest = hamiltonian.integral() ? 1 : std::max(-lowest, highest) / ((1 << (real_planes - 1)) - 1);
    const auto scale = static_cast<float>(std::max({finest, scale_without_overflow(magnitudes, drive), 1e-30}));
    rows[row].scale = scale;
    return static_cast<unsigned>(std::max(rounded(highest, scale), ~rounded(lowest, scale)));
  }

  void slice_row(const Hamiltonian& hamiltonian, Index row, std::vector<std::int32_t>& integers,
                 std::vector<std::uint8_t>& digits) {
    const std::int8_t* stored = hamiltonian.couplings().bytes();
    const Index spins = hamiltonian.spins();
    std::int32_t* values = integers.data();
    if (stored != nullptr && hamiltonian.unit() == 1 && rows[row].scale == 1) {
      const auto sign = static_cast<int>(hamiltonian.divisor());
      stored += row * spins;
#pragma omp simd
      for (Index column = 0; column < spins; ++column) values[column] = sign < 0 ? -stored[column] : stored[column];
      rows[row].sum = static_cast<float>(sign * hamiltonian.couplings().summary().rows[row].sum);
    } else {
      std::ranges::fill(integers, 0);
      std::int64_t sum = 0;
      hamiltonian.for_each_in_row(
          row, [&](Index column, double coupling) { sum += values[column] = rounded(coupling, rows[row].scale); });
      rows[row].sum = static_cast<float>(static_cast<double>(sum) * rows[row].scale);
      odd_weights[row] =
          static_cast<float>(std::ranges::count_if(integers, [](std::int32_t each) { return each % 2 != 0; }));
    }

    const Index plane_bytes = chunks * coupling_chunk_bytes;
    std::uint8_t* first =
        &bits[(row / tile_spins * planes * plane_bytes) + (Index{stored_row(static_cast<int>(row % tile_spins))} * 16)];
    for (int low = 0; low < planes; low += 8) {
      std::uint8_t* bytes = digits.data();
      const int shift = complete ? 1 : low;  // A weight of -1 has that bit set, and a weight of 1 does not.
#pragma omp simd
      for (Index column = 0; column < spins; ++column)
        bytes[column] = static_cast<std::uint8_t>(values[column] >> shift);
      for (int plane = low; plane < std::min(planes, low + 8); ++plane) {
        std::uint8_t* to = first + (plane * plane_bytes);
        for (Index byte = 0; byte < ceil_div(spins, 8); ++byte) {
          // Eight planes of eight columns, a byte a column. The multiplication gathers one bit of each byte.
          std::uint64_t block = 0;
          std::memcpy(&block, bytes + (8 * byte), sizeof block);
          to[((byte >> 4) * tile_spins * 16) + (byte & 15)] =
              static_cast<std::uint8_t>(((block >> (plane - low)) & 0x0101010101010101) * 0x0102040810204080 >> 56);
        }
      }
    }
  }
};

/// Orders the products by falling weight, so that each weight divides the one before. J's top plane is negative.
void plan_passes(Operands& operands, int drive_planes, bool dithered) {
  operands.drive_planes = drive_planes;
  operands.dithered_planes = dithered ? std::max(0, operands.coupling_planes - steady_planes) : 0;
  operands.passes = 0;
  const int top = operands.coupling_planes - 1;
  const int top_of_drive = drive_planes == rounded_planes ? 0 : drive_planes - 1;
  std::int64_t previous = 0;
  for (int level = top + top_of_drive; level >= operands.dithered_planes; --level) {
    for (int drive_plane = 0; drive_plane <= top_of_drive; ++drive_plane) {
      const int plane = level - drive_plane;
      if (plane < 0 || plane > top) continue;
      const std::int64_t weight = (plane == top ? -1 : 1) * (std::int64_t{1} << level);
      operands.pass.at(operands.passes++) = {
          .coupling_plane = static_cast<std::uint8_t>(plane),
          .drive_plane = static_cast<std::uint8_t>(drive_plane),
          .rescale = static_cast<std::int8_t>(previous == 0 ? 1 : previous / weight)};
      previous = weight;
    }
  }
  if (operands.dithered_planes > 0) operands.pass.at(operands.passes++) = {};
  operands.last_weight = static_cast<float>(previous * (operands.complete ? 2 : 1));
}

class PlaneEnsemble final : public DeviceEnsemble {
 public:
  PlaneEnsemble(cuda::Context& context, const Hamiltonian& hamiltonian, const EnsembleShape& shape,
                const SlicedCouplings& sliced)
      : DeviceEnsemble(context, hamiltonian, shape, Index{block_consumers} * consumer_replicas),
        couplings_(context.upload(sliced.bits, "the couplings")),
        rows_(context.upload(sliced.rows, "the couplings")),
        arrivals_(context.pool(), state_.stride / consumer_replicas, "the kernel's counters"),
        drives_(context.pool(), 2 * arrivals_.size() * planes_of(drive_) * sliced.chunks * drive_chunk_bytes,
                "the replicas' spins"),
        signs_(context.pool(), drives_.size() / 2 / planes_of(drive_), "the replicas' spins"),
        stepping_{.couplings = couplings_.data(),
                  .rows = rows_.data(),
                  .drives = drives_.data(),
                  .arrivals = arrivals_.data(),
                  .tiles = static_cast<int>(sliced.tiles),
                  .chunks = static_cast<int>(sliced.chunks),
                  .coupling_planes = sliced.planes,
                  .complete = sliced.complete},
        measuring_(stepping_) {
    plan_passes(stepping_, planes_of(drive_), shape.dithered);
    if (stepping_.dithered_planes > 0) {
      dithered_rows_ = context.upload(sliced.dithered_rows(), "the couplings");
      stepping_.rows = dithered_rows_.data();
    }
    measuring_.drives = signs_.data();
    plan_passes(measuring_, 1, false);
    const auto scope = context_.enter();
    context_.clear(drives_);
    context_.clear(signs_);
  }

  [[nodiscard]] std::string_view kernel() const override { return "cuda-dense-tensor-core"; }

 private:
  void queue_steps(const Schedule& schedule) override {
    queue(stepping_, {});
    // Blocks can wait for each other only if a whole team runs at once; otherwise each step is a launch.
    constexpr Index most_before_the_counters_wrap = Index{1} << 20;
    const Index most = stepping_.tiles <= context_.multiprocessors() ? most_before_the_counters_wrap : 1;
    for (Index done = 0; done < schedule.count; done += most) {
      Schedule part = schedule;
      part.first += done;
      part.count = std::min(most, schedule.count - done);
      queue(stepping_, {.schedule = part, .copy = static_cast<int>(done % 2), .tally = {}});
    }
  }

  void queue_energies(const EnergyTally& tally) override {
    queue(measuring_, {});
    queue(measuring_, {.schedule = {}, .copy = 0, .tally = tally});
  }

  void queue(const Operands& operands, const Job& job) {
    context_.clear(arrivals_);
    launch(operands, state_, job, context_.multiprocessors(), context_.stream());
  }

  Buffer<std::uint8_t> couplings_;
  Buffer<Row> rows_;
  Buffer<Row> dithered_rows_;
  Buffer<unsigned> arrivals_;
  Buffer<std::uint8_t> drives_;
  Buffer<std::uint8_t> signs_;  ///< The drive for energies, whose padding lies elsewhere.
  Operands stepping_;
  Operands measuring_;
};

}  // namespace

int plane_passes(const Hamiltonian& hamiltonian, const EnsembleShape& shape) {
  const Drive drive = shape.drive;
  if (shape.dithered) return planes_of(drive) * (steady_planes + 1);
  if (drive != Drive::positions && is_complete(hamiltonian)) return planes_of(drive);
  const auto largest = static_cast<unsigned>(hamiltonian.largest());
  return planes_of(drive) * (hamiltonian.integral() ? static_cast<int>(std::bit_width(largest)) + 1 : real_planes);
}

bool planes_hold(const Hamiltonian& hamiltonian, Drive drive) {
  return !hamiltonian.integral() || scale_without_overflow(hamiltonian.largest_row_sum(), drive) <= 1;
}

std::unique_ptr<Ensemble> make_plane_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian,
                                              const EnsembleShape& shape) {
  return std::make_unique<PlaneEnsemble>(context, hamiltonian, shape,
                                         SlicedCouplings(hamiltonian, shape.drive, context.threads()));
}

}  // namespace libgpu::ising
