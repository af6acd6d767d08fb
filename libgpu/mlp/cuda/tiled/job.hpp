// The tiled kernel, which trains any small networks, many at once. Each network has a crew of blocks, which runs a
// program for each step: phases of operations, with a barrier of the crew after each phase.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/mlp/pick.hpp"
#include "libgpu/mlp/step_rule.hpp"

namespace libgpu::mlp::tiled {

constexpr int block_warps = 8;
/// A warp multiplies a square tile of this side, and takes this many values of k at a time.
constexpr int tile_side = 32;
constexpr int chunk_depth = 16;
constexpr int tile_area = tile_side * tile_side;
constexpr int most_slices = 8;
constexpr int most_layers = 12;
constexpr int most_operations = (2 * most_layers) + 6;
/// Of the samples that add to one gradient of a table.
constexpr int most_table_batch = 4095;
constexpr int most_knots_in_a_run = 32;

enum class Kind : std::uint8_t {
  // Products. The head is the last forward product with the loss, where one tile holds all outputs.
  forward,
  head,
  backward,
  update,  ///< The gradients of all layers, and the optimizer's step.
  // The others.
  gather,  ///< The inputs of the next step.
  loss,
  scatter,  ///< Sums the gradients of the tables.
  update_tables,
  shrink,
};

struct alignas(4) Operation {
  Kind kind;
  std::uint8_t layer = 0;
  /// The depth of a product's tile is divided among this many blocks, and in each among this many warps, which is a
  /// power of two, and all of them if there are several slices. Only these two numbers affect the rounding.
  std::uint8_t slices = 1;
  std::uint8_t splits = 1;
  bool ends_phase = true;
  int tiles = 0;
};

struct Program {
  int count = 0;
  Operation operations[most_operations];
};

/// The inputs, or the units of a layer. Both matrices have a padded row for each sample, in whole tiles.
/// Errors are 0 beyond the batch and the width.
struct Level {
  int width;
  int pitch;
  int offset;      ///< Where the weights start that read this level.
  int first_tile;  ///< Where their tiles start among those of the update.
  float* values;
  float* errors;
};

/// Where an input comes from.
struct Source {
  static constexpr int number = table_count;

  int table;  ///< A Table, or `number`.
  int cell;   ///< Its place among a row's cells, or among its bags of words.
  int first;  ///< Its weight in the field's first row.
  int width;  ///< Of the table.
};

/// Four columns of adjacent knots, from a field's middle outwards, or of its row for gaps.
struct KnotRun {
  int first;
  int step;
  int count;
};

/// The rows of data, as in Fields.
struct Samples {
  const float* cells;
  Index stride;
  bool are_padded;  ///< Each row is the inputs as they are, with its 1 and its zeros.
  const Index* bag_ends;
  const std::int32_t* words;
  int bags;  ///< In a row.
  GoalsView goals;
};

struct Tables {
  const Source* sources;  ///< For each input. It is null if all inputs are cells.
  const KnotRun* runs;
  int run_count;
  int first_embedded;             ///< The first input that comes from a table.
  int first_sparse;               ///< The first that comes from a category or from words.
  int offset;                     ///< Where the tables start among the weights.
  unsigned long long* gradients;  ///< For each of their weights. They are 0 between steps.
};

/// One network's part in a launch.
struct alignas(16) Job {
  Program program;
  int layers;
  int batch;
  Level levels[most_layers + 1];
  Index other_inputs;  ///< Odd steps have their inputs this much further on.
  Samples samples;
  Tables tables;

  tensor::UpdateForm form;
  float* weights;
  float* first;
  float* second;
  float* averages;  ///< Only Adam may have them.

  float* parcels;  ///< A tile of zeros for each slice of a sliced product's tiles.

  int steps;
  const Pick* picks;
  const StepRule* rules;  ///< For each step. Without them, the network predicts.
  float* results;         ///< Each sample's loss, or else its outputs.
};

/// The optimizer's values for a tile of weights.
struct alignas(16) Moments {
  float first[tile_side][tile_side];
  float second[tile_side][tile_side];
};

/// A block's place in its crew.
struct Seat {
  int job;
  int rank;
  int crew;
};

/// Each crew counts arrivals at its barrier in a cache line of its own.
constexpr int arrival_stride = 32;

/// All arrays are on the GPU.
struct Launch {
  const Job* jobs;
  const Seat* seats;
  unsigned* arrivals;  ///< They start as zeros.
  int blocks;
  bool has_crews;      ///< If any has several blocks, there must be a multiprocessor for each block.
  int resident_tiles;  ///< For how many tiles a block keeps Moments in shared memory.
};

/// For the current GPU.
int most_resident_tiles();
void launch(const Launch& launch, cudaStream_t stream);

}  // namespace libgpu::mlp::tiled
