// The method that runs simulated bifurcation.
#include <algorithm>

#include "libgpu/ising/search/method.hpp"
#include "libgpu/ising/tuning.hpp"

namespace libgpu::ising {
namespace {

class Bifurcation final : public Method {
 public:
  Bifurcation(Context& context, const Hamiltonian& hamiltonian, const Settings& settings, const Arrangement& replicas,
              double seconds)
      : seed_(settings.seed),
        tuning_(hamiltonian, settings, context, seconds),
        // Ballistic motion is not chaotic, so its copies would stay alike.
        replicas_{replicas.count, tuning_.drive() == Drive::positions ? Islands() : replicas.islands, replicas.share},
        ensemble_(make_ensemble(context, hamiltonian,
                                {.replicas = replicas_.share.count,
                                 .drive = tuning_.drive(),
                                 .dithered = true,
                                 .islands = replicas_.own_islands()})),
        tuner_(tuning_.parameter_space(), replicas_.independent(), settings.seed) {}

  Population& population() override { return *ensemble_; }
  [[nodiscard]] Islands islands() const override { return replicas_.islands; }

  Schedule begin(Index round, Index steps, std::span<const std::int8_t> centre) override {
    constexpr float warm_spread = 0.3F;
    const bool warm = !centre.empty();
    parameters_.clear();
    // Selection compares energies during a run, so the islands' replicas need about the same parameters.
    if (replicas_.islands.count > 0) {
      const search::Parameters median = tuner_.median();
      for (Index replica = 0; replica < replicas_.islands.replicas(); ++replica)
        parameters_.push_back(tuner_.mutated(median, RandomStream(seed_ + round, replica)));
    }
    std::ranges::copy(tuner_.parameters(), std::back_inserter(parameters_));
    ensemble_->set_gains(tuning_.gains(std::span(parameters_).subspan(replicas_.share.first, replicas_.share.count)));
    ensemble_->set_pumps(warm ? 0.5 : 1);
    ensemble_->scatter({.seed = seed_,
                        .first_stream = (round * streams_per_round) + replicas_.share.first,
                        .spread = warm ? warm_spread : tuning_.spread()},
                       centre);
    Schedule schedule = schedule_for(steps, warm);
    schedule.delta = tuning_.delta();
    return schedule;
  }

  void learn(std::span<const double> energies) override { tuner_.update(energies.last(replicas_.independent())); }
  [[nodiscard]] std::string describe(Index replica) const override { return tuning_.describe(parameters_[replica]); }
  [[nodiscard]] std::vector<std::string> warnings() const override { return tuning_.warnings(); }

 private:
  std::uint64_t seed_;
  Tuning tuning_;
  Arrangement replicas_;
  std::unique_ptr<Ensemble> ensemble_;
  search::Tuner tuner_;
  std::vector<search::Parameters> parameters_;  ///< Of each replica in the present run.
};

}  // namespace

std::unique_ptr<Method> make_bifurcation(Context& context, const Hamiltonian& hamiltonian, const Settings& settings,
                                         const Arrangement& replicas, double seconds) {
  return std::make_unique<Bifurcation>(context, hamiltonian, settings, replicas, seconds);
}

}  // namespace libgpu::ising
