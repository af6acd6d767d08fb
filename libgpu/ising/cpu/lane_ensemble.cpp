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
  LaneEnsemble(Context& context, const Model& model, Index replicas, Drive drive)
      : HostEnsemble(context, model, replicas, Lanes, model.spins()),
        product_(model),
        drive_(drive),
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
      const Value* spins = drive(group, 0);
      double* energy = &energies[group * Lanes];
      for_each_row(0, rows_, spins, [&](Index row, const float* sums) {
        const float field = model_.fields()[row];
#pragma omp simd
        for (int lane = 0; lane < Lanes; ++lane) {
          energy[lane] -= static_cast<float>(spins[(row * Lanes) + lane]) * ((0.5F * sums[lane]) + field);
        }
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
    const Index work = (10 * rows_) + (2 * model_.couplings().pairs());
    return std::clamp<Index>(work / least_work, 1, 4 * threads);
  }

  /// A step reads one copy of the drive and writes the other, so all spins move at once.
  [[nodiscard]] Value* drive(Index group, Index step) const {
    return drives_.data() + ((((current_ + step) % 2 * groups()) + group) * rows_ * Lanes);
  }

  void publish(Drive what) {
    parallel_ranges(context_.threads(), x_.size(), 1 << 16, [&](Index begin, Index end) {
      std::transform(x_.data() + begin, x_.data() + end, drive(0, 0) + begin,
                     [&](float x) { return static_cast<Value>(what == Drive::signs ? spin_of(x) : x); });
    });
  }

  /// Calls use(row, sums) with the lanes' J g(x) for each row in [begin, end).
  template <class Use>
  void for_each_row(Index begin, Index end, const Value* from, const Use& use) const {
    with_simd(context_.simd(), [&](auto bytes) {
      alignas(64) std::array<float, std::size_t{Product::band} * Lanes> sums;
      for (Index first = begin; first < end; first += Product::band) {
        product_.template sum<Lanes, bytes()>(first, from, sums.data());
        for (Index row = first; row < std::min(end, first + Product::band); ++row) {
          use(row, &sums[(row - first) * Lanes]);
        }
      }
    });
  }

  void move_rows(Index group, Index begin, Index end, const Schedule& schedule, Index step) {
    [[maybe_unused]] const FlushSubnormals flush;
    alignas(64) std::array<std::array<float, Lanes>, 4> gains;
    for (int lane = 0; lane < Lanes; ++lane) {
      const auto& [dt, push, drift, heat] = gains_[(group * Lanes) + lane];
      gains[0][lane] = dt;
      gains[1][lane] = push;
      gains[2][lane] = drift;
      gains[3][lane] = heat;
    }
    const float detuning = schedule.detuning(schedule.first + step);
    const float signs = drive_ == Drive::signs ? 1 : 0;
    float* const group_x = x_.data() + (group * rows_ * Lanes);
    float* const group_y = y_.data() + (group * rows_ * Lanes);
    Value* const next = drive(group, step + 1);
    for_each_row(begin, end, drive(group, step), [&](Index row, const float* sums) {
      // Locals, because a store through a byte pointer might otherwise change any of them.
      const float field = model_.fields()[row];
      const float pump = detuning;
      const float as_signs = signs;
      const auto* gain = gains.data();
      float* xs = group_x + (row * Lanes);
      float* ys = group_y + (row * Lanes);
      Value* out = next + (row * Lanes);
#pragma omp simd
      for (int lane = 0; lane < Lanes; ++lane) {
        out[lane] = step_lane(xs[lane], ys[lane], sums[lane] + field, pump, gain, lane, as_signs);
      }
    });
  }

  static Value step_lane(float& x, float& y, float field, float detuning, const std::array<float, Lanes>* gains,
                         int lane, float as_signs) {
    move(x, y, field, detuning, {gains[0][lane], gains[1][lane], gains[2][lane], gains[3][lane]});
    if constexpr (sizeof(Value) == 1) return drive_of<Value>(x);
    return static_cast<Value>(as_signs > 0 ? spin_of(x) : x);
  }

  Product product_;
  Drive drive_;
  Buffer<Value> drives_;
  Index current_ = 0;
};

template <class Product>
std::unique_ptr<Ensemble> make_lanes(Context& context, const Model& model, Index replicas, Drive drive) {
  // Wide groups are faster, unless they are mostly padding or too few for the threads on a small problem.
  const bool large = model.couplings().pairs() > 200'000;
  if (replicas > 48 && (large || replicas > Index{24} * context.threads())) {
    return std::make_unique<LaneEnsemble<Product, 64>>(context, model, replicas, drive);
  }
  return std::make_unique<LaneEnsemble<Product, 16>>(context, model, replicas, drive);
}

}  // namespace

std::unique_ptr<Ensemble> make_sparse_lane_ensemble(Context& context, const Model& model, Index replicas, Drive drive) {
  if (drive == Drive::signs && model.integral() && model.largest() <= 1) {
    return make_lanes<UnitProduct>(context, model, replicas, drive);
  }
  return make_lanes<SparseProduct>(context, model, replicas, drive);
}

std::unique_ptr<Ensemble> make_dense_lane_ensemble(Context& context, const Model& model, Index replicas) {
  return make_lanes<DenseProduct>(context, model, replicas, Drive::positions);
}

}  // namespace libgpu::ising
