// Elementwise work in the form that the map kernel interprets. Positions and offsets have 32 bits.
#pragma once

#include "libgpu/tensor/cuda/queue.hpp"

namespace libgpu::tensor::gpu {

/// Independent jobs, each a list of steps that every thread runs on its own elements. A step's result stays in
/// registers, as the first input of the next one.
struct Program {
  static constexpr int threads = 128;
  static constexpr int most_steps = 24;
  static constexpr int most_outer_axes = 32;
  static constexpr int most_slots = 6;

  enum class Place : std::uint8_t {
    nowhere,  ///< An operand that need not move. The result of one step is also the first input of the next.
    constant,
    slot,  ///< In shared memory.
    memory,
  };

  /// An element's offset is its position times the operand's stride, plus `carry` for each whole `span` before it.
  struct OuterAxis {
    FastDivisor span;
    unsigned carry;
  };

  struct Operand {
    float* address;
    union {
      unsigned stride;
      float constant;
      int slot;
    };
    std::uint8_t first_axis;
    std::uint8_t last_axis;
  };

  struct Step {
    /// All that decides a step's branches, in one load.
    struct alignas(8) Header {
      Place places[Loop::operands];
      std::int16_t formula;
      bool has_tail;
    };
    Header header;
    /// A tail multiplies the result and adds to it with one rounding. It is a further step with a constant, for free.
    float factor;
    float addend;
    Operand operands[Loop::operands];
  };

  struct Job {
    int first_block;
    int size;
    std::uint8_t first_step;
    std::uint8_t last_step;
    bool in_vectors;  ///< Each four positions are one aligned vector, or one repeated value, of every array.
  };

  int job_count;
  Job jobs[most_steps];
  Step steps[most_steps];
  OuterAxis axes[most_outer_axes];
};
static_assert(sizeof(Program) <= 4096, "older drivers take no larger arguments");

/// How many elements a thread takes: few where that is needed to fill the GPU, and otherwise enough to hide the cost
/// of interpreting.
constexpr int few_elements = 4;
constexpr int many_elements = 16;

void launch(const Queue& queue, const Program& program, int elements, Index blocks, int slots);

}  // namespace libgpu::tensor::gpu
