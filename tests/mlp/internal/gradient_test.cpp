// A member's gradients against finite differences of its loss, through dropout and every kind of embedding.
#include <gtest/gtest.h>

#include <random>

#include "libgpu/mlp/ensemble/trainer.hpp"

namespace {

using namespace libgpu;
using namespace libgpu::mlp;

constexpr Index rows = 37;
constexpr Index knots = 7;
constexpr Index levels = 5;
constexpr Index words = 9;

class MemberGradient : public testing::TestWithParam<bool> {
 protected:
  MemberGradient() {
    course_.schema.numbers = 2;
    course_.schema.outputs = 3;
    course_.schema.starts = {{{0, knots + 1}, {0, levels + 1}, {0, words}}};
    course_.fields.rows = rows;
    for (std::int32_t row = 0; row < rows; ++row) {
      const float place = row % 9 == 0 ? knots : (knots - 1) * std::abs(draw());
      course_.fields.cells.insert(course_.fields.cells.end(),
                                  {draw(), draw(), place, static_cast<float>(row % (levels + 1))});
      const std::vector<std::int32_t> bag{row % 4, 4 + (row % 5)};
      course_.fields.bags.add(std::span(bag).first(row % 3));
      course_.picks.push_back({row, row % 3});
      course_.goals.weights.push_back(1 + draw());
      if (GetParam()) course_.goals.targets.insert(course_.goals.targets.end(), {draw(), draw(), draw()});
    }
    // Without a learning rate, a step changes only the moments.
    plan_ = {.settings = {{{20, 2, {4, 8, 4}}, 0, 0, 0, 0.25F, 0.2F, 1, {1, 1, 1}}}, .batch = rows, .epochs = 1};
    layout_ = Layout(course_.schema, plan_.settings[0].shape);
    const Trainer start(*context_, course_, plan_, 0);
    weights_.assign(start.part(Trainer::weights).begin(), start.part(Trainer::weights).end());
    for (float& value : std::span(weights_).subspan(layout_.offsets[0])) value = draw();
  }

  float draw() { return std::uniform_real_distribution<float>(-1, 1)(random_); }

  /// The loss at weights that are moved by `step` in the given places. It sets gradient_ too.
  double loss_at(const Rows& places, float step) {
    Trainer trainer(*context_, course_, plan_, 0);
    std::ranges::copy(weights_, trainer.part(Trainer::weights).begin());
    for (const Index place : places) trainer.part(Trainer::weights)[place] += step;
    double loss = 0;
    trainer.train({0, 0, 1, 0}, &loss);
    gradient_.clear();
    for (const float moment : trainer.part(Trainer::first_moments)) gradient_.push_back(moment / (1 - 0.9));
    return loss;
  }

  void expect_slope(Index parameter, const Rows& places) {
    constexpr float step = 2e-4F;
    const double slope = (loss_at(places, step) - loss_at(places, -step)) / (2 * step);
    loss_at({}, 0);
    EXPECT_NEAR(gradient_[parameter], slope, 2e-4 + (0.03 * std::abs(slope))) << parameter;
    largest_ = std::max(largest_, std::abs(slope));
  }

  std::mt19937 random_{1};
  std::shared_ptr<Context> context_ = open_cpu({});
  Course course_;
  Blueprint plan_;
  Layout layout_;
  std::vector<float> weights_;
  std::vector<double> gradient_;
  double largest_ = 0;
};

TEST_P(MemberGradient, OfTheLayers) {
  const Topology& topology = layout_.topology;
  for (int layer = 0; layer < topology.layers(); ++layer) {
    for (Index input = 0; input <= topology.widths[layer]; input += 2) {
      const Index place = topology.offset(layer) + (input % 3 * padded(topology.widths[layer])) + input;
      expect_slope(place, {place});
    }
  }
  EXPECT_GT(largest_, 0.005);
}

TEST_P(MemberGradient, OfCategoriesAndWords) {
  for (Index place = layout_.offsets[category_table]; place < layout_.size(); place += 3) expect_slope(place, {place});
  EXPECT_GT(largest_, 0.002);
}

TEST_P(MemberGradient, OfTheRiseToAKnotMovesAllKnotsBeyondIt) {
  constexpr Index middle = knots / 2;
  const auto place_of = [&](Index knot, Index lane) { return layout_.offsets[knot_table] + (4 * knot) + lane; };
  for (Index lane = 0; lane < 4; ++lane) {
    for (Index knot = 0; knot < knots; ++knot) {
      Rows moved;
      for (Index other = 0; other < knots; ++other) {
        if ((knot > middle && other >= knot) || (knot < middle && other <= knot))
          moved.push_back(place_of(other, lane));
      }
      expect_slope(place_of(knot, lane), moved);
    }
    expect_slope(place_of(knots, lane), {place_of(knots, lane)});
  }
  EXPECT_GT(largest_, 0.002);
}

INSTANTIATE_TEST_SUITE_P(Mlp, MemberGradient, testing::Bool(),
                         [](const auto& test) { return test.param ? "regression" : "classification"; });

}  // namespace
