#include "libgpu/tensor/map.hpp"

#include <array>
#include <cmath>

#include "libgpu/core/fail.hpp"

namespace libgpu::tensor {
namespace {

constexpr Formula copy_formula = operation<formulas::Copy>.value;

/// Whether writing `out` could change an element of `input` before it is read.
bool is_hazard(const Tensor& input, const Tensor& out) {
  return input.overlaps(out) &&
         (input.address() != out.address() || input.type() != out.type() ||
          input.layout().broadcast_strides(out.shape()) != out.layout().broadcast_strides(out.shape()));
}

/// If an operand is contiguous along another axis than the output, and is large enough for a tiled transpose to pay,
/// this returns that axis. Otherwise it returns 0.
int crossing_axis(const Loop& loop, int operand, Index shortest = 8) {
  if (loop.size <= SmallMap::most_elements || loop.lengths[0] < shortest) return 0;
  if (loop.strides[0][0] != 1 || loop.strides[0][operand] < shortest) return 0;
  for (int axis = 1; axis < loop.rank; ++axis) {
    if (loop.strides[axis][operand] == 1 && loop.lengths[axis] >= shortest) return axis;
  }
  return 0;
}

TransposeCall as_transpose(const MapCall& call, int crossing) {
  const Loop& loop = call.loop;
  Dims shape;
  std::array<Dims, 2> strides;
  for (int axis = loop.rank - 1; axis > 0; --axis) {
    if (axis == crossing) continue;
    shape.push_back(loop.lengths[axis]);
    for (const int operand : {0, 1}) strides[operand].push_back(loop.strides[axis][operand]);
  }
  return {.from = call.data.inputs[0],
          .to = call.data.out,
          .rows = loop.lengths[crossing],
          .columns = loop.lengths[0],
          .from_stride = loop.strides[0][1],
          .to_stride = loop.strides[crossing][0],
          .batches = make_loop(shape, strides)};
}

template <class To, class From>
Convert<To, From> conversion(const Tensor& to, const Tensor& from, From constant = 0) {
  return {over(loop_over(to, std::span(&from, 1))), to.output<To>(), source_of(from, constant)};
}

/// A copy from float32 to float32 never comes here, because the elementwise kernels are faster.
void convert_into(const Tensor& to, const Tensor& from) {
  with_type(to.type(), [&]<class To>(To /*element*/) {
    with_type(from.type(), [&]<class From>(From /*element*/) {
      if constexpr (!std::is_same_v<To, float> || !std::is_same_v<From, float>)
        to.engine().run(Task(conversion<To, From>(to, from)));
    });
  });
}

}  // namespace

Loop loop_over(const Tensor& out, std::span<const Tensor> inputs) {
  std::array<Dims, Loop::operands> strides{out.strides()};
  for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
    if (inputs[slot]) strides[slot + 1] = inputs[slot].layout().broadcast_strides(out.shape());
  }
  return make_loop(out.shape(), strides);
}

// NOLINTBEGIN(misc-no-recursion): a copy goes to fresh memory, so it needs no copy itself.
void map_into(const Tensor& out, const Formula& formula, Operand a, Operand b, Operand g) {
  if (out.size() == 0) return;
  std::array inputs{std::move(a.tensor), std::move(b.tensor), std::move(g.tensor)};
  for (Tensor& input : inputs) {
    if (input && is_hazard(input, out)) input = copy_of(input);
  }
  MapCall call{.data = {.formula = formula.number, .constants = {a.constant, b.constant, g.constant}},
               .loop = loop_over(out, inputs)};
  const bool copies = formula.number == copy_formula.number;
  for (int slot = 0; slot < MapData::slots && !copies; ++slot) {
    if (crossing_axis(call.loop, slot + 1) == 0 || inputs[slot].layout().is_contiguous()) continue;
    inputs[slot] = copy_of(inputs[slot]);
    call.loop = loop_over(out, inputs);
  }

  std::array<const Storage*, Loop::operands> used{&out.storage()};
  for (int slot = 0; slot < MapData::slots; ++slot) {
    if (!inputs[slot]) continue;
    call.data.inputs[slot] = inputs[slot].input();
    used[slot + 1] = &inputs[slot].storage();
  }
  call.data.out = out.output();
  if (const int crossing = copies ? crossing_axis(call.loop, 1, 2) : 0) {
    // A GPU's tiles would be mostly empty on small matrices.
    const Index least = out.engine().context()->backend() == Backend::cpu ? 0 : 1024;
    if (call.loop.lengths[0] * call.loop.lengths[crossing] >= least)
      return out.engine().run(as_transpose(call, crossing));
  }
  out.engine().run_map(call, used);
}

void store(const Tensor& to, const Tensor& from) {
  if (to.size() == 0) return;
  if (to.type() == Type::float32 && from.type() == Type::float32) return map_into(to, copy_formula, from);
  convert_into(to, is_hazard(from, to) ? copy_of(from) : from);
}

Tensor copy_of(const Tensor& a, Type type) {
  Tensor copy = Tensor::empty(a.engine(), a.shape(), type);
  store(copy, a);
  if (type == a.type() && !a.storage().exposed) copy.storage().bounds = a.storage().bounds;
  if (a.type() == Type::boolean && is_integer(type)) copy.storage().bounds = {0, 1};
  return copy;
}

Tensor copy_of(const Tensor& a) { return copy_of(a, a.type()); }
// NOLINTEND(misc-no-recursion)

Tensor mapped(const Formula& formula, Operand a, Operand b, Operand g) {
  Dims shape = a.tensor.shape();
  for (const Operand* other : {&b, &g}) {
    if (other->tensor) shape = broadcast("a formula", shape, other->tensor.shape());
  }
  Tensor out = Tensor::empty(a.tensor.engine(), shape);
  map_into(out, formula, std::move(a), std::move(b), std::move(g));
  return out;
}

Index whole_number(const char* operation, double value) {
  require(value == std::trunc(value) && std::abs(value) < 0x1p53, "{}: an int64 tensor cannot be filled with {}",
          operation, value);
  return static_cast<Index>(value);
}

void store(const Tensor& to, double value) {
  with_type(to.type(), [&]<class T>(T /*element*/) {
    const T constant = element_of<T>("fill", value);
    if constexpr (std::is_same_v<T, float>) {
      map_into(to, copy_formula, constant);
    } else if (to.size() > 0) {
      to.engine().run(Task(conversion<T, T>(to, {}, constant)));
    }
  });
}

Tensor as_float(const char* operation, const Tensor& a) {
  if (a.type() == Type::float32) return a;
  Engine& engine = a.engine();
  // Known bounds spare the wait for the check, but a replay may bring other values.
  if (a.size() == 0 || a.type() == Type::boolean || (!engine.tape && a.is_within(-float32_integers, float32_integers)))
    return copy_of(a, Type::float32);
  Tensor floats = Tensor::empty(engine, a.shape());
  Convert<float, Index> call = conversion<float, Index>(floats, a);
  call.rounding = engine.fault();
  engine.run_checked(operation, Task(call));
  return floats;
}

Tensor as_type(const char* operation, const Tensor& a, Type type) {
  if (type == Type::float32) return as_float(operation, a);
  return a.type() == type ? a : copy_of(a, type);
}

Tensor as_number(const Tensor& a) { return a.type() == Type::boolean ? copy_of(a, Type::int64) : a; }

void store_exactly(const char* operation, const Tensor& to, const Tensor& from) {
  store(to, to.type() == Type::float32 ? as_float(operation, from) : from);
}

Tensor map_integers(const Operation& operation, const Dims& shape, const Tensor& a, const Tensor& b) {
  Engine& engine = a.engine();
  Tensor out = Tensor::empty(engine, shape, Type::int64);
  if (out.size() == 0) return out;
  const std::array inputs{as_number(a), b ? as_number(b) : b};
  engine.run_checked(operation.name,
                     Task(IntegerMap{over(loop_over(out, inputs)), operation.value.number, out.output<Index>(),
                                     source_of<Index>(inputs[0]), source_of<Index>(inputs[1]), engine.fault()}));
  return out;
}

Tensor filled(Engine& engine, const Dims& shape, double value, Type type) {
  Tensor tensor = Tensor::empty(engine, shape, type);
  store(tensor, value);
  return tensor;
}

}  // namespace libgpu::tensor
