// The method that runs a generation of the memetic search's walks on a GPU.
#include <cmath>

#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/memetic/memetic_search.hpp"
#include "libgpu/ising/search/method.hpp"
#include "libgpu/ising/walkers.hpp"
#include "libgpu/search/tuner.hpp"

namespace libgpu::ising {
namespace {

/// The parameters are the kind of walk, and the logarithm to base 2 of its tenure.
search::ParameterSpace walk_parameter_space(const Hamiltonian& hamiltonian) {
  const auto [least, most] = tenures_for(hamiltonian.spins());
  const auto low = static_cast<float>(std::log2(least));
  const auto high = static_cast<float>(std::log2(most));
  const std::array priors = walk_priors(hamiltonian);
  search::ParameterSpace space{.priors = {}, .mutation = {0, 1}, .bounds = {{0, low}, {priors.size(), high}}};
  for (std::size_t at = 0; at < priors.size(); ++at) {
    const auto kind = static_cast<float>(at);
    space.priors.insert(space.priors.end(), std::lround(2 * priors.at(at)), {{kind, low}, {kind, high}});
  }
  return space;
}

class Walking final : public Method {
 public:
  Walking(Context& context, const Problem& problem, const Hamiltonian& hamiltonian, const Settings& settings,
          const Arrangement& replicas)
      : problem_(problem),
        simd_(context.simd()),
        threads_(problem.couplings.pairs() > 200'000 ? context.threads() : 1),
        seed_(RandomStream(settings.seed, 0).bits(~0ULL - 2)),
        share_(replicas.share),
        walkers_(make_cuda_walkers(context, hamiltonian, IntegerModel(problem, hamiltonian, true), share_.count)),
        tuner_(walk_parameter_space(hamiltonian), replicas.count, settings.seed) {}

  Population& population() override { return *walkers_; }
  [[nodiscard]] Islands islands() const override { return {}; }

  Schedule begin(Index round, Index steps, std::span<const std::int8_t> solutions) override {
    ElitePool pool(ElitePool::usual_capacity, problem_.mirror_symmetric());
    const Index size = problem_.variables();
    std::vector<Elite> offers(solutions.size() / size);
    parallel_for(threads_, std::ssize(offers), [&](Index at) {
      offers[at].spins.assign(solutions.begin() + (at * size), solutions.begin() + ((at + 1) * size));
      offers[at].cost = MemeticSearch::cost_of(problem_, offers[at].spins, simd_);
    });
    for (Elite& offer : offers) pool.offer(std::move(offer));
    Spins parents;
    for (const Elite& member : pool.members()) parents.insert(parents.end(), member.spins.begin(), member.spins.end());

    // Every rank draws all orders, and keeps its own.
    Turn turn(RandomStream(seed_, round), simd_, {});
    std::vector<Walkers::Order> orders;
    for (const search::Parameters& own : tuner_.parameters()) {
      orders.push_back({{.kind = static_cast<WalkKind>(own[0]), .tenure = static_cast<std::int32_t>(std::exp2(own[1]))},
                        choose_crossover(pool, turn)});
    }
    walkers_->restart({orders.begin() + share_.first, orders.begin() + share_.first + share_.count}, parents,
                      exponential_draws(problem_.variables(), turn));
    return {.total = steps};
  }

  void learn(std::span<const double> energies) override { tuner_.update(energies); }
  [[nodiscard]] std::string describe(Index replica) const override {
    return std::string(name_of(static_cast<WalkKind>(tuner_.parameters()[replica][0]))) + " on the GPU";
  }

 private:
  const Problem& problem_;
  SimdLevel simd_;
  int threads_;
  std::uint64_t seed_;
  Share share_;
  std::unique_ptr<Walkers> walkers_;
  search::Tuner tuner_;
};

}  // namespace

std::unique_ptr<Method> make_walking(Context& context, const Problem& problem, const Hamiltonian& hamiltonian,
                                     const Settings& settings, const Arrangement& replicas) {
  return std::make_unique<Walking>(context, problem, hamiltonian, settings, replicas);
}

}  // namespace libgpu::ising
