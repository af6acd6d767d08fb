// Cuts J into the bit planes of plane_kernel.cu, and feeds that kernel.
#include <algorithm>
#include <bit>
#include <cmath>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/cuda/device_ensemble.hpp"
#include "libgpu/ising/cuda/plane_kernel.hpp"

namespace libgpu::ising {
namespace {

using namespace planes;

/// Real weights are rounded to this many bits, relative to the largest of their row.
constexpr int real_planes = 16;

int planes_of(Drive drive) { return drive == Drive::signs ? 1 : position_planes; }

/// J as two's-complement integers with a scale for each row.
class SlicedCouplings {
 public:
  SlicedCouplings(const Model& model, Drive drive, int threads)
      : tiles(ceil_div(model.spins(), tile_spins)), chunks(ceil_div(model.spins(), chunk_spins)), rows(model.spins()) {
    std::vector<unsigned> magnitudes(model.spins());
    parallel_ranges(threads, model.spins(), tile_spins, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) magnitudes[row] = choose_scale(model, drive, row);
    });
    planes = static_cast<int>(std::bit_width(std::ranges::max(magnitudes))) + 1;

    const Index bytes = tiles * planes * chunks * coupling_chunk_bytes;
    require_host_memory(static_cast<double>(bytes), "the couplings");
    bits.resize(bytes);
    parallel_ranges(threads, model.spins(), tile_spins, [&](Index begin, Index end) {
      std::vector<std::int32_t> integers(chunks * chunk_spins);
      for (Index row = begin; row < end; ++row) slice_row(model, row, integers);
    });
  }

  Index tiles;
  Index chunks;
  int planes = 1;
  std::vector<Row> rows;
  std::vector<std::uint8_t> bits;

 private:
  static std::int32_t rounded(double coupling, float scale) {
    return static_cast<std::int32_t>(nearest_integer(coupling / scale));
  }

  /// Returns a number as wide as the row's widest integer without its sign.
  unsigned choose_scale(const Model& model, Drive drive, Index row) {
    double lowest = 0;
    double highest = 0;
    double magnitudes = 0;
    model.for_each_in_row(row, [&](Index /*column*/, double coupling) {
      lowest = std::min(lowest, coupling);
      highest = std::max(highest, coupling);
      magnitudes += std::abs(coupling);
    });
    const double finest = model.integral() ? 1 : std::max(-lowest, highest) / ((1 << (real_planes - 1)) - 1);
    // Sums are 32 bits wide. Half of the range is left for rounding, which at most doubles a magnitude.
    const double without_overflow = magnitudes * ((1 << planes_of(drive)) - 1) / 0x1p30;
    const auto scale = static_cast<float>(std::max({finest, without_overflow, 1e-30}));
    rows[row].scale = scale;
    return static_cast<unsigned>(std::max(rounded(highest, scale), ~rounded(lowest, scale)));
  }

  void slice_row(const Model& model, Index row, std::vector<std::int32_t>& integers) {
    std::ranges::fill(integers, 0);
    std::int64_t sum = 0;
    model.for_each_in_row(row, [&](Index column, double coupling) {
      integers[column] = rounded(coupling, rows[row].scale);
      sum += integers[column];
    });
    rows[row].sum = static_cast<float>(static_cast<double>(sum) * rows[row].scale);

    const Index plane_bytes = chunks * coupling_chunk_bytes;
    std::uint8_t* first =
        &bits[(row / tile_spins * planes * plane_bytes) + (Index{stored_row(static_cast<int>(row % tile_spins))} * 16)];
    for (Index byte = 0; byte < ceil_div(model.spins(), 8); ++byte) {
      std::uint8_t* to = first + (byte / 16 * tile_spins * 16) + (byte % 16);
      for (int low = 0; low < planes; low += 8) {
        // Eight planes of eight columns, a byte a column. The multiplication gathers one bit of each byte.
        std::uint64_t block = 0;
        for (int i = 0; i < 8; ++i)
          block |= std::uint64_t{static_cast<std::uint8_t>(integers[(8 * byte) + i] >> low)} << (8 * i);
        for (int plane = low; plane < std::min(planes, low + 8); ++plane, block >>= 1) {
          to[plane * plane_bytes] = static_cast<std::uint8_t>((block & 0x0101010101010101) * 0x0102040810204080 >> 56);
        }
      }
    }
  }
};

/// Orders the products by falling weight, so that each weight divides the one before. J's top plane is negative.
void plan_passes(Operands& operands, int drive_planes) {
  operands.drive_planes = drive_planes;
  operands.passes = 0;
  const int top = operands.coupling_planes - 1;
  std::int64_t previous = 0;
  for (int level = top + drive_planes - 1; level >= 0; --level) {
    for (int plane = std::min(level, top); plane >= 0 && level - plane < drive_planes; --plane) {
      const std::int64_t weight = (plane == top ? -1 : 1) * (std::int64_t{1} << level);
      operands.pass.at(operands.passes++) = {
          .coupling_plane = static_cast<std::uint8_t>(plane),
          .drive_plane = static_cast<std::uint8_t>(level - plane),
          .rescale = static_cast<std::int8_t>(previous == 0 ? 1 : previous / weight)};
      previous = weight;
    }
  }
  operands.last_weight = static_cast<float>(previous);
}

class PlaneEnsemble final : public DeviceEnsemble {
 public:
  PlaneEnsemble(cuda::Context& context, const Model& model, Index replicas, Drive drive, const SlicedCouplings& sliced)
      : DeviceEnsemble(context, model, replicas, Index{block_squads} * squad_replicas),
        couplings_(context.upload(sliced.bits, "the couplings")),
        rows_(context.upload(sliced.rows, "the couplings")),
        arrivals_(context.pool(), state_.stride / squad_replicas, "the kernel's counters"),
        drives_(context.pool(), 2 * arrivals_.size() * planes_of(drive) * sliced.chunks * drive_chunk_bytes,
                "the replicas' spins"),
        stepping_{.couplings = couplings_.data(),
                  .rows = rows_.data(),
                  .drives = drives_.data(),
                  .arrivals = arrivals_.data(),
                  .tiles = static_cast<int>(sliced.tiles),
                  .chunks = static_cast<int>(sliced.chunks),
                  .coupling_planes = sliced.planes},
        measuring_(stepping_) {
    plan_passes(stepping_, planes_of(drive));
    plan_passes(measuring_, 1);
    const auto scope = context_.enter();
    context_.clear(drives_);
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
  Buffer<unsigned> arrivals_;
  Buffer<std::uint8_t> drives_;
  Operands stepping_;
  Operands measuring_;
};

}  // namespace

int plane_passes(const Model& model, Drive drive) {
  const auto largest = static_cast<unsigned>(model.largest());
  return planes_of(drive) * (model.integral() ? static_cast<int>(std::bit_width(largest)) + 1 : real_planes);
}

std::unique_ptr<Ensemble> make_plane_ensemble(cuda::Context& context, const Model& model, Index replicas, Drive drive) {
  return std::make_unique<PlaneEnsemble>(context, model, replicas, drive,
                                         SlicedCouplings(model, drive, context.threads()));
}

}  // namespace libgpu::ising
