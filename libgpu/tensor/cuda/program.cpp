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

/// Makes the call the tail of the step whose result it takes, if one multiply-add gives exactly its value.
bool append_as_tail(Program::Step& step, const MapData& call) {
  const bool adds = call.formula == operation<formulas::Add>.value.number;
  const bool subtracts = call.formula == operation<formulas::Sub>.value.number;
  const bool multiplies = call.formula == operation<formulas::Mul>.value.number;
  if (step.header.has_tail || call.inputs[1] != nullptr || !(adds || subtracts || multiplies)) return false;
  const float constant = subtracts ? -call.constants[1] : call.constants[1];
  step.header.has_tail = true;
  step.factor = multiplies ? constant : 1;
  step.addend = multiplies ? -0.0F : constant;  // Only the negative zero leaves both zeros as they are.
  return true;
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
  /// What a slot of shared memory holds.
  struct Held {
    int temporary = ChainCall::in_memory;
    std::size_t last_reader = 0;
  };
  using Slots = std::array<Held, Program::most_slots>;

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

  /// Adds the first `count` steps. The rest may read their results.
  void add_job(Steps steps, std::size_t count) {
    Program::Job& job = program_.jobs[program_.job_count++];
    const Index size = steps[0].call.loop.size;
    job = {blocks_, static_cast<int>(size), static_cast<std::uint8_t>(steps_), 0, true};
    blocks_ += static_cast<int>(ceil_div(size, Index{Program::threads} * elements_));
    Slots slots;
    for (std::size_t at = 0; at < count; ++at) {
      const bool continues = at > 0 && steps[at].call.data.inputs[0] == steps[at - 1].call.data.out;
      if (!continues || last_step().header.places[0] != Place::nowhere ||
          !append_as_tail(last_step(), steps[at].call.data))
        add_step(steps[at], at, continues, slots, job);
      place_result(steps, at, count, slots, job);
    }
    job.last_step = static_cast<std::uint8_t>(steps_);
  }

  Program::Step& last_step() { return program_.steps[steps_ - 1]; }

  /// `continues` says that the first input is the result of the step before.
  void add_step(const ChainCall::Step& given, std::size_t at, bool continues, const Slots& slots, Program::Job& job) {
    const MapData& data = given.call.data;
    Program::Step& step = program_.steps[steps_++] = {};
    step.header.formula = static_cast<std::int16_t>(data.formula);
    unsigned read = 0;
    with_formula(data.formula, [&]<class Call>(Call) { read = Call::slots; });
    for (int input = continues ? 1 : 0; input < MapData::slots; ++input) {
      if ((read >> input & 1) == 0) continue;
      Place& place = step.header.places[input + 1];
      Program::Operand& operand = step.operands[input + 1];
      const int temporary = given.temporaries[input + 1];
      const auto* slot = std::ranges::find_if(
          slots, [&](const Held& each) { return each.temporary == temporary && each.last_reader >= at; });
      if (data.inputs[input] == nullptr) {
        place = Place::constant;
        operand.constant = data.constants[input];
      } else if (temporary != ChainCall::in_memory && slot != slots.end()) {
        place = Place::slot;
        operand.slot = static_cast<int>(slot - slots.begin());
      } else {
        place = Place::memory;
        operand = in_memory(given.call, input + 1, job);
      }
    }
  }

  /// Even a temporary goes to its own memory if a later job reads it, or no slot is free.
  void place_result(Steps steps, std::size_t at, std::size_t count, Slots& slots, Program::Job& job) {
    const int temporary = steps[at].temporaries[0];
    const std::size_t last = temporary == ChainCall::in_memory ? count : at + last_reader(steps.subspan(at));
    const bool stays_in_registers = last == at + 1 && last < count && steps[last].temporaries[2] != temporary &&
                                    steps[last].temporaries[3] != temporary;
    if (last == at || stays_in_registers) return;
    Program::Step& step = last_step();
    auto* spare = std::ranges::find_if(slots, [&](const Held& each) { return each.last_reader <= at; });
    if (last < count && spare != slots.end()) {
      *spare = {temporary, last};
      step.header.places[0] = Place::slot;
      step.operands[0].slot = static_cast<int>(spare - slots.begin());
      slots_ = std::max(slots_, step.operands[0].slot + 1);
    } else {
      step.header.places[0] = Place::memory;
      step.operands[0] = in_memory(steps[at].call, 0, job);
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
