// Feeds the kernel of walk_kernel.cu.
#include <algorithm>

#include "libgpu/cuda/context.hpp"
#include "libgpu/ising/cuda/walk_kernel.hpp"
#include "libgpu/ising/walkers.hpp"

namespace libgpu::ising {
namespace {

std::vector<std::int32_t> costs_all_up(const IntegerModel& model) {
  Spins up(model.size(), 1);
  const FlipState state(model, up);
  std::vector<std::int32_t> costs(model.padded());
  for (Index spin = 0; spin < model.size(); ++spin) costs[spin] = state.cost(spin);
  return costs;
}

double energy_all_up(const Hamiltonian& hamiltonian) {
  double energy = 0;
  for (const Couplings::Row& row : hamiltonian.couplings().summary().rows)
    energy -= row.sum / hamiltonian.divisor() / 2;
  for (const float field : hamiltonian.fields()) energy -= field;
  return energy;
}

class DeviceWalkers final : public Walkers {
 public:
  DeviceWalkers(cuda::Context& context, const Hamiltonian& hamiltonian, const IntegerModel& model, Index replicas)
      : context_(context),
        energy_all_up_(energy_all_up(hamiltonian)),
        energy_unit_(model.energy_unit()),
        weights_(context.pool(), std::ssize(model.dense_bytes()), "the couplings"),
        costs_all_up_(context.upload(costs_all_up(model), "the couplings")),
        model_{.weights = weights_.data(),
               .costs_all_up = costs_all_up_.data(),
               .weight_bytes = static_cast<int>(weights_.size() / (model.size() * model.padded())),
               .unit = model.unit(),
               .size = static_cast<std::int32_t>(model.size()),
               .padded = static_cast<std::int32_t>(model.padded())},
        states_(context.pool(), replicas * state_bytes(model_), "the walks"),
        bests_(context.pool(), replicas * model.padded(), "the walks") {
    context.copy(weights_.data(), model.dense_bytes().data(), weights_.bytes());
  }

  [[nodiscard]] std::string_view kernel() const override { return "cuda-walks"; }

  void restart(const std::vector<Order>& orders, const Spins& parents, const std::vector<float>& draws) override {
    std::vector<walks::Replica> replicas;
    replicas.reserve(orders.size());
    for (const auto& [walk, start] : orders) replicas.push_back({walk, start, {.random = RandomStream(start.seed, 1)}});
    replicas_ = context_.upload(replicas, "the walks");
    parents_ = context_.upload(parents, "the walks");
    draws_ = context_.upload(draws, "the walks");
    steps_done_ = 0;
    run(true, 0);
  }

  void advance(const Schedule& schedule) override {
    // The schedule may have been sped up, so the walks keep their own count.
    const Index steps_in_all = steps_done_ + schedule.total - schedule.first;
    steps_done_ += schedule.count;
    run(false, steps_in_all);
  }

  std::optional<Index> advance_until(const Schedule& schedule, double energy) override {
    advance(schedule);
    return std::ranges::min(energies()) <= energy ? std::optional(schedule.count) : std::nullopt;
  }

  std::vector<double> energies() override {
    std::vector<double> energies;
    for (const walks::Replica& replica : context_.download(replicas_)) {
      energies.push_back(energy_all_up_ + (2 * energy_unit_ * static_cast<double>(replica.progress.lowest)));
    }
    return energies;
  }

  std::vector<std::int8_t> spins(Index replica) override {
    std::vector<std::int8_t> spins(model_.size);
    context_.copy(spins.data(), bests_.data() + (replica * model_.padded), model_.size);
    return spins;
  }

 private:
  void run(bool starts, Index steps_in_all) {
    const auto moves_in = [](Index steps) {
      return static_cast<std::int32_t>(std::min<Index>(steps * moves_per_step, 1 << 30));
    };
    const auto scope = context_.enter();
    walks::launch(model_,
                  {.replicas = replicas_.data(),
                   .states = states_.data(),
                   .bests = bests_.data(),
                   .parents = parents_.data(),
                   .draws = draws_.data(),
                   .count = replicas_.size(),
                   .starts = starts,
                   .until = moves_in(steps_done_),
                   .moves = moves_in(steps_in_all)},
                  context_.stream());
    context_.synchronize();
  }

  cuda::Context& context_;
  double energy_all_up_;
  double energy_unit_;
  Buffer<std::byte> weights_;
  Buffer<std::int32_t> costs_all_up_;
  walks::Model model_;
  Buffer<std::int8_t> states_;
  Buffer<std::int8_t> bests_;
  Buffer<walks::Replica> replicas_;
  Buffer<std::int8_t> parents_;
  Buffer<float> draws_;
  Index steps_done_ = 0;
};

}  // namespace

std::unique_ptr<Walkers> make_cuda_walkers(Context& context, const Hamiltonian& hamiltonian, const IntegerModel& model,
                                           Index replicas) {
  return std::make_unique<DeviceWalkers>(cuda::context_of(context), hamiltonian, model, replicas);
}

}  // namespace libgpu::ising
