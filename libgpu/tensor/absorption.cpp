#include "libgpu/tensor/absorption.hpp"

#include "libgpu/tensor/access.hpp"

namespace libgpu::tensor {
namespace {

using formulas::Add, formulas::Relu;

/// Whether one kernel can do all of it, although its arrays may reuse each other's memory.
bool is_safe(const NormCall& call) {
  const Index size = call.runs * call.groups * call.length;
  const Index parameters = call.by_group ? call.groups : call.length;
  const bool forward = call.gradient == nullptr;
  const std::array<Access, 13> accesses{{{call.input, size, false, true},
                                         {call.input_addend, size, false, true},
                                         {call.result_addend, size, false, true},
                                         {call.gradient, size, false, true},
                                         {call.input_sum, size, true, true},
                                         {call.result, size, true, true},
                                         {call.weights, parameters, false, false},
                                         {call.bias, parameters, false, false},
                                         {call.means, call.groups, forward, false},
                                         {call.variances, call.groups, forward, false},
                                         {call.running_means, call.groups, true, false},
                                         {call.running_variances, call.groups, true, false},
                                         {call.parameter_gradients, 2 * parameters, true, false}}};
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    if (accesses[i].clashes_with(std::span(accesses).first(i))) return false;
  }
  return true;
}

class Absorber {
 public:
  explicit Absorber(Tape& tape) : tape_(tape), absorbed_(tape.calls.size()) {}

  void run() {
    for (std::size_t at = 0; at < tape_.calls.size(); ++at) {
      if (auto* product = std::get_if<gemm::Product>(&tape_.calls[at])) extend(*product, at);
      auto* norm = std::get_if<NormCall>(std::get_if<FusedCall>(&tape_.calls[at]));
      if (norm != nullptr) norm->by_group ? extend_channels(*norm, at) : extend_rows(*norm, at);
    }
    std::vector<KernelCall> calls;
    decltype(tape_.map_operands) map_operands;
    for (std::size_t at = 0; at < tape_.calls.size(); ++at) {
      if (absorbed_[at]) continue;
      if (tape_.map_operands.contains(at)) map_operands[calls.size()] = tape_.map_operands[at];
      calls.push_back(std::move(tape_.calls[at]));
    }
    tape_.calls = std::move(calls);
    tape_.map_operands = std::move(map_operands);
  }

 private:
  /// The call at this place, if it applies the formula to contiguous arrays of this size.
  [[nodiscard]] const MapData* map_at(std::size_t at, const Formula& formula, Index size, int arrays) const {
    if (!tape_.map_operands.contains(at) || absorbed_[at]) return nullptr;
    const auto& [data, loop] = std::get<MapCall>(tape_.calls[at]);
    for (int operand = 0; operand < Loop::operands; ++operand) {
      if (data.operand(operand) == nullptr) continue;
      if (!loop.is_flat(operand)) return nullptr;
      if (operand > 0) --arrays;
    }
    return data.formula == formula.number && loop.size == size && arrays == 0 ? &data : nullptr;
  }

  /// Whether that operand of the map is this array, and only passes from one call to one other.
  [[nodiscard]] bool passes(std::size_t at, int operand, const float* array) const {
    return std::get<MapCall>(tape_.calls[at]).data.operand(operand) == array &&
           tape_.has_only(2, tape_.map_operands.at(at)[operand]);
  }

  void replace(NormCall& call, const NormCall& extended, std::size_t map) {
    if (!is_safe(extended)) return;
    call = extended;
    absorbed_[map] = true;
  }

  static Index size_of(const NormCall& call) { return call.runs * call.groups * call.length; }

  void add_to_result(NormCall& call, std::size_t at) {
    const MapData* add = map_at(at, operation<Add>.value, size_of(call), 2);
    for (int slot = 0; add != nullptr && slot < 2; ++slot) {
      if (!passes(at, slot + 1, call.result)) continue;
      NormCall extended = call;
      extended.result_addend = add->inputs[1 - slot];
      extended.result = add->out;
      return replace(call, extended, at);
    }
  }

  /// A residual connection adds before the forward pass, and after the backward pass.
  void extend_rows(NormCall& call, std::size_t at) {
    if (call.gradient != nullptr) return add_to_result(call, at + 1);
    const MapData* add = map_at(at - 1, operation<Add>.value, size_of(call), 2);
    if (add == nullptr || add->out != call.input) return;
    NormCall extended = call;
    extended.input = add->inputs[0];
    extended.input_addend = add->inputs[1];
    extended.input_sum = passes(at - 1, 0, call.input) ? nullptr : add->out;
    replace(call, extended, at - 1);
  }

  void extend_channels(NormCall& call, std::size_t at) {
    if (call.gradient != nullptr) return gate_gradient(call, at - 1);
    add_to_result(call, at + 1);
    const std::size_t next = at + (call.result_addend == nullptr ? 1 : 2);
    const MapData* relu = map_at(next, operation<Relu>.value, size_of(call), 1);
    if (relu == nullptr || !passes(next, 1, call.result)) return;
    NormCall extended = call;
    extended.rectified = true;
    extended.result = relu->out;
    replace(call, extended, next);
    if (call.rectified && call.result_addend == nullptr) rectified_[tape_.map_operands.at(next)[0]] = &call;
  }

  /// The gradient of a ReLU that the forward pass absorbed need not read that result.
  void gate_gradient(NormCall& call, std::size_t at) {
    const MapData* gate = map_at(at, operation<Relu>.gradients[0], size_of(call), 2);
    if (gate == nullptr || call.bias == nullptr || !passes(at, 0, call.gradient)) return;
    const auto forward = rectified_.find(tape_.map_operands.at(at)[1 + formulas::Y::slot]);
    if (forward == rectified_.end() || forward->second->means != call.means ||
        forward->second->result != gate->inputs[formulas::Y::slot])
      return;
    NormCall extended = call;
    extended.rectified = true;
    extended.gradient = gate->inputs[formulas::G::slot];
    replace(call, extended, at);
  }

  void extend(gemm::Product& call, std::size_t at) {
    if (call.batches != 1 || call.ldc != call.n || call.beta != 0 || call.epilogue.activation != gemm::Activation::none)
      return;
    const auto factor = [&](const gemm::Operand& each, Index lines) {
      return Access(each.data, (each.along_k ? lines : call.k) * each.leading, false, false);
    };
    for (const auto& [formula, activation] :
         {std::pair{operation<Relu>.value, gemm::Activation::relu},
          std::pair{operation<formulas::Gelu>.value, gemm::Activation::gelu},
          std::pair{operation<formulas::GeluTanh>.value, gemm::Activation::gelu_tanh}}) {
      const MapData* map = map_at(at + 1, formula, call.m * call.n, 1);
      if (map == nullptr || !passes(at + 1, 1, call.c)) continue;
      const std::array inputs{factor(call.a, call.m), factor(call.b, call.n),
                              Access(call.epilogue.bias, call.epilogue.by_row ? call.m : call.n, false, false)};
      if (Access(map->out, call.m * call.n, true, false).clashes_with(inputs)) return;
      call.epilogue.activation = activation;
      call.c = map->out;
      absorbed_[at + 1] = true;
    }
  }

  Tape& tape_;
  std::vector<bool> absorbed_;
  std::map<std::uint64_t, const NormCall*> rectified_;  ///< By the serial of the ReLU's result.
};

}  // namespace

void absorb_maps(Tape& tape) { Absorber(tape).run(); }

}  // namespace libgpu::tensor
