#include "libgpu/tensor/fusion.hpp"

#include <algorithm>

namespace libgpu::tensor {
namespace {

constexpr std::size_t longest_chain = 64;

/// The memory that one operand of a call touches.
struct Access {
  Access(const MapCall& call, int operand)
      : begin(reinterpret_cast<std::intptr_t>(call.data.operand(operand))),
        end(begin + Index{sizeof(float)}),
        is_flat(call.loop.is_flat(operand)),
        writes(operand == 0) {
    for (int axis = 0; axis < call.loop.rank; ++axis) {
      const Index reach = (call.loop.lengths[axis] - 1) * call.loop.strides[axis][operand] * Index{sizeof(float)};
      (reach < 0 ? begin : end) += reach;
    }
  }

  /// Whether the two must not be interleaved part by part.
  [[nodiscard]] bool clashes_with(const Access& other) const {
    const bool overlaps = begin < other.end && other.begin < end;
    return (writes || other.writes) && overlaps && !(is_flat && other.is_flat && begin == other.begin);
  }

  std::intptr_t begin;
  std::intptr_t end;
  bool is_flat;
  bool writes;
};

/// How many calls from `first` on make one chain.
std::size_t chain_length(const Tape& tape, std::size_t first) {
  std::vector<Access> accesses;
  std::size_t length = 0;
  for (; length < longest_chain && tape.map_operands.contains(first + length); ++length) {
    const auto& call = std::get<MapCall>(tape.calls[first + length]);
    if (!call.loop.is_flat(0) || call.loop.size != std::get<MapCall>(tape.calls[first]).loop.size) break;
    for (int operand = 0; operand < Loop::operands; ++operand) {
      if (call.data.operand(operand) == nullptr) continue;
      const Access access(call, operand);
      if (std::ranges::any_of(accesses, [&](const Access& other) { return access.clashes_with(other); })) return length;
      accesses.push_back(access);
    }
  }
  return length;
}

ChainCall chain_of(const Tape& tape, std::size_t first, std::size_t length) {
  std::map<std::uint64_t, Index> uses;
  for (std::size_t at = first; at < first + length; ++at) {
    for (const std::uint64_t serial : tape.map_operands.at(at)) ++uses[serial];
  }
  const auto is_private = [&](std::uint64_t serial) {
    const auto made = tape.made.find(serial);
    return made != tape.made.end() && made->second.storage.expired() && made->second.uses == uses[serial];
  };

  ChainCall chain;
  // A recording reuses the memory of a result that is gone, so going by address keeps the temporaries few.
  std::map<const float*, int> temporaries;
  for (std::size_t at = first; at < first + length; ++at) {
    ChainCall::Step& step = chain.steps.emplace_back(ChainCall::Step{std::get<MapCall>(tape.calls[at])});
    const auto& serials = tape.map_operands.at(at);
    if (is_private(serials[0])) temporaries.try_emplace(step.call.data.out, temporaries.size());
    for (int operand = 0; operand < Loop::operands; ++operand) {
      const auto temporary = temporaries.find(step.call.data.operand(operand));
      if (temporary != temporaries.end() && is_private(serials[operand])) step.temporaries[operand] = temporary->second;
    }
  }
  chain.temporaries = static_cast<int>(temporaries.size());
  return chain;
}

}  // namespace

std::vector<KernelCall> fused_calls(const Tape& tape) {
  std::vector<KernelCall> calls;
  for (std::size_t first = 0; first < tape.calls.size();) {
    const std::size_t length = std::max<std::size_t>(chain_length(tape, first), 1);
    calls.push_back(length == 1 ? tape.calls[first] : FusedCall(chain_of(tape, first, length)));
    first += length;
  }
  return calls;
}

}  // namespace libgpu::tensor
