// How a deep search breeds its chains. They live on islands, so that nonsense which takes over one spares the others.
#pragma once

#include <span>
#include <vector>

#include "libgpu/cipher/kernels/letter_chains.hpp"

namespace libgpu::cipher {

/// So many chains in a row are an island; the last may have fewer. Large islands breed better, but ranks share out
/// whole ones.
int island_size_for(Index chains);

/// On each island, the cheapest quarter of the chains takes the places of the dearest.
std::vector<CopyChains::Pair> selection_by(std::span<const Index> costs, int island_size);

/// The best chain of every island, then the second of each, and so on. Those of one rank go by their costs.
std::vector<int> ranking_by(std::span<const Index> costs, int island_size);

/// Moves each island's heat towards that at which its chains would make the `wanted` number of `changes`.
void steer(std::span<int> heats, std::span<const Index> changes, double wanted, int island_size);

}  // namespace libgpu::cipher
