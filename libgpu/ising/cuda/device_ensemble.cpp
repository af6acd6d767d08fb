#include "libgpu/ising/cuda/device_ensemble.hpp"

#include <algorithm>
#include <cmath>

namespace libgpu::ising {

float energy_scale(const Hamiltonian& hamiltonian) {
  double bound = 1;
  for (const float field : hamiltonian.fields()) bound += hamiltonian.largest_row_sum() + std::abs(field);
  return std::ldexp(1.0F, 60 - std::ilogb(bound));
}

long long tallied(double energy, float scale) {
  return static_cast<long long>(std::clamp(std::floor(energy * scale), -0x1p63, 0x1p62));
}

DeviceEnsemble::DeviceEnsemble(cuda::Context& context, const Hamiltonian& hamiltonian, const EnsembleShape& shape,
                               Index granule)
    : context_(context),
      drive_(shape.drive),
      state_{.spins = hamiltonian.spins(), .stride = round_up(shape.replicas, granule)},
      replicas_(shape.replicas),
      islands_(shape.islands),
      energy_scale_(energy_scale(hamiltonian)),
      x_(context.pool(), state_.spins * state_.stride, "the replicas' positions"),
      y_(context.pool(), x_.size(), "the replicas' momenta"),
      q_(context.pool(), drive_ == Drive::rounded ? x_.size() : 0, "the replicas' pumps"),
      reached_(context.pool(), 1, "the kernel's counters"),
      gains_(context.pool(), state_.stride, "the replicas' parameters"),
      fields_(context.upload(hamiltonian.fields(), "the linear terms")),
      totals_(context.pool(), state_.stride, "the replicas' energies") {
  state_.x = x_.data();
  state_.y = y_.data();
  state_.q = q_.data();
  state_.reached = reached_.data();
  state_.gains = gains_.data();
  state_.fields = fields_.data();
  const auto scope = context_.enter();
  context_.clear(x_);
  context_.clear(y_);
  context_.clear(gains_);
  context_.clear(reached_);
  set_pumps(1);
}

void DeviceEnsemble::set_pumps(float q) {
  const auto scope = context_.enter();
  if (state_.q != nullptr) launch_set_pumps(state_, q, context_.stream());
}

void DeviceEnsemble::set_gains(std::span<const Gains> gains) {
  context_.copy(gains_.data(), gains.data(), static_cast<Index>(gains.size_bytes()));
}

void DeviceEnsemble::scatter(const Scatter& scatter, std::span<const std::int8_t> centre) {
  const auto scope = context_.enter();
  const auto on_gpu = context_.upload(std::vector(centre.begin(), centre.end()), "the start");
  launch_scatter(state_, scatter, on_gpu.data(), context_.stream());
  context_.synchronize();
}

void DeviceEnsemble::write(Coordinate coordinate, std::span<const float> values) {
  const auto scope = context_.enter();
  const Buffer<float> rows(context_.pool(), std::ssize(values), "a copy of the replicas");
  context_.copy(rows.data(), values.data(), rows.bytes());
  launch_import(state_, array_of(coordinate), rows.data(), replicas_, context_.stream());
  context_.synchronize();
}

void DeviceEnsemble::read(Coordinate coordinate, std::span<float> values) {
  read_replicas(array_of(coordinate), replicas_, values);
}

EnergyTally DeviceEnsemble::queue_tally() {
  const EnergyTally tally{.totals = totals_.data(), .scale = energy_scale_};
  context_.clear(totals_);
  queue_energies(tally);
  return tally;
}

void DeviceEnsemble::queue_run(const Schedule& schedule, std::optional<double> target) {
  // Selections share the tallies of looks. Early in a run, the energies say little about how it will end.
  constexpr Index most_selections = 12;
  const Index first_selection = schedule.total / 8;
  const Index interval = round_up(ceil_div(schedule.total, most_selections), schedule.look_interval());
  const Index end = schedule.first + schedule.count;
  for (Schedule stretch = schedule; stretch.first < end; stretch.first += stretch.count) {
    const Index next = islands_.count == 0 ? end + 1 : round_up(std::max(stretch.first + 1, first_selection), interval);
    stretch.count = std::min(next, end) - stretch.first;
    std::optional<EnergyTally> tally;
    if (target) {
      stretch.between_looks([&](const Schedule& part, bool look) {
        queue_steps(part);
        tally = look ? std::optional(queue_tally()) : std::nullopt;
        if (tally)
          launch_compare(state_, *tally, replicas_, tallied(*target, energy_scale_), part.first + part.count,
                         context_.stream());
      });
    } else {
      queue_steps(stretch);
    }
    if (next <= end && next < schedule.total)
      launch_select(state_, tally ? *tally : queue_tally(), islands_, next, context_.stream());
  }
}

void DeviceEnsemble::advance(const Schedule& schedule) {
  const auto scope = context_.enter();
  queue_run(schedule, std::nullopt);
  context_.synchronize();
}

std::optional<Index> DeviceEnsemble::advance_until(const Schedule& schedule, double energy) {
  const auto scope = context_.enter();
  queue_run(schedule, energy);
  const long long reached = context_.download(reached_)[0];
  if (reached == 0) return std::nullopt;
  context_.clear(reached_);
  return reached - schedule.first;
}

std::vector<double> DeviceEnsemble::energies() {
  const auto scope = context_.enter();
  queue_tally();
  std::vector<std::int64_t> totals(state_.stride);
  context_.copy(totals.data(), totals_.data(), totals_.bytes());
  std::vector<double> energies(replicas_);
  for (Index replica = 0; replica < replicas_; ++replica) {
    energies[replica] = static_cast<double>(totals[replica]) / energy_scale_;
  }
  return energies;
}

std::vector<std::int8_t> DeviceEnsemble::spins(Index replica) {
  std::vector<float> positions(state_.spins);
  read_replicas(state_.x + replica, 1, positions);
  std::vector<std::int8_t> spins(state_.spins);
  std::ranges::transform(positions, spins.begin(), [](float x) { return static_cast<std::int8_t>(spin_of(x)); });
  return spins;
}

void DeviceEnsemble::read_replicas(const float* first, Index replicas, std::span<float> values) {
  const auto scope = context_.enter();
  const Buffer<float> rows(context_.pool(), std::ssize(values), "a copy of the replicas");
  launch_export(state_, first, rows.data(), replicas, context_.stream());
  context_.copy(values.data(), rows.data(), rows.bytes());
}

DeviceRows::DeviceRows(cuda::Context& context, const SparseRows& rows)
    : starts_(context.upload(rows.starts, "the couplings")),
      columns_(context.upload(rows.columns, "the couplings")),
      weights_(context.upload(rows.weights, "the couplings")) {}

}  // namespace libgpu::ising
