// An ensemble's answers, which are a weighted mean of its members'.
#pragma once

#include "libgpu/mlp/cpu/row_network.hpp"
#include "libgpu/mlp/ensemble/member.hpp"

namespace libgpu::mlp {

/// The share of each candidate, from its answers for rows that it has not seen, by greedy ensemble selection (Caruana
/// and others, 2004). `weights` has one for each row.
std::vector<double> choose_shares(int threads, const std::vector<std::vector<float>>& candidates,
                                  std::span<const float> right, std::span<const float> weights);

/// The members' shares need not add up to 1. `host` is a CPU context.
std::vector<float> ensemble_outputs(Context& host, const Encoding& encoding, std::span<const Member> members,
                                    const Fields& fields, std::span<const std::int32_t> rows);
/// The same for all rows.
std::vector<float> ensemble_outputs(Context& host, const Encoding& encoding, std::span<const Member> members,
                                    const Fields& fields);
/// The same on the calling thread, a row at a time. `networks` are the members' layers.
std::vector<float> lone_ensemble_outputs(SimdLevel simd, const Encoding& encoding, std::span<const Member> members,
                                         std::span<const RowNetwork> networks, const Fields& fields);

}  // namespace libgpu::mlp
