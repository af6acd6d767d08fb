// The method that runs simulated annealing.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "libgpu/core/progress.hpp"
#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/search/method.hpp"
#include "libgpu/search/tuner.hpp"

namespace libgpu::ising {
namespace {

/// What flips cost in a local minimum, which is the scale at which spins freeze. The couplings alone would mislead
/// where fields cancel them, as in a penalty.
struct Barriers {
  double typical = 0;  ///< The mean, without the dearest flips: those spins are often simply decided.
  double high = 0;     ///< The 99th percentile.
};

Barriers measure_barriers(const Context& context, const Problem& problem, const Hamiltonian& hamiltonian,
                          double seconds) {
  const Stopwatch watch;
  const RandomStream random(0, 0);
  Assignment values(problem.variables());
  for (Index i = 0; i < problem.variables(); ++i) values[i] = random.bits(i) % 2 == 0 ? problem.low() : std::int8_t{1};
  Neighbourhood around(problem, std::move(values), context.simd(), context.threads());
  around.descend([&] { return watch.seconds() > seconds; });

  std::vector<double> barriers;
  for (Index i = 0; i < problem.variables(); ++i) {
    if (problem.couplings.summary().rows[i].entries > 0)
      barriers.push_back(hamiltonian.in_energy(std::abs(around.change(i))));
  }
  const auto end = barriers.begin() + ceil_div(4 * std::ssize(barriers), 5);
  std::ranges::nth_element(barriers, end);
  const double mean = std::accumulate(barriers.begin(), end, 0.0) / static_cast<double>(end - barriers.begin());
  const auto high = barriers.begin() + (99 * std::ssize(barriers) / 100);
  std::ranges::nth_element(barriers, high);
  return {.typical = std::max({mean, problem.couplings.summary().smallest / hamiltonian.unit(), 1e-20}), .high = *high};
}

/// The parameters are the logarithms to base 2 of the first and last temperatures, over the typical barrier.
search::ParameterSpace annealing_parameter_space(const Barriers& barriers) {
  const search::Box usual{.low = {-1.8, -4.2}, .high = {-0.8, -3.2}};
  const search::Box wide{.low = {-3, -9}, .high = {1, -3}};
  search::ParameterSpace space{
      .priors = {usual, usual, usual, wide}, .mutation = {0.25, 0.35}, .bounds = {{-16, -20}, {4, 2}}};
  // Where barriers span decades, each scale must freeze in turn, so half of the runs start from the highest.
  constexpr double most_usual_octaves = 4;
  const double octaves = std::log2(std::max(1.0, barriers.high / barriers.typical));
  if (octaves > most_usual_octaves) {
    const auto top = static_cast<float>(octaves);
    space.priors[0] = space.priors[2] = {.low = {top - 2, -7}, .high = {top + 1, -4}};
    space.bounds.high[0] = top + 2;
  }
  return space;
}

class Annealing final : public Method {
 public:
  Annealing(Context& context, const Problem& problem, const Hamiltonian& hamiltonian, const Settings& settings,
            const Arrangement& replicas, double seconds)
      : seed_(settings.seed),
        replicas_(replicas),
        annealer_(
            make_annealer(context, hamiltonian, replicas.share.count, Residence::automatic, replicas.own_islands())),
        barriers_(measure_barriers(context, problem, hamiltonian, seconds)),
        tuner_(annealing_parameter_space(barriers_), ceil_div(replicas.independent(), annealer_->group_size()),
               settings.seed) {}

  Population& population() override { return *annealer_; }
  [[nodiscard]] Islands islands() const override { return replicas_.islands; }

  Schedule begin(Index round, Index steps, std::span<const std::int8_t> centre) override {
    // The best solution is not always in the valley that is favoured at a high temperature, so some islands start
    // colder.
    constexpr std::array island_offsets{0.0F, -1.0F, 0.0F};
    const Index size = annealer_->group_size();
    const Share& share = replicas_.share;
    const search::Parameters median = tuner_.median();
    std::vector<Cooling> coolings;
    for (Index replica = share.first; replica < share.first + share.count; replica += size) {
      const Index beyond = replica - replicas_.islands.replicas();
      search::Parameters parameters = beyond < 0 ? median : tuner_.parameters()[beyond / size];
      if (beyond < 0) parameters[0] += island_offsets.at(replica / replicas_.islands.size % island_offsets.size());
      coolings.push_back({.hot = static_cast<float>(barriers_.typical) * std::exp2(parameters[0]),
                          .octaves = std::min(0.0F, parameters[1] - parameters[0])});
    }
    annealer_->restart({.seed = seed_, .first_stream = round * streams_per_round, .first_replica = share.first},
                       coolings, centre);
    return schedule_for(steps, !centre.empty());
  }

  void learn(std::span<const double> energies) override {
    // A group is judged by its best and by its mean alike.
    std::vector<double> scores;
    energies = energies.last(replicas_.independent());
    for (; !energies.empty(); energies = energies.subspan(std::min(annealer_->group_size(), std::ssize(energies)))) {
      const auto group = energies.first(std::min(annealer_->group_size(), std::ssize(energies)));
      scores.push_back(std::ranges::min(group) +
                       (std::accumulate(group.begin(), group.end(), 0.0) / static_cast<double>(group.size())));
    }
    tuner_.update(scores);
  }

  [[nodiscard]] std::string describe(Index replica) const override {
    return replica < replicas_.islands.replicas() ? "population annealing" : "annealing";
  }

 private:
  std::uint64_t seed_;
  Arrangement replicas_;
  std::unique_ptr<Annealer> annealer_;
  Barriers barriers_;
  search::Tuner tuner_;
};

}  // namespace

std::unique_ptr<Method> make_annealing(Context& context, const Problem& problem, const Hamiltonian& hamiltonian,
                                       const Settings& settings, const Arrangement& replicas, double seconds) {
  return std::make_unique<Annealing>(context, problem, hamiltonian, settings, replicas, seconds);
}

}  // namespace libgpu::ising
