#include "libgpu/tensor/fusion.hpp"

#include <algorithm>

#include "libgpu/tensor/access.hpp"

namespace libgpu::tensor {
namespace {

constexpr std::size_t longest_chain = 64;
constexpr std::size_t most_accesses_in_a_group = 1024;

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
      if (access.clashes_with(accesses)) return length;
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
  const auto is_private = [&](std::uint64_t serial) { return tape.has_only(uses[serial], serial); };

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

/// What the chain may touch in memory. That includes its temporaries, which a backend is free to store.
std::vector<Access> accesses_of(const ChainCall& chain) {
  std::vector<Access> accesses;
  for (const ChainCall::Step& step : chain.steps) {
    for (int operand = 0; operand < Loop::operands; ++operand) {
      if (step.call.data.operand(operand) != nullptr) accesses.emplace_back(step.call, operand);
    }
  }
  return accesses;
}

}  // namespace

std::vector<KernelCall> fused_calls(const Tape& tape) {
  std::vector<KernelCall> calls;
  std::vector<Access> in_group;  // Of the chains in the last call.
  for (std::size_t first = 0; first < tape.calls.size();) {
    if (!tape.map_operands.contains(first)) {
      calls.push_back(tape.calls[first++]);
      in_group.clear();
      continue;
    }
    const std::size_t length = chain_length(tape, first);
    ChainCall chain = length > 1 ? chain_of(tape, first, length) : ChainCall{{{std::get<MapCall>(tape.calls[first])}}};
    first += chain.steps.size();
    const std::vector<Access> own = accesses_of(chain);
    const auto is_ordered = [&](const Access& earlier) {
      return std::ranges::any_of(own, [&](const Access& access) { return access.depends_on(earlier); });
    };
    if (in_group.empty() || in_group.size() > most_accesses_in_a_group || std::ranges::any_of(in_group, is_ordered)) {
      calls.emplace_back(FusedCall(IndependentChains{}));
      in_group.clear();
    }
    std::get<IndependentChains>(std::get<FusedCall>(calls.back())).chains.push_back(std::move(chain));
    in_group.insert(in_group.end(), own.begin(), own.end());
  }
  return calls;
}

}  // namespace libgpu::tensor
