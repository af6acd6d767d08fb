// The interface between the solver and the GPU's walks by flips. The CPU's walks are those of the memetic search.
#pragma once

#include <memory>
#include <span>

#include "libgpu/core/context.hpp"
#include "libgpu/ising/memetic/flip_state.hpp"
#include "libgpu/ising/population.hpp"

namespace libgpu::ising {

/// A replica is a walk. It reports the best solution that it has passed, with its energy.
class Walkers : public Population {
 public:
  static constexpr Index moves_per_step = 32;
  /// A walk's state must fit in the shared memory of any GPU, and its start must not take long.
  static constexpr Index most_spins = 6000;

  struct Order {
    Walk walk;  ///< Its length is left to the schedule.
    Crossover start;
  };

  /// One order for each replica. `parents` holds solutions one after another, and `draws` is reheating's table.
  virtual void restart(const std::vector<Order>& orders, const Spins& parents, const std::vector<float>& draws) = 0;
};

/// The model is dense.
std::unique_ptr<Walkers> make_cuda_walkers(Context& context, const Hamiltonian& hamiltonian, const IntegerModel& model,
                                           Index replicas);

}  // namespace libgpu::ising
