#include "libgpu/mlp/ensemble/blend.hpp"

#include <numeric>

#include "libgpu/mlp/ensemble/trainer.hpp"
#include "libgpu/mlp/score.hpp"

namespace libgpu::mlp {
namespace {

constexpr Index rows_at_once = 128;

/// `write` gives one member's outputs for all the rows.
template <class Write>
std::vector<float> blended(const Encoding& encoding, std::span<const Member> members, Index rows, const Write& write) {
  double total = 0;
  for (const Member& member : members) total += member.share;
  std::vector<float> blend(rows * encoding.outputs());
  std::vector<float> own(blend.size());
  for (const Member& member : members) {
    write(member, own.data());
    own = answers_of(encoding, std::move(own));
    for (std::size_t i = 0; i < blend.size(); ++i) blend[i] += static_cast<float>(member.share / total) * own[i];
  }
  return outputs_of(encoding, std::move(blend));
}

}  // namespace

std::vector<double> choose_shares(int threads, const std::vector<std::vector<float>>& candidates,
                                  std::span<const float> right, std::span<const float> weights) {
  constexpr int rounds = 12;
  std::vector<double> shares(candidates.size());
  std::vector<float> blend(right.size());
  double count = 0;
  const auto with = [&](const std::vector<float>& candidate) {
    std::vector<float> mixed = blend;
    for (std::size_t i = 0; i < mixed.size(); ++i)
      mixed[i] += (candidate[i] - mixed[i]) / static_cast<float>(count + 1);
    return mixed;
  };
  const auto add = [&](std::size_t candidate) {
    blend = with(candidates[candidate]);
    ++shares[candidate];
    ++count;
  };
  const auto best_addition = [&] {
    std::vector<double> errors(candidates.size());
    parallel_for(threads, std::ssize(candidates),
                 [&](Index i) { errors[i] = squared_error(with(candidates[i]), right, weights); });
    return std::ranges::min_element(errors) - errors.begin();
  };
  // The blend starts with all that are not clearly worse than the best, so that few rows cannot make it narrow.
  const std::vector<double> least = row_errors(candidates[best_addition()], right, weights);
  for (std::size_t candidate = 0; candidate < candidates.size(); ++candidate) {
    std::vector<double> excess = row_errors(candidates[candidate], right, weights);
    std::ranges::transform(excess, least, excess.begin(), std::minus());
    if (!is_clearly_positive(excess)) add(candidate);
  }
  for (int round = 0; round < rounds; ++round) add(best_addition());
  for (double& share : shares) share /= count;
  return shares;
}

std::vector<float> ensemble_outputs(Context& host, const Encoding& encoding, std::span<const Member> members,
                                    const Fields& fields, std::span<const std::int32_t> rows) {
  const Schema schema(encoding);
  std::vector<float> all(rows.size() * schema.outputs);
  const Index each = std::max(ceil_div(std::ssize(rows), host.threads()), Backprop::panel);
  parallel_ranges(host.threads(), std::ssize(rows), each, [&](Index begin, Index end) {
    const auto write = [&](const Member& member, float* outputs) {
      Backprop pass(host, member.layout.topology, std::min(rows_at_once, end - begin), 1);
      member_outputs(pass, schema, member.layout, member.weights.data(), fields, rows.subspan(begin, end - begin),
                     outputs);
    };
    std::ranges::copy(blended(encoding, members, end - begin, write), all.begin() + (begin * schema.outputs));
  });
  return all;
}

std::vector<float> lone_ensemble_outputs(SimdLevel simd, const Encoding& encoding, std::span<const Member> members,
                                         std::span<const RowNetwork> networks, const Fields& fields) {
  const Schema schema(encoding);
  return blended(encoding, members, fields.rows, [&](const Member& member, float* outputs) {
    std::vector<float> inputs(member.layout.topology.widths[0]);
    for (Index row = 0; row < fields.rows; ++row) {
      gather_inputs(schema, member.layout, member.weights.data(), fields, row, inputs.data());
      networks[&member - members.data()].forward(simd, inputs.data(), outputs + (row * schema.outputs));
    }
  });
}

std::vector<float> ensemble_outputs(Context& host, const Encoding& encoding, std::span<const Member> members,
                                    const Fields& fields) {
  std::vector<std::int32_t> rows(fields.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return ensemble_outputs(host, encoding, members, fields, rows);
}

}  // namespace libgpu::mlp
