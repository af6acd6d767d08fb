#include "libgpu/ising/cuda/coloured_graph.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "libgpu/core/host_memory.hpp"

namespace libgpu::ising::annealing {
namespace {

constexpr int warp_lanes = 32;

/// Greedy colouring, by falling degree (Welsh and Powell). Each colour lists its spins in that order.
std::vector<std::vector<std::int32_t>> colour_spins(const Hamiltonian& hamiltonian, const std::vector<Index>& lengths) {
  std::vector<std::int32_t> order(hamiltonian.spins());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::int32_t spin) { return lengths[spin]; });
  std::vector<std::vector<std::int32_t>> colours;
  std::vector<std::int32_t> colour_of(hamiltonian.spins());  // From 1.
  std::vector<std::int32_t> last_barred_for(hamiltonian.spins() + 2, -1);
  for (const std::int32_t spin : order) {
    hamiltonian.couplings().for_each_in_row(
        spin, [&](Index other, double /*weight*/) { last_barred_for[colour_of[other]] = spin; });
    std::int32_t colour = 1;
    while (last_barred_for[colour] == spin) ++colour;
    colour_of[spin] = colour;
    if (colour > std::ssize(colours)) colours.emplace_back();
    colours[colour - 1].push_back(spin);
  }
  return colours;
}

/// The fewest lanes that leave none more than `most_quads`.
int team_bits_for(Index length, Index most_quads) {
  const auto team = static_cast<std::uint64_t>(std::clamp<Index>(ceil_div(length, most_quads * quad), 1, warp_lanes));
  return std::bit_width(team - 1);
}

Index slices_for(std::span<const std::int32_t> colour, const std::vector<Index>& lengths, Index most_quads) {
  Index slices = 0;
  for (std::size_t at = 0; at < colour.size(); at += warp_lanes >> team_bits_for(lengths[colour[at]], most_quads))
    ++slices;
  return slices;
}

class Builder {
 public:
  Builder(ColouredGraph& graph, const Hamiltonian& hamiltonian, bool unit)
      : graph_(graph), hamiltonian_(hamiltonian), unit_(unit), place_of_(hamiltonian.spins()) {
    for (const Couplings::Row& row : hamiltonian.couplings().summary().rows) {
      lengths_.push_back(unit ? std::llround(row.magnitudes / hamiltonian.unit()) : row.entries);
    }
    const double entries = std::reduce(lengths_.begin(), lengths_.end(), 0.0);
    require_host_memory(24 * entries, "the couplings");
    const auto colours = colour_spins(hamiltonian, lengths_);
    for (const auto& colour : colours) graph.spin_at.insert(graph.spin_at.end(), colour.begin(), colour.end());
    for (std::int32_t place = 0; place < hamiltonian.spins(); ++place) place_of_[graph.spin_at[place]] = place;

    // A sweep waits for each colour in turn, so a block has warps for most of the largest at once.
    const Index busiest = slices_for(colours.front(), lengths_, 4);
    graph.warps = static_cast<int>(std::clamp<Index>(busiest, 1, most_warps));
    graph.neighbours.reserve(static_cast<std::size_t>(1.5 * entries));
    for (const auto& colour : colours) add_colour(colour);
    graph.neighbours.resize(graph.neighbours.size() + (Index{warp_lanes} * quad));  // Quads are loaded in pairs.
  }

 private:
  /// Rows are shared among more lanes for as long as that takes no more turns.
  void add_colour(std::span<const std::int32_t> colour) {
    Index most_quads = 8;
    const Index room = round_up(slices_for(colour, lengths_, most_quads), graph_.warps);
    while (most_quads > 2 && slices_for(colour, lengths_, most_quads - 1) <= room) --most_quads;
    while (!colour.empty()) colour = colour.subspan(add_slice(colour, most_quads));

    graph_.slices.resize(round_up(std::ssize(graph_.slices), graph_.warps));
    for (Slice& slice : std::span(graph_.slices).last(graph_.warps)) slice.shape |= Slice::last_turn;
    graph_.colour_turns.push_back(static_cast<int>(graph_.slices.size() / graph_.warps));
  }

  /// Takes the first few of `spins`, and returns how many.
  std::size_t add_slice(std::span<const std::int32_t> spins, Index most_quads) {
    constexpr int warp_quad = warp_lanes * quad;
    const Index longest = lengths_[spins.front()];
    const int team_bits = team_bits_for(longest, most_quads);
    const Index places = std::min<Index>(std::ssize(spins), warp_lanes >> team_bits);
    const auto count_bits = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(longest)));
    const Slice slice{.first_place = place_of_[spins.front()],
                      .first_quad = static_cast<std::uint32_t>(graph_.neighbours.size() / warp_quad),
                      .quads = static_cast<std::int32_t>(std::max<Index>(1, ceil_div(longest, quad << team_bits))),
                      .shape = static_cast<std::uint32_t>(team_bits + (places << 8) + (count_bits << 16))};
    graph_.slices.push_back(slice);
    const std::size_t base = graph_.neighbours.size();
    graph_.neighbours.resize(base + (Index{slice.quads} * warp_quad));
    if (!unit_) graph_.weights.resize(graph_.neighbours.size());

    const Index width = quad << team_bits;
    for (int team = 0; team < warp_lanes >> team_bits; ++team) {
      Index filled = 0;
      const auto put = [&](std::uint32_t neighbour, float weight) {
        const Index at = base + ((filled >> (team_bits + 2)) * warp_quad) + (team * width) + (filled & (width - 1));
        graph_.neighbours[at] = neighbour;
        if (!unit_) graph_.weights[at] = weight;
        ++filled;
      };
      if (team < slice.places()) add_row(spins[team], put);
      while (filled < slice.quads * width) put(slice.first_place + std::min(team, slice.places() - 1), 0);
    }
    return slice.places();
  }

  template <class Put>
  void add_row(std::int32_t spin, const Put& put) {
    double sum = 0;
    hamiltonian_.for_each_in_row(spin, [&](Index other, double coupling) {
      const auto entry = static_cast<std::uint32_t>(place_of_[other]);
      sum += unit_ ? std::abs(coupling) : coupling;
      if (!unit_) return put(entry, static_cast<float>(coupling));
      for (int copy = 0; copy < std::abs(coupling); ++copy) put(entry + (coupling < 0 ? negative_bit : 0), 1);
    });
    graph_.places.push_back({.sum = static_cast<float>(sum), .field = hamiltonian_.fields()[spin]});
    graph_.energy_offset -= sum / 2;
  }

  ColouredGraph& graph_;
  const Hamiltonian& hamiltonian_;
  bool unit_;
  std::vector<Index> lengths_;
  std::vector<std::int32_t> place_of_;
};

}  // namespace

ColouredGraph::ColouredGraph(const Hamiltonian& hamiltonian, bool unit) {
  const Builder builder(*this, hamiltonian, unit);
}

}  // namespace libgpu::ising::annealing
