#include "libgpu/ising/cpu/host_ensemble.hpp"

#include <algorithm>

#include "libgpu/core/parallel.hpp"

namespace libgpu::ising {

HostEnsemble::HostEnsemble(Context& context, const Hamiltonian& hamiltonian, Index replicas, Drive drive, Index lanes,
                           Index rows)
    : context_(context),
      hamiltonian_(hamiltonian),
      replicas_(replicas),
      drive_(drive),
      lanes_(lanes),
      rows_(rows),
      x_(context.pool(), groups() * lanes * rows, "the replicas' positions"),
      gains_(groups() * lanes) {
  // Touching each array before asking for the next lets the pool see how much memory is really left.
  std::fill_n(x_.data(), x_.size(), 0.0F);
  y_ = Buffer<float>(context.pool(), x_.size(), "the replicas' momenta");
  std::fill_n(y_.data(), y_.size(), 0.0F);
  q_ = Buffer<float>(context.pool(), drive == Drive::rounded ? x_.size() : 0, "the replicas' pumps");
  set_pumps(1);
}

void HostEnsemble::set_pumps(float q) { std::fill_n(q_.data(), q_.size(), q); }

std::optional<Index> HostEnsemble::advance_until(const Schedule& schedule, double energy) {
  std::optional<Index> taken;
  schedule.between_looks([&](const Schedule& part, bool look) {
    if (taken) return;
    advance(part);
    if (look && std::ranges::min(energies()) <= energy) taken = part.first + part.count - schedule.first;
  });
  return taken;
}

void HostEnsemble::set_gains(std::span<const Gains> gains) {
  std::ranges::copy(gains, gains_.begin());
  stale_ = stale_ || drive_ == Drive::rounded;
}

void HostEnsemble::scatter(const Scatter& scatter, std::span<const std::int8_t> centre) {
  constexpr Index spins_per_task = 1024;
  const Index parts = ceil_div(hamiltonian_.spins(), spins_per_task);
  parallel_for(context_.threads(), groups() * parts, [&](Index task) {
    const Index group = task / parts;
    const Index begin = task % parts * spins_per_task;
    const Index end = std::min(hamiltonian_.spins(), begin + spins_per_task);
    for (Index replica = group * lanes_; replica < std::min(replicas_, (group + 1) * lanes_); ++replica) {
      for (Index spin = begin, at = index_of(replica, begin); spin < end; ++spin, at += lanes_) {
        scatter.place(x_.data()[at], y_.data()[at], replica, spin,
                      centre.empty() ? 0.0F : static_cast<float>(centre[spin]));
      }
    }
  });
  stale_ = true;
}

void HostEnsemble::write(Coordinate coordinate, std::span<const float> values) {
  float* state = array_of(coordinate);
  for (Index replica = 0; replica < replicas_; ++replica) {
    float* first = state + index_of(replica, 0);
    for (Index spin = 0; spin < hamiltonian_.spins(); ++spin)
      first[spin * lanes_] = values[(replica * hamiltonian_.spins()) + spin];
  }
  stale_ = true;
}

void HostEnsemble::read(Coordinate coordinate, std::span<float> values) {
  const float* state = array_of(coordinate);
  for (Index replica = 0; replica < replicas_; ++replica) {
    const float* first = state + index_of(replica, 0);
    for (Index spin = 0; spin < hamiltonian_.spins(); ++spin)
      values[(replica * hamiltonian_.spins()) + spin] = first[spin * lanes_];
  }
}

std::vector<std::int8_t> HostEnsemble::spins(Index replica) {
  std::vector<std::int8_t> spins(hamiltonian_.spins());
  const float* first = x_.data() + index_of(replica, 0);
  for (Index spin = 0; spin < hamiltonian_.spins(); ++spin)
    spins[spin] = static_cast<std::int8_t>(spin_of(first[spin * lanes_]));
  return spins;
}

}  // namespace libgpu::ising
