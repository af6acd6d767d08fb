// Lays a graph out for on_chip_kernel.cu.
#include <algorithm>
#include <array>
#include <numeric>

#include "libgpu/ising/cuda/device_ensemble.hpp"
#include "libgpu/ising/cuda/on_chip_kernel.hpp"

namespace libgpu::ising {
namespace {

constexpr int lanes = 32;
constexpr int warps = on_chip::threads / lanes;

struct Neighbour {
  std::uint16_t place = 0;
  float weight = 0;
};

/// The sliced ELLPACK format: spins of like degree share a slice, so that little is padded. Slices are dealt to the
/// warps back and forth, so that all reach a step's barrier together.
std::vector<std::int32_t> assign_places(const SparseRows& rows) {
  const Index spins = std::ssize(rows.starts) - 1;
  std::vector<std::int32_t> order(spins);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](Index spin) { return rows.starts[spin + 1] - rows.starts[spin]; });
  std::vector<std::int32_t> spin_at(round_up(spins, on_chip::threads), -1);
  for (Index rank = 0; rank < spins; ++rank) {
    const Index row = rank / on_chip::threads;
    const Index warp = rank / lanes % warps;
    spin_at[(row * on_chip::threads) + ((row % 2 == 0 ? warp : warps - 1 - warp) * lanes) + (rank % lanes)] =
        order[rank];
  }
  return spin_at;
}

/// Takes the next neighbour of each lane, preferring those in banks of shared memory that no other lane reads.
std::array<Neighbour, lanes> take_column(std::array<std::vector<Neighbour>, lanes>& remaining) {
  constexpr std::ptrdiff_t candidates = 16;
  std::array<int, lanes> readers{};
  const auto readers_of = [&](const Neighbour& neighbour) -> int& { return readers[neighbour.place / 4 % lanes]; };
  std::array<Neighbour, lanes> column{};
  for (int lane = 0; lane < lanes; ++lane) {
    std::vector<Neighbour>& row = remaining[lane];
    if (row.empty()) continue;
    const auto best =
        std::ranges::min_element(row.end() - std::min(candidates, std::ssize(row)), row.end(), {}, readers_of);
    column[lane] = std::exchange(*best, row.back());
    row.pop_back();
    ++readers_of(column[lane]);
  }
  return column;
}

struct HostGraph {
  HostGraph(const SparseRows& rows, const Hamiltonian& hamiltonian)
      : spin_at(assign_places(rows)), all_up_fields(spin_at.size()) {
    std::vector<std::uint16_t> place_of(hamiltonian.spins());
    for (std::size_t place = 0; place < spin_at.size(); ++place) {
      if (spin_at[place] >= 0) place_of[spin_at[place]] = static_cast<std::uint16_t>(place);
    }
    for (std::size_t first = 0; first < spin_at.size(); first += lanes) {
      std::array<std::vector<Neighbour>, lanes> slice;
      for (int lane = 0; lane < lanes; ++lane) {
        const Index spin = spin_at[first + lane];
        if (spin < 0) continue;
        double all_up = hamiltonian.fields()[spin];
        for (Index at = rows.starts[spin]; at < rows.starts[spin + 1]; ++at) {
          slice[lane].push_back({place_of[rows.columns[at]], rows.weights[at]});
          all_up += rows.weights[at];
        }
        all_up_fields[first + lane] = static_cast<float>(all_up);
      }
      append(slice);
    }
    if (hamiltonian.integral() && hamiltonian.largest() <= 127) {
      byte_weights.assign(float_weights.begin(), float_weights.end());
      float_weights.clear();
    }
  }

  void append(std::array<std::vector<Neighbour>, lanes>& slice) {
    constexpr int block = lanes * on_chip::quad;
    // The first lane has the longest row.
    while (!slice[0].empty()) {
      const std::size_t base = neighbours.size();
      neighbours.resize(base + block);
      float_weights.resize(base + block);
      for (int i = 0; i < on_chip::quad; ++i) {
        std::size_t at = base + i;
        for (const auto& [place, weight] : take_column(slice)) {
          neighbours[at] = place;
          float_weights[at] = weight;
          at += on_chip::quad;
        }
      }
    }
    slice_starts.push_back(static_cast<std::int32_t>(neighbours.size() / block));
  }

  std::vector<std::int32_t> spin_at;
  std::vector<float> all_up_fields;
  std::vector<std::int32_t> slice_starts{0};
  std::vector<std::uint16_t> neighbours;
  std::vector<std::int8_t> byte_weights;
  std::vector<float> float_weights;
};

class OnChipEnsemble final : public DeviceEnsemble {
 public:
  OnChipEnsemble(cuda::Context& context, const Hamiltonian& hamiltonian, const EnsembleShape& shape,
                 const SparseRows& rows, const HostGraph& graph)
      : DeviceEnsemble(context, hamiltonian, shape, SparseView::replica_granule),
        rows_(context, rows),
        spins_(context.pool(), state_.spins * state_.stride, "the replicas' spins"),
        spin_at_(context.upload(graph.spin_at, "the couplings")),
        all_up_fields_(context.upload(graph.all_up_fields, "the couplings")),
        slice_starts_(context.upload(graph.slice_starts, "the couplings")),
        neighbours_(context.upload(graph.neighbours, "the couplings")),
        byte_weights_(context.upload(graph.byte_weights, "the couplings")),
        float_weights_(context.upload(graph.float_weights, "the couplings")) {
    // As many replicas as the registers hold, unless that leaves half of the GPU idle.
    while (replicas_per_block_ > 1 && (replicas_per_block_ * spin_at_.size() > on_chip::most_spins(drive_) ||
                                       2 * state_.stride / replicas_per_block_ <= context.multiprocessors())) {
      replicas_per_block_ /= 2;
    }
  }

  [[nodiscard]] std::string_view kernel() const override { return "cuda-sparse-on-chip"; }

 private:
  void queue_steps(const Schedule& schedule) override {
    const on_chip::Graph graph{.spin_at = spin_at_.data(),
                               .all_up_fields = all_up_fields_.data(),
                               .slice_starts = slice_starts_.data(),
                               .neighbours = neighbours_.data(),
                               .byte_weights = byte_weights_.data(),
                               .float_weights = float_weights_.data(),
                               .places = static_cast<int>(spin_at_.size())};
    on_chip::launch(graph, state_, schedule, replicas_per_block_, context_.stream());
  }

  void queue_energies(const EnergyTally& tally) override {
    launch_publish(state_, Drive::signs, spins_.data(), context_.stream());
    launch_energies(rows_.view(), state_, spins_.data(), tally, context_.stream());
  }

  DeviceRows rows_;
  Buffer<std::int8_t> spins_;
  Buffer<std::int32_t> spin_at_;
  Buffer<float> all_up_fields_;
  Buffer<std::int32_t> slice_starts_;
  Buffer<std::uint16_t> neighbours_;
  Buffer<std::int8_t> byte_weights_;
  Buffer<float> float_weights_;
  int replicas_per_block_ = on_chip::byte_signs / on_chip::signs_of(drive_);
};

}  // namespace

std::unique_ptr<Ensemble> make_on_chip_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian,
                                                const EnsembleShape& shape) {
  const SparseRows rows(hamiltonian);
  return std::make_unique<OnChipEnsemble>(context, hamiltonian, shape, rows, HostGraph(rows, hamiltonian));
}

}  // namespace libgpu::ising
