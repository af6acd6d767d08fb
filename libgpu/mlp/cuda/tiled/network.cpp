#include "libgpu/mlp/cuda/tiled/network.hpp"

#include <algorithm>

#include "libgpu/mlp/cuda/send.hpp"

namespace libgpu::mlp::tiled {

bool fits(const Topology& topology, Index batch, Index weights) {
  constexpr Index most_values = Index{1} << 27;
  return topology.layers() <= most_layers && weights <= 8 * most_values &&
         round_up(batch, tile_side) * padded(std::ranges::max(topology.widths)) <= most_values;
}

Workspace::Workspace(cuda::Context& context, const Workload& workload) {
  const Topology& topology = workload.topology;
  const Index rows = round_up(workload.batch, tile_side);
  job_.program = training_program(workload);
  job_.layers = topology.layers();
  job_.batch = static_cast<int>(workload.batch);
  job_.other_inputs = rows * padded(topology.widths[0]);

  // A sliced product has at most one slice for each block.
  const Index parcels = Index{workload.blocks} * tile_area;
  Index size = parcels + job_.other_inputs;
  for (const Index width : topology.widths) size += 2 * rows * padded(width);
  values_ = Buffer<float>(context.pool(), size, "a step's values");
  context.clear(values_);

  float* next = values_.data();
  const auto take = [&](Index count) { return std::exchange(next, next + count); };
  job_.parcels = take(parcels);
  int tiles = 0;
  for (int level = 0; level <= job_.layers; ++level) {
    const Index pitch = padded(topology.widths[level]);
    job_.levels[level] = {.width = static_cast<int>(topology.widths[level]),
                          .pitch = static_cast<int>(pitch),
                          .offset = static_cast<int>(topology.offset(level)),
                          .first_tile = tiles,
                          .values = take((level == 0 ? 2 : 1) * rows * pitch),
                          .errors = take(rows * pitch)};
    if (level < job_.layers) tiles += weight_tiles(topology, level);
  }
}

Launcher::Launcher(cuda::Context& context, Index most_jobs)
    : context_(context),
      jobs_(context.pool(), most_jobs, "the networks"),
      seats_(context.pool(), std::max<Index>(most_jobs, context.multiprocessors()), "the networks"),
      arrivals_(context.pool(), most_jobs * arrival_stride, "the networks") {}

void Launcher::queue(std::span<const Job> jobs) {
  if (jobs.empty()) return;
  const std::vector<Seat> seats = assign_seats(jobs, context_.multiprocessors());
  send(context_, jobs_.data(), jobs);
  send<Seat>(context_, seats_.data(), seats);
  context_.clear(arrivals_);
  launch({.jobs = jobs_.data(),
          .seats = seats_.data(),
          .arrivals = arrivals_.data(),
          .blocks = static_cast<int>(seats.size()),
          .has_crews = seats.size() > jobs.size(),
          .resident_tiles = resident_tiles(jobs, seats, most_resident_tiles())},
         context_.stream());
}

}  // namespace libgpu::mlp::tiled
