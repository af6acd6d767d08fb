// When a search stops, and why.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "libgpu/cipher/kernels/annealing.hpp"
#include "libgpu/cipher/options.g.hpp"
#include "libgpu/core/context.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/pacer.hpp"
#include "libgpu/search/budget.hpp"

namespace libgpu::cipher {

/// The values are those of gpu_cipher_ending.
enum class Ending : std::uint8_t { finished, agreed, time_limit, cancelled };

/// The options that solving and matching share. gpu_cipher_solve_options documents them.
struct Effort {
  Index chains = 0;  ///< In a round; 0 suits the device.
  Index rounds = 0;  ///< 0 leaves it to the search.
  Index top = cipher_solve_options::default_top;
  double time_limit = 0;  ///< Seconds; 0 for none.
  std::uint64_t seed = 0;
  ProgressCallback progress;

  /// Picks the default number of chains. It grows with the number of ranks only if the rounds are not fixed, so that a
  /// search of fixed length gives the same answer on any number of ranks.
  void choose_chains(const Context& context, Index on_a_gpu, Index on_a_cpu) {
    if (chains > 0) return;
    chains =
        (context.backend() == Backend::cuda ? on_a_gpu : on_a_cpu) * (rounds == 0 ? context.communicator().ranks() : 1);
  }
};

/// The budget of a search that is made of annealing runs, which it cuts into pieces.
class AnnealingBudget {
 public:
  explicit AnnealingBudget(const Effort& effort)
      : rounds_(effort.rounds), budget_(effort.time_limit, effort.progress) {}

  [[nodiscard]] double seconds() const { return budget_.seconds(); }
  [[nodiscard]] std::optional<Ending> ending() const {
    if (!budget_.ended()) return std::nullopt;
    return budget_.cancelled() ? Ending::cancelled : Ending::time_limit;
  }

  /// What progress reports from now on.
  void note(Index rounds, double best) {
    done_ = rounds_ > 0 ? static_cast<double>(rounds) / static_cast<double>(rounds_) : 0;
    best_ = best;
  }

  /// Whether to go on. `done` is the share of the work, if that is not counted in rounds.
  bool check(double done = 0) {
    if (budget_.ended()) return false;
    budget_.end_if_out_of_time();
    budget_.report(std::max(done, done_), best_);
    return !budget_.ended();
  }

  /// Calls run() with `cooling` set to each piece in turn. False if it was cut short, after one piece at least.
  template <class Run>
  bool cool(Cooling& cooling, Pacer& pacer, const Run& run) {
    const auto piece = [&](Index steps) {
      cooling.count = static_cast<int>(steps);
      run();
    };
    for (cooling.first = 0; cooling.first < cooling.length;) {
      cooling.first += static_cast<int>(pacer.run(cooling.length - cooling.first, piece, budget_.seconds_left()));
      if (!check()) break;
    }
    return cooling.first == cooling.length;
  }

 private:
  Index rounds_;
  search::Budget budget_;
  double done_ = 0;
  double best_ = NAN;
};

}  // namespace libgpu::cipher
