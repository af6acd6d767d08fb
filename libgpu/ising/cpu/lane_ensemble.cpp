// The CPU kernel that lays replicas along the SIMD lanes.
#include <algorithm>
#include <array>

#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/cpu/host_ensemble.hpp"
#include "libgpu/ising/cpu/lane_products.hpp"

namespace libgpu::ising {
namespace {

/// Each lane's arithmetic is the same for any number of lanes, so that choice never changes an answer.
template <class Product, int Lanes>
class LaneEnsemble final : public HostEnsemble {
  using Value = typename Product::Value;

 public:
  LaneEnsemble(Context& context, const Hamiltonian& hamiltonian, Index replicas, Drive drive)
      : HostEnsemble(context, hamiltonian, replicas, drive, Lanes, hamiltonian.spins()),
        product_(hamiltonian),
        drives_(context.pool(), 2 * x_.size(), "the replicas' spins") {}

  [[nodiscard]] std::string_view kernel() const override { return Product::name; }

  void advance(const Schedule& schedule) override {
    if (stale_) publish(drive_);
    stale_ = false;
    const Index parts = parts_per_group();
    if (parts == 1) {
      // A thread takes a group through all its steps, which keeps the group in its cache and needs no barrier.
      parallel_for(context_.threads(), groups(), [&](Index group) {
        for (Index step = 0; step < schedule.count; ++step) move_rows(group, 0, rows_, schedule, step);
      });
    } else {
      const Index rows = round_up(ceil_div(rows_, parts), Product::band);
      for (Index step = 0; step < schedule.count; ++step) {
        parallel_for(context_.threads(), groups() * parts, [&](Index task) {
          const Index begin = task % parts * rows;
          move_rows(task / parts, begin, std::min(rows_, begin + rows), schedule, step);
        });
      }
    }
    current_ = (current_ + schedule.count) % 2;
  }

  std::vector<double> energies() override {
    publish(Drive::signs);
    stale_ = drive_ != Drive::signs;
    std::vector<double> energies(groups() * Lanes);
    parallel_for(context_.threads(), groups(), [&](Index group) {
      with_simd(context_.simd(), [&](auto bytes) {
        add_energies<Lanes, bytes()>(product_, hamiltonian_.fields(), drive(group, 0), &energies[group * Lanes]);
      });
    });
    energies.resize(replicas_);
    return energies;
  }

 private:
  /// Groups are cut into ranges of rows only when they would leave threads idle and a range outweighs a barrier.
  [[nodiscard]] Index parts_per_group() const {
    const Index threads = context_.threads();
    if (groups() % threads == 0 || groups() >= 4 * threads) return 1;
    constexpr Index least_work = 40'000;
    const Index work = (10 * rows_) + (2 * hamiltonian_.couplings().pairs());
    return std::clamp<Index>(work / least_work, 1, 4 * threads);
  }

  /// A step reads one copy of the drive and writes the other, so all spins move at once.
  [[nodiscard]] Value* drive(Index group, Index step) const {
    return drives_.data() + ((((current_ + step) % 2 * groups()) + group) * rows_ * Lanes);
  }

  void publish(Drive what) {
    parallel_ranges(context_.threads(), groups() * rows_, 1024, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        const Gains* gains = &gains_[row / rows_ * Lanes];
        for (Index lane = 0, at = row * Lanes; lane < Lanes; ++lane, ++at) {
          drive(0, 0)[at] = static_cast<Value>(drive_of(what, x_.data()[at], gains[lane].threshold));
        }
      }
    });
  }

  void move_rows(Index group, Index begin, Index end, const Schedule& schedule, Index step) {
    if (drive_ == Drive::rounded) return move_rows<true>(group, begin, end, schedule, step);
    move_rows<false>(group, begin, end, schedule, step);
  }

  template <bool Rounded>
  void move_rows(Index group, Index begin, Index end, const Schedule& schedule, Index step) {
    [[maybe_unused]] const FlushSubnormals flush;
    with_simd(context_.simd(), [&](auto bytes) {
      // Locals, because a store through a byte pointer might otherwise change any of them.
      alignas(64) std::array<std::array<float, Lanes>, 6> gains;
      for (int lane = 0; lane < Lanes; ++lane) {
        const auto& [dt, push, drift, heat, control, threshold] = gains_[(group * Lanes) + lane];
        const std::array values{dt, push, drift, heat, control, threshold};
        for (std::size_t which = 0; which < values.size(); ++which) gains[which][lane] = values[which];
      }
      const float detuning = schedule.detuning(schedule.first + step);
      const OwnPump pump = schedule.own_pump(schedule.first + step);
      const float as_signs = drive_ == Drive::signs ? 1 : 0;
      const Value* const from = drive(group, step);
      Value* const next = drive(group, step + 1);
      alignas(64) std::array<float, std::size_t{Product::band} * Lanes> band;
      for (Index row = begin; row < end; ++row) {
        if (row % Product::band == 0) product_.template sum<Lanes, bytes()>(row, from, band.data());
        const float* sums = &band[row % Product::band * Lanes];
        const float field = hamiltonian_.fields()[row];
        const Index at = ((group * rows_) + row) * Lanes;
        float* xs = x_.data() + at;
        float* ys = y_.data() + at;
        float* qs = Rounded ? q_.data() + at : nullptr;
        Value* out = next + (row * Lanes);
#pragma omp simd
        for (int lane = 0; lane < Lanes; ++lane) {
          const float own = Rounded ? pump.raise(qs[lane], xs[lane], gains[4][lane]) : detuning;
          out[lane] = step_lane<Rounded>(xs[lane], ys[lane], sums[lane] + field, own, gains.data(), lane, as_signs);
        }
      }
    });
  }

  template <bool Rounded>
  static Value step_lane(float& x, float& y, float field, float detuning, const std::array<float, Lanes>* gains,
                         int lane, float as_signs) {
    move(x, y, field, detuning, {gains[0][lane], gains[1][lane], gains[2][lane], gains[3][lane]});
    if constexpr (Rounded) return static_cast<Value>(rounded_of(x, gains[5][lane]));
    return static_cast<Value>(sizeof(Value) == 1 || as_signs > 0 ? spin_of(x) : x);
  }

  Product product_;
  Buffer<Value> drives_;
  Index current_ = 0;
};

template <class Product>
std::unique_ptr<Ensemble> make_lanes(Context& context, const Hamiltonian& hamiltonian, Index replicas, Drive drive) {
  // Wide groups are faster, unless they are mostly padding or too few for the threads on a small problem.
  const bool large = hamiltonian.couplings().pairs() > 200'000;
  if (replicas > 48 && (large || replicas > Index{24} * context.threads())) {
    return std::make_unique<LaneEnsemble<Product, 64>>(context, hamiltonian, replicas, drive);
  }
  return std::make_unique<LaneEnsemble<Product, 16>>(context, hamiltonian, replicas, drive);
}

}  // namespace

std::unique_ptr<Ensemble> make_sparse_lane_ensemble(Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                                    Drive drive) {
  if (drive != Drive::positions && UnitProduct::suits(hamiltonian)) {
    return make_lanes<UnitProduct>(context, hamiltonian, replicas, drive);
  }
  return make_lanes<SparseProduct>(context, hamiltonian, replicas, drive);
}

std::unique_ptr<Ensemble> make_dense_lane_ensemble(Context& context, const Hamiltonian& hamiltonian, Index replicas) {
  return make_lanes<DenseProduct>(context, hamiltonian, replicas, Drive::positions);
}

}  // namespace libgpu::ising
