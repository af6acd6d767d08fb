// The dense CPU kernel for discrete bifurcation. Few spins flip in a step, so it keeps each replica's local fields J s,
// and adds only the rows of the spins that flipped. A rounded position counts as two signs of half the weight.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/cpu/host_ensemble.hpp"

namespace libgpu::ising {
namespace {

/// J is cut into panels of this many bytes a row. A team of replicas shares each panel while it is in the cache.
constexpr int panel_bytes = 256;
constexpr Index largest_team = 32;
/// Sums of real weights gather rounding errors, so they start afresh at these intervals.
constexpr Index steps_between_refreshes = 256;

/// The spins of one replica that have flipped, listed by their new direction.
struct Flips {
  explicit Flips(Index spins) : rows{std::vector<std::int32_t>(spins), std::vector<std::int32_t>(spins)} {}
  std::array<std::vector<std::int32_t>, 2> rows;  ///< Up, then down.
  std::array<Index, 2> counts{};
};

template <class Weight>
class FlipEnsemble final : public HostEnsemble {
  static constexpr int panel = panel_bytes / sizeof(Weight);

 public:
  FlipEnsemble(Context& context, const Hamiltonian& hamiltonian, Index replicas, Drive drive)
      : HostEnsemble(context, hamiltonian, replicas, drive, 1, round_up(hamiltonian.spins(), panel)),
        signs_(drive == Drive::rounded ? 2 : 1),
        panels_(context.pool(), rows_ * hamiltonian.spins(), "the couplings"),
        sums_(context.pool(), x_.size(), "the replicas' fields"),
        down_(context.pool(), replicas * signs_ * rows_ / 64, "the replicas' spins"),
        fields_(hamiltonian.fields()),
        row_sums_(rows_),
        batch_(sizeof(Weight) == 1 ? 127 / std::max<Index>(1, static_cast<Index>(hamiltonian.largest())) : rows_),
        exact_(hamiltonian.integral() && hamiltonian.largest_row_sum() < 0x1p23) {
    fields_.resize(rows_);
    std::fill_n(panels_.data(), panels_.size(), Weight{0});
    parallel_ranges(context.threads(), hamiltonian.spins(), 64, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        double sum = 0;
        hamiltonian.for_each_in_row(row, [&](Index column, double coupling) {
          panel_row(column / panel, row)[column % panel] = static_cast<Weight>(coupling);
          sum += coupling;
        });
        row_sums_[row] = static_cast<float>(sum);
      }
    });
  }

  [[nodiscard]] std::string_view kernel() const override {
    return sizeof(Weight) == 1 ? "cpu-dense-flips-int8" : "cpu-dense-flips-float";
  }

  void advance(const Schedule& schedule) override {
    for_each_team([&](Index first, std::span<Flips> team) {
      if (stale_) refresh(first, team);
      for (Index step = schedule.first; step < schedule.first + schedule.count; ++step) {
        for (Index member = 0; member < std::ssize(team); ++member) move_replica(first + member, schedule, step);
        if (!exact_ && (step + 1) % steps_between_refreshes == 0) {
          refresh(first, team);
        } else {
          follow_flips(first, team);
        }
      }
    });
    stale_ = false;
  }

  std::vector<double> energies() override {
    if (stale_) advance({});
    const auto follow = [&](bool as_signs) {
      if (drive_ == Drive::rounded)
        for_each_team([&](Index first, std::span<Flips> team) { follow_flips(first, team, as_signs); });
    };
    follow(true);
    std::vector<double> energies(replicas_);
    for (Index replica = 0; replica < replicas_; ++replica) {
      for (Index spin = 0, at = replica * rows_; spin < hamiltonian_.spins(); ++spin, ++at) {
        energies[replica] -= spin_of(x_.data()[at]) * ((0.5F * sums_.data()[at]) + fields_[spin]);
      }
    }
    follow(false);
    return energies;
  }

 private:
  [[nodiscard]] Weight* panel_row(Index which, Index row) const {
    return panels_.data() + (((which * hamiltonian_.spins()) + row) * panel);
  }

  template <class Work>
  void for_each_team(const Work& work) {
    const Index size = std::min(largest_team, ceil_div(replicas_, context_.threads()));
    parallel_ranges(context_.threads(), replicas_, size, [&](Index begin, Index end) {
      [[maybe_unused]] const FlushSubnormals flush;
      std::vector<Flips> team(end - begin, Flips(signs_ * hamiltonian_.spins()));
      work(begin, team);
    });
  }

  /// Starts from all spins up, whose J s is the row sums, and flips from there.
  void refresh(Index first, std::span<Flips> team) {
    for (Index replica = first; replica < first + std::ssize(team); ++replica) {
      std::ranges::copy(row_sums_, sums_.data() + (replica * rows_));
      std::fill_n(down_.data() + (replica * signs_ * rows_ / 64), signs_ * rows_ / 64, 0);
    }
    follow_flips(first, team);
  }

  void move_replica(Index replica, const Schedule& schedule, Index step) {
    with_simd(context_.simd(), [&](auto /*bytes*/) {
      float* xs = x_.data() + (replica * rows_);
      float* ys = y_.data() + (replica * rows_);
      const float* sums = sums_.data() + (replica * rows_);
      const float* fields = fields_.data();
      const Gains gains = gains_[replica];
      const Index rows = rows_;
      if (drive_ == Drive::rounded) {
        const OwnPump pump = schedule.own_pump(step);
        float* qs = q_.data() + (replica * rows_);
#pragma omp simd
        for (Index spin = 0; spin < rows; ++spin) {
          move(xs[spin], ys[spin], sums[spin] + fields[spin], pump.raise(qs[spin], xs[spin], gains.control), gains);
        }
      } else {
        const float detuning = schedule.detuning(step);
#pragma omp simd
        for (Index spin = 0; spin < rows; ++spin) move(xs[spin], ys[spin], sums[spin] + fields[spin], detuning, gains);
      }
    });
  }

  /// Brings the team's sums up to date with its positions.
  void follow_flips(Index first, std::span<Flips> team, bool as_signs = false) {
    with_simd(context_.simd(), [&](auto bytes) {
      for (Index member = 0; member < std::ssize(team); ++member) {
        find_flips(first + member, as_signs || signs_ == 1 ? 0 : gains_[first + member].threshold, team[member]);
      }
      for (Index which = 0; which < rows_ / panel; ++which) {
        for (Index member = 0; member < std::ssize(team); ++member) {
          add_rows<bytes()>(panel_row(which, 0), team[member],
                            sums_.data() + ((first + member) * rows_) + (which * panel));
        }
      }
    });
  }

  void find_flips(Index replica, float threshold, Flips& flips) {
    std::array<Index, 2> counts{};
    for (Index word = 0; word < ceil_div(hamiltonian_.spins(), 64) * signs_; ++word) {
      const Index first = (word >> (signs_ - 1)) * 64;
      const std::uint64_t real = ~std::uint64_t{0} >> std::max<Index>(0, first + 64 - hamiltonian_.spins());
      const std::uint64_t down =
          real & sign_bits(x_.data() + (replica * rows_) + first, word % 2 == 0 ? threshold : -threshold);
      const std::uint64_t before = std::exchange(down_.data()[(replica * signs_ * rows_ / 64) + word], down);
      for (int way = 0; way < 2; ++way) {
        std::int32_t* rows = flips.rows[way].data();
        for (std::uint64_t left = way == 0 ? before & ~down : down & ~before; left != 0; left &= left - 1) {
          rows[counts[way]++] = static_cast<std::int32_t>(first + std::countr_zero(left));
        }
      }
    }
    flips.counts = counts;
  }

  /// The sign bits of 64 floats, after `shift` is subtracted from each.
  static std::uint64_t sign_bits(const float* values, float shift) {
    std::array<std::uint32_t, 2> halves{};
    for (int half = 0; half < 2; ++half) {
      std::uint32_t bits = 0;
#pragma omp simd reduction(| : bits)
      for (int i = 0; i < 32; ++i) bits |= std::bit_cast<std::uint32_t>(values[(32 * half) + i] - shift) >> 31 << i;
      halves[half] = bits;
    }
    return halves[0] | (std::uint64_t{halves[1]} << 32);
  }

  /// sums += 2 / signs_ * (rows that turned up - rows that turned down), in batches that cannot overflow a Weight.
  template <int VectorBytes>
  void add_rows(const Weight* rows, const Flips& flips, float* sums) const {
    constexpr int width = VectorBytes / sizeof(Weight);
    constexpr int packs = panel / width;
    using Weights = Pack<Weight, width>;
    const auto [ups, downs] = flips.counts;
    const float weight = signs_ == 1 ? 2 : 1;
    for (Index at = 0; at < ups + downs;) {
      std::array<Weights, packs> totals{};
      const Index stop = std::min(ups + downs, at + batch_);
      for (; at < std::min(stop, ups); ++at) {
        const Weight* row = rows + (Index{flips.rows[0][at]} * panel);
#pragma GCC unroll 16
        for (int i = 0; i < packs; ++i) totals[i].lanes += Weights::load(row + (i * width)).lanes;
      }
      for (; at < stop; ++at) {
        const Weight* row = rows + (Index{flips.rows[1][at - ups]} * panel);
#pragma GCC unroll 16
        for (int i = 0; i < packs; ++i) totals[i].lanes -= Weights::load(row + (i * width)).lanes;
      }
      alignas(64) std::array<Weight, panel> change;
#pragma GCC unroll 16
      for (int i = 0; i < packs; ++i) totals[i].store(&change[i * width]);
#pragma omp simd
      for (int column = 0; column < panel; ++column) sums[column] += weight * static_cast<float>(change[column]);
    }
  }

  Index signs_;  ///< That make up a drive.
  Buffer<Weight> panels_;
  Buffer<float> sums_;          ///< J s for the spins in down_.
  Buffer<std::uint64_t> down_;  ///< One bit a sign.
  std::vector<float> fields_;
  std::vector<float> row_sums_;
  Index batch_;
  bool exact_;
};

}  // namespace

std::unique_ptr<Ensemble> make_flip_ensemble(Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                             Drive drive) {
  // Beyond this, a byte holds so few rows that widening it costs more than bytes save.
  constexpr double largest_byte_weight = 15;
  if (hamiltonian.integral() && hamiltonian.largest() <= largest_byte_weight) {
    return std::make_unique<FlipEnsemble<std::int8_t>>(context, hamiltonian, replicas, drive);
  }
  return std::make_unique<FlipEnsemble<float>>(context, hamiltonian, replicas, drive);
}

}  // namespace libgpu::ising
