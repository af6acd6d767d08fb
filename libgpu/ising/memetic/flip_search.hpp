// Walks on the host, and what both backends need to set one up.
#pragma once

#include <array>
#include <utility>

#include "libgpu/ising/memetic/elite_pool.hpp"
#include "libgpu/ising/memetic/flip_state.hpp"
#include "libgpu/ising/memetic/turn.hpp"

namespace libgpu::ising {

/// Returns the best solution that it passed.
Spins run_walk(const IntegerModel& model, Spins start, const Walk& walk, Turn& turn);

const char* name_of(WalkKind kind);
/// A penalty shows as couplings that mostly repel.
bool looks_penalised(const Hamiltonian& hamiltonian);
/// The share of the turns that each kind of walk first gets, in the order of WalkKind. It is 0 for one that does not
/// suit.
std::array<double, 4> walk_priors(const Hamiltonian& hamiltonian);
/// The range of tenures for so many spins.
std::pair<double, double> tenures_for(Index spins);
/// The table for reheating so many spins.
std::vector<float> exponential_draws(Index spins, Turn& turn);
/// Of two members of the pool, which is not empty.
Crossover choose_crossover(const ElitePool& pool, Turn& turn);

}  // namespace libgpu::ising
