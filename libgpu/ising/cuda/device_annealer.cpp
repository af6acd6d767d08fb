// Feeds the kernels of annealing_kernels.cu.
#include <algorithm>
#include <limits>

#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/cuda/coloured_graph.hpp"
#include "libgpu/ising/cuda/device_ensemble.hpp"

namespace libgpu::ising {
namespace {

using annealing::ColouredGraph;

constexpr long long no_target = std::numeric_limits<long long>::min();

std::vector<std::uint16_t> narrowed(const std::vector<std::uint32_t>& neighbours) {
  std::vector<std::uint16_t> narrow(neighbours.size());
  std::ranges::transform(neighbours, narrow.begin(),
                         [](std::uint32_t each) { return static_cast<std::uint16_t>(each | (each >> 16)); });
  return narrow;
}

/// The sweeps between selections, each of which costs about two.
Index selection_interval(Index sweeps) {
  constexpr Index least = 8;
  constexpr Index most = 64;
  constexpr Index usual_selections = 32;
  return std::clamp(round_up(sweeps / usual_selections, least), least, most);
}

class DeviceAnnealer final : public Annealer {
 public:
  DeviceAnnealer(cuda::Context& context, const Hamiltonian& hamiltonian, Index replicas, Residence residence,
                 Islands islands, ColouredGraph graph)
      : context_(context),
        islands_(islands),
        on_chip_(residence == Residence::automatic && hamiltonian.spins() <= annealing::most_places_on_chip()),
        spin_at_(std::move(graph.spin_at)),
        colour_turns_(std::move(graph.colour_turns)),
        energy_offset_(graph.energy_offset),
        slices_(context.upload(graph.slices, "the couplings")),
        places_(context.upload(graph.places, "the couplings")),
        narrow_(context.upload(on_chip_ ? narrowed(graph.neighbours) : std::vector<std::uint16_t>(), "the couplings")),
        wide_(on_chip_ ? Buffer<std::uint32_t>() : context.upload(graph.neighbours, "the couplings")),
        weights_(context.upload(graph.weights, "the couplings")),
        graph_{.slices = slices_.data(),
               .places = places_.data(),
               .neighbours = on_chip_ ? static_cast<void*>(narrow_.data()) : wide_.data(),
               .weights = weights_.data(),
               .place_count = static_cast<int>(hamiltonian.spins()),
               .turns = colour_turns_.back(),
               .warps = graph.warps} {
    const bool unit = graph.weights.empty();
    const int size = unit ? annealing::unit_group : annealing::weighted_group;
    const Index count = ceil_div(replicas, size);
    words_ = Buffer<std::uint32_t>(context.pool(), 2 * count * hamiltonian.spins(), "the replicas' spins");
    tallies_ = Buffer<long long>(context.pool(), (3 * count * annealing::unit_group) + 1, "the replicas' energies");
    coolings_ = Buffer<Cooling>(context.pool(), count, "the replicas' parameters");
    groups_ = {.words = words_.data(),
               .best = words_.data() + (words_.size() / 2),
               .lowest = tallies_.data(),
               .totals = tallies_.data() + (tallies_.size() / 3),
               .latest = tallies_.data() + (2 * (tallies_.size() / 3)),
               .coolings = coolings_.data(),
               .reached = tallies_.data() + tallies_.size() - 1,
               .count = count,
               .replicas = replicas,
               .size = size,
               .scale = unit ? 1 : energy_scale(hamiltonian),
               .noise = {}};
  }

  [[nodiscard]] std::string_view kernel() const override {
    if (graph_.weights == nullptr) return on_chip_ ? "cuda-annealing-bits-on-chip" : "cuda-annealing-bits-stepwise";
    return on_chip_ ? "cuda-annealing-float-on-chip" : "cuda-annealing-float-stepwise";
  }
  [[nodiscard]] Index group_size() const override { return groups_.size; }

  void restart(const Noise& noise, std::span<const Cooling> coolings, std::span<const std::int8_t> centre) override {
    const auto scope = context_.enter();
    groups_.noise = noise;
    context_.copy(coolings_.data(), coolings.data(), coolings_.bytes());
    std::vector<std::int8_t> by_place(centre.size());
    for (std::size_t place = 0; place < centre.size(); ++place) by_place[place] = centre[spin_at_[place]];
    launch_restart(graph_, groups_, context_.upload(by_place, "the start").data(), context_.stream());
    recorded_ = false;
  }

  void advance(const Schedule& schedule) override { run(schedule, no_target); }

  std::optional<Index> advance_until(const Schedule& schedule, double energy) override {
    return run(schedule, tallied(energy - energy_offset_, groups_.scale));
  }

  std::vector<double> energies() override {
    const auto scope = context_.enter();
    if (!std::exchange(recorded_, true))
      (on_chip_ ? annealing::launch_on_chip : annealing::launch_record)(graph_, groups_, {{}, no_target},
                                                                        context_.stream());
    std::vector<long long> lowest(groups_.count * annealing::unit_group);
    context_.copy(lowest.data(), groups_.lowest, std::ssize(lowest) * Index{sizeof(long long)});
    std::vector<double> energies(groups_.replicas);
    for (Index replica = 0; replica < groups_.replicas; ++replica) {
      const long long total = lowest[(replica / groups_.size * annealing::unit_group) + (replica % groups_.size)];
      energies[replica] = energy_offset_ + (static_cast<double>(total) / groups_.scale);
    }
    return energies;
  }

  std::vector<std::int8_t> spins(Index replica) override {
    std::vector<std::uint32_t> words(spin_at_.size());
    context_.copy(words.data(), groups_.best + (replica / groups_.size * graph_.place_count),
                  std::ssize(words) * Index{sizeof(std::uint32_t)});
    std::vector<std::int8_t> spins(words.size());
    const auto bit = static_cast<int>(replica % groups_.size);
    for (std::size_t place = 0; place < words.size(); ++place) {
      spins[spin_at_[place]] = static_cast<std::int8_t>(1 - (2 * static_cast<int>((words[place] >> bit) & 1U)));
    }
    return spins;
  }

 private:
  std::optional<Index> run(const Schedule& schedule, long long target) {
    const auto scope = context_.enter();
    cuda::check(cudaMemsetAsync(groups_.reached, 0, sizeof(long long), context_.stream()), "clearing memory");
    const Index interval = islands_.count == 0 ? schedule.total : selection_interval(schedule.total);
    const Index end = schedule.first + schedule.count;
    for (Schedule part = schedule; part.first < end; part.first += part.count) {
      const Index next = round_up(part.first + 1, interval);
      part.count = std::min(next, end) - part.first;
      const bool selects = next <= end && next + 1 < schedule.total;
      queue_sweeps({part, target, selects});
      if (selects)
        launch_select(graph_, groups_, islands_, {.first = next - interval, .count = interval, .total = schedule.total},
                      context_.stream());
    }
    long long reached = 0;
    context_.copy(&reached, groups_.reached, sizeof reached);
    recorded_ = reached == 0 && schedule.count > 0 && is_recorded(schedule, schedule.first + schedule.count - 1);
    return reached == 0 ? std::nullopt : std::optional<Index>(reached - schedule.first);
  }

  void queue_sweeps(annealing::Job job) {
    if (on_chip_) return launch_on_chip(graph_, groups_, job, context_.stream());
    for (const Index end = job.schedule.first + job.schedule.count; job.schedule.first < end; ++job.schedule.first) {
      for (std::size_t colour = 1; colour < colour_turns_.size(); ++colour) {
        launch_colour(graph_, groups_, job, colour_turns_[colour - 1], colour_turns_[colour], context_.stream());
      }
      if (is_recorded(job.schedule, job.schedule.first) || (job.selects && job.schedule.first + 1 == end))
        launch_record(graph_, groups_, job, context_.stream());
    }
  }

  cuda::Context& context_;
  Islands islands_;
  bool on_chip_;
  std::vector<std::int32_t> spin_at_;
  std::vector<int> colour_turns_;
  double energy_offset_;
  Buffer<annealing::Slice> slices_;
  Buffer<annealing::Place> places_;
  Buffer<std::uint16_t> narrow_;
  Buffer<std::uint32_t> wide_;
  Buffer<float> weights_;
  Buffer<std::uint32_t> words_;
  Buffer<long long> tallies_;
  Buffer<Cooling> coolings_;
  annealing::Graph graph_;
  annealing::Groups groups_;
  bool recorded_ = false;  ///< Whether the present spins have been recorded.
};

}  // namespace

std::unique_ptr<Annealer> make_cuda_annealer(Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                             Residence residence, Islands islands) {
  const auto scope = cuda::context_of(context).enter();
  return std::make_unique<DeviceAnnealer>(cuda::context_of(context), hamiltonian, replicas, residence, islands,
                                          ColouredGraph(hamiltonian, has_unit_couplings(hamiltonian)));
}

}  // namespace libgpu::ising
