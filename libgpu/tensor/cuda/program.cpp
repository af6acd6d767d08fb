// Translates maps and chains into programs for the map kernel.
#include "libgpu/tensor/cuda/program.hpp"

#include <algorithm>
#include <cstdlib>

#include "libgpu/tensor/cuda/launchers.hpp"
#include "libgpu/tensor/kernels/dispatch.hpp"

namespace libgpu::tensor::gpu {
namespace {

using Place = Program::Place;
using Steps = std::span<const ChainCall::Step>;

constexpr Index largest_job = Index{1} << 30;

/// An axis to halve, so that the call's positions and offsets come to fit in 32 bits, or -1 if they do.
int axis_to_halve(const Loop& loop) {
  if (loop.size > largest_job)
    return static_cast<int>(std::ranges::max_element(loop.lengths, loop.lengths + loop.rank) - loop.lengths);
  for (int operand = 0; operand < Loop::operands; ++operand) {
    const auto reach = [&](int axis) { return (loop.lengths[axis] - 1) * std::abs(loop.strides[axis][operand]); };
    Index total = 0;
    int farthest = 0;
    for (int axis = 0; axis < loop.rank; ++axis) {
      total += reach(axis);
      if (reach(axis) > reach(farthest)) farthest = axis;
    }
    if (total > INT32_MAX) return farthest;
  }
  return -1;
}

/// Whether the offset jumps where this axis advances. It does not if the axis only continues the one below it.
Index carry_of(const Loop& loop, int axis, int operand) {
  return loop.strides[axis][operand] - (loop.lengths[axis - 1] * loop.strides[axis - 1][operand]);
}

int outer_axes_of(const MapCall& call) {
  int count = 0;
  for (int operand = 0; operand < Loop::operands; ++operand) {
    for (int axis = 1; axis < call.loop.rank; ++axis) count += carry_of(call.loop, axis, operand) != 0 ? 1 : 0;
  }
  return count;
}

/// Fills programs, and launches each when it is full.
class Assembler {
 public:
  Assembler(const Queue& queue, Index elements_in_all)
      : queue_(queue),
        elements_(elements_in_all >= Index{2} * queue.processors * Program::threads * many_elements ? many_elements
                                                                                                    : few_elements) {}

  /// Adds a chain that is independent of those before it.
  void add(Steps steps) {
    if (std::ranges::any_of(steps, [](const auto& step) { return axis_to_halve(step.call.loop) >= 0; })) {
      for (const ChainCall::Step& step : steps) {
        add_in_halves(step.call);
        flush();
      }
      return;
    }
    if (steps_that_fit(steps) < steps.size()) flush();
    for (std::size_t first = 0; first < steps.size();) {
      if (first > 0) flush();
      const std::size_t last = first + steps_that_fit(steps.subspan(first));
      add_job(steps.subspan(first), last - first);
      first = last;
    }
  }

  void flush() {
    if (program_.job_count > 0) launch(queue_, program_, elements_, blocks_, slots_);
    program_.job_count = steps_ = axes_ = blocks_ = slots_ = 0;
  }

 private:
  void add_in_halves(const MapCall& call) {  // NOLINT(misc-no-recursion)
    const int axis = axis_to_halve(call.loop);
    if (axis < 0) {
      const ChainCall::Step step{call};
      if (steps_that_fit({&step, 1}) == 0) flush();
      return add_job({&step, 1}, 1);
    }
    const Index length = call.loop.lengths[axis];
    for (const auto& [start, end] : {std::pair{Index{0}, length / 2}, std::pair{length / 2, length}}) {
      MapCall half = call;
      half.loop.lengths[axis] = end - start;
      half.loop.size = call.loop.size / length * (end - start);
      half.data.out += start * call.loop.strides[axis][0];
      for (int slot = 0; slot < MapData::slots; ++slot) {
        if (half.data.inputs[slot] != nullptr) half.data.inputs[slot] += start * call.loop.strides[axis][slot + 1];
      }
      add_in_halves(half);
    }
  }

  [[nodiscard]] std::size_t steps_that_fit(Steps steps) const {
    int count = 0;
    for (int axes = axes_; count < std::ssize(steps) && steps_ + count < Program::most_steps; ++count) {
      axes += outer_axes_of(steps[count].call);
      if (axes > Program::most_outer_axes) break;
    }
    return count;
  }

  /// The last of the steps that reads the temporary result of steps[0], or 0 if none does.
  static std::size_t last_reader(Steps steps) {
    const int temporary = steps[0].temporaries[0];
    std::size_t last = 0;
    for (std::size_t at = 1; at < steps.size(); ++at) {
      if (std::ranges::count(std::span(steps[at].temporaries).subspan(1), temporary) > 0) last = at;
      if (steps[at].temporaries[0] == temporary) break;
    }
    return last;
  }

  /// Adds the first `count` steps. A temporary goes to its own memory if a later step reads it, or no slot is free.
  void add_job(Steps steps, std::size_t count) {
    Program::Job& job = program_.jobs[program_.job_count++];
    const Index size = steps[0].call.loop.size;
    job = {blocks_, static_cast<int>(size), static_cast<std::uint8_t>(steps_),
           static_cast<std::uint8_t>(steps_ + count), true};
    blocks_ += static_cast<int>(ceil_div(size, Index{Program::threads} * elements_));

    struct Held {
      int temporary = ChainCall::in_memory;
      std::size_t last_reader = 0;
    };
    std::array<Held, Program::most_slots> held;
    for (std::size_t at = 0; at < count; ++at) {
      const auto& [call, temporaries] = steps[at];
      Program::Step& step = program_.steps[steps_++];
      step = {.header = {.places = {}, .formula = call.data.formula}, .operands = {}};
      auto& places = step.header.places;
      unsigned read = 0;
      with_formula(call.data.formula, [&]<class Call>(Call) { read = Call::slots; });
      for (int operand = 1; operand < Loop::operands; ++operand) {
        if ((read >> (operand - 1) & 1) == 0) continue;
        Program::Operand& input = step.operands[operand];
        const auto slot = std::ranges::find_if(
            held, [&](const Held& each) { return each.temporary == temporaries[operand] && each.last_reader >= at; });
        if (call.data.operand(operand) == nullptr) {
          places[operand] = Place::constant;
          input.constant = call.data.constants[operand - 1];
        } else if (operand == 1 && at > 0 && call.data.inputs[0] == steps[at - 1].call.data.out) {
          places[operand] = Place::nowhere;
        } else if (temporaries[operand] != ChainCall::in_memory && slot != held.end()) {
          places[operand] = Place::slot;
          input.slot = static_cast<int>(slot - held.begin());
        } else {
          places[operand] = Place::memory;
          input = in_memory(call, operand, job);
        }
      }

      const std::size_t last = temporaries[0] == ChainCall::in_memory ? count : at + last_reader(steps.subspan(at));
      const bool stays_in_registers = last == at + 1 && last < count && steps[last].temporaries[2] != temporaries[0] &&
                                      steps[last].temporaries[3] != temporaries[0];
      if (last == at || stays_in_registers) continue;
      const auto spare = std::ranges::find_if(held, [&](const Held& each) { return each.last_reader <= at; });
      if (last < count && spare != held.end()) {
        *spare = {temporaries[0], last};
        places[0] = Place::slot;
        step.operands[0].slot = static_cast<int>(spare - held.begin());
        slots_ = std::max(slots_, step.operands[0].slot + 1);
      } else {
        places[0] = Place::memory;
        step.operands[0] = in_memory(call, 0, job);
      }
    }
  }

  /// It also notes in the job if the operand cannot move in vectors.
  Program::Operand in_memory(const MapCall& call, int operand, Program::Job& job) {
    const Loop& loop = call.loop;
    const Index stride = loop.strides[0][operand];
    const bool repeats = stride == 0 && operand > 0;
    Program::Operand result{};
    result.address = const_cast<float*>(call.data.operand(operand));  // NOLINT(cppcoreguidelines-pro-type-const-cast)
    result.stride = static_cast<unsigned>(stride);
    result.first_axis = static_cast<std::uint8_t>(axes_);
    job.in_vectors = job.in_vectors && (repeats || (stride == 1 && is_aligned(result.address)));
    Index span = 1;
    for (int axis = 1; axis < loop.rank; ++axis) {
      span *= loop.lengths[axis - 1];
      const Index carry = carry_of(loop, axis, operand);
      if (carry == 0) continue;
      program_.axes[axes_++] = {FastDivisor(span), static_cast<unsigned>(carry)};
      job.in_vectors = job.in_vectors && span % 4 == 0 && (repeats || carry % 4 == 0);
    }
    result.last_axis = static_cast<std::uint8_t>(axes_);
    return result;
  }

  const Queue& queue_;
  int elements_;
  Program program_{};
  int steps_ = 0;
  int axes_ = 0;
  int blocks_ = 0;
  int slots_ = 0;
};

}  // namespace

void launch(const Queue& queue, const MapCall& call) {
  const ChainCall::Step step{call};
  Assembler assembler(queue, call.loop.size);
  assembler.add({&step, 1});
  assembler.flush();
}

void launch(const Queue& queue, const IndependentChains& call) {
  Index elements = 0;
  for (const ChainCall& chain : call.chains) elements += chain.steps[0].call.loop.size;
  Assembler assembler(queue, elements);
  for (const ChainCall& chain : call.chains) assembler.add(chain.steps);
  assembler.flush();
}

}  // namespace libgpu::tensor::gpu
