#include "libgpu/mlp/cuda/tiled/program.hpp"

#include <algorithm>
#include <cmath>

namespace libgpu::mlp::tiled {
namespace {

/// The clock cycles that parts of a product take. Only their ratios matter.
struct Cycles {
  static constexpr double tile = 1200;
  static constexpr double chunk = 540;  ///< A multiprocessor has four tensor cores, and a warp uses one.
  /// For each four rows that a warp finishes.
  static constexpr double finishing = 150;
  static constexpr double updating = 350;
  static constexpr double taking_the_loss = 700;
  static constexpr double slicing = 800;
  static constexpr double each_slice = 30;
  static constexpr double barrier = 2000;
};

int tiles_of(Index rows, Index columns) {
  return static_cast<int>(ceil_div(rows, tile_side) * ceil_div(columns, tile_side));
}

double cycles_of(const Operation& product, Index depth, int blocks) {
  const Index tasks = ceil_div(Index{product.tiles} * product.slices, blocks);
  const Index groups = block_warps / product.splits;
  const Index chunks = ceil_div(depth, chunk_depth * product.slices);
  const double finishing = product.kind == Kind::update ? Cycles::updating
                           : product.kind == Kind::head ? Cycles::taking_the_loss
                                                        : Cycles::finishing;
  const auto round = [&](Index count) {
    const Index chunks_in_turn = std::max(ceil_div(chunks, product.splits), ceil_div(count * chunks, 4));
    return Cycles::tile + (static_cast<double>(ceil_div(tile_side / 4, product.splits)) * finishing) +
           (static_cast<double>(chunks_in_turn) * Cycles::chunk);
  };
  const Index whole_rounds = tasks / groups;
  return (static_cast<double>(whole_rounds) * round(groups)) + (tasks % groups == 0 ? 0 : round(tasks % groups)) +
         (product.slices > 1 ? Cycles::slicing + (product.slices * Cycles::each_slice) : 0);
}

class Builder {
 public:
  explicit Builder(const Workload& workload) : workload_(workload), widths_(workload.topology.widths) {}

  void add(Kind kind, bool ends_phase = true) {
    program.operations[program.count++] = {.kind = kind, .ends_phase = ends_phase};
  }
  /// The next operation runs in the phase of the last.
  void extend_phase() { program.operations[program.count - 1].ends_phase = false; }

  void add_forward(int layer, Kind kind = Kind::forward) {
    add_product(kind, layer, tiles_of(workload_.batch, widths_[layer + 1]), widths_[layer]);
  }
  void add_backward(int layer) {
    add_product(Kind::backward, layer, tiles_of(workload_.batch, widths_[layer]), widths_[layer + 1]);
  }
  void add_update() {
    int tiles = 0;
    for (int layer = 0; layer < workload_.topology.layers(); ++layer) tiles += weight_tiles(workload_.topology, layer);
    add_product(Kind::update, 0, tiles, workload_.batch);
  }

  Program program;

 private:
  void add_product(Kind kind, int layer, int tiles, Index depth) {
    Operation best{.kind = kind, .layer = static_cast<std::uint8_t>(layer), .tiles = tiles};
    const auto consider = [&](int slices, int splits) {
      Operation other = best;
      other.slices = static_cast<std::uint8_t>(slices);
      other.splits = static_cast<std::uint8_t>(splits);
      if (cycles_of(other, depth, workload_.blocks) < cycles_of(best, depth, workload_.blocks)) best = other;
    };
    for (int splits = 2; splits <= block_warps; splits *= 2) consider(1, splits);
    for (int slices = 2; slices <= std::min(workload_.blocks / tiles, most_slices); ++slices)
      consider(slices, block_warps);
    program.operations[program.count++] = best;
  }

  const Workload& workload_;
  const std::vector<Index>& widths_;
};

Index depth_of(const Job& job, const Operation& product) {
  if (product.kind == Kind::update) return job.batch;
  return job.levels[product.kind == Kind::backward ? product.layer + 1 : product.layer].width;
}

}  // namespace

int weight_tiles(const Topology& topology, int layer) {
  return tiles_of(topology.widths[layer + 1], topology.widths[layer] + 1);
}

Program training_program(const Workload& workload) {
  Builder builder(workload);
  const int last = workload.topology.layers() - 1;
  for (int layer = 0; layer < last; ++layer) builder.add_forward(layer);
  const bool has_head = workload.topology.outputs() <= tile_side;
  builder.add_forward(last, has_head ? Kind::head : Kind::forward);
  // Inputs that depend on no weight are gathered beside the last layer, which leaves most blocks idle. The next
  // step's rule has arrived only once a phase has ended.
  const bool gathers_early = !workload.has_tables && last > 0;
  if (gathers_early) {
    builder.extend_phase();
    builder.add(Kind::gather);
  }
  if (!has_head) builder.add(Kind::loss);
  for (int layer = last; layer >= (workload.has_tables ? 0 : 1); --layer) builder.add_backward(layer);
  if (workload.has_tables) builder.add(Kind::scatter, false);
  if (!workload.has_tables && !gathers_early) builder.add(Kind::gather, false);
  builder.add_update();
  if (workload.shrinks) builder.add(Kind::shrink, !workload.has_tables);
  if (workload.has_tables) {
    builder.add(Kind::update_tables);
    builder.add(Kind::gather);
  }
  return builder.program;
}

Program prediction_program(const Workload& workload) {
  Builder builder(workload);
  for (int layer = 0; layer < workload.topology.layers(); ++layer) builder.add_forward(layer);
  builder.extend_phase();
  builder.add(Kind::gather);
  return builder.program;
}

std::vector<Seat> assign_seats(std::span<const Job> jobs, int blocks) {
  // A crew's time is taken to be its barriers and a share of its work, and it can use a block for each task.
  struct Crew {
    double barriers = 0;
    double work = 0;
    int most = 1;
    int size = 1;
    [[nodiscard]] double cycles() const { return size < most ? barriers + (work / size) : 0; }
  };
  std::vector<Crew> crews;
  for (const Job& job : jobs) {
    Crew& crew = crews.emplace_back();
    for (const Operation& operation : std::span(job.program.operations, job.program.count)) {
      const int tasks =
          operation.tiles > 0 ? operation.tiles * operation.slices : tiles_of(job.batch, job.levels[0].width) / 2;
      crew.most = std::max(crew.most, tasks);
      crew.work += operation.tiles > 0 ? cycles_of(operation, depth_of(job, operation), 1) : tasks * Cycles::tile;
      if (operation.ends_phase) crew.barriers += Cycles::barrier;
    }
  }
  for (Index left = blocks - std::ssize(jobs); left > 0; --left) {
    Crew& slowest = *std::ranges::max_element(crews, {}, &Crew::cycles);
    if (slowest.size == slowest.most) break;
    ++slowest.size;
  }
  std::vector<Seat> seats;
  for (int job = 0; job < std::ssize(crews); ++job) {
    for (int rank = 0; rank < crews[job].size; ++rank) seats.push_back({job, rank, crews[job].size});
  }
  return seats;
}

int resident_tiles(std::span<const Job> jobs, std::span<const Seat> seats, int most) {
  Index wanted = 0;
  for (const Seat& seat : seats) {
    const Job& job = jobs[seat.job];
    for (const Operation& operation : std::span(job.program.operations, job.program.count)) {
      if (operation.kind == Kind::update && operation.slices == 1 && job.form != tensor::UpdateForm::plain)
        wanted = std::max(wanted, ceil_div(operation.tiles, seat.crew));
    }
  }
  return wanted > 2 * most ? 0 : static_cast<int>(std::min<Index>(wanted, most));
}

}  // namespace libgpu::mlp::tiled
