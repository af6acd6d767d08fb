// An ensemble's members on a GPU against the CPU's, whose gradients gradient_test.cpp checks.
#include "libgpu/mlp/ensemble/trainers.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "tests/support/targets.hpp"

namespace libgpu::mlp {
namespace {

class Members : public testing::OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped() && !trains_ensembles_on_gpu(context())) GTEST_SKIP() << "it needs sm_80";
  }

  /// Three numbers, of which two are embedded; two categories; and two texts, whose bags are of any size.
  void make_course(Index outputs, bool is_regression, Index batch, Index steps) {
    constexpr std::array<Index, 2> knots{65, 2};
    constexpr std::array<Index, 2> levels{3, 90};
    constexpr Index words = 40;
    plan_ = {.settings = {}, .folds = 2, .fold_rows = batch + 3, .batch = batch, .epochs = 2, .seed = 7};
    course_ = {};
    course_.schema.numbers = 3;
    course_.schema.outputs = outputs;
    course_.schema.starts = {{{0, knots[0] + 1, knots[0] + knots[1] + 2},
                              {0, levels[0] + 1, levels[0] + levels[1] + 2},
                              {0, words, 2 * words}}};
    Fields& fields = course_.fields;
    fields.rows = plan_.fold_rows + (steps * batch) - 1;
    for (std::int32_t row = 0; row < fields.rows; ++row) {
      fields.cells.insert(fields.cells.end(), {draw(-1, 1), draw(-1, 1), draw(-1, 1)});
      for (const Index count : knots) fields.cells.push_back(row % 9 == 0 ? count : draw(0, count - 1));
      for (const Index count : levels) fields.cells.push_back(static_cast<float>(random_() % (count + 1)));
      for (const int every : {3, 20}) {
        std::vector<std::int32_t> bag;
        for (std::int32_t word = 0; word < words; ++word) {
          if (random_() % every == 0) bag.push_back(word);
        }
        fields.bags.add(bag);
      }
      course_.picks.push_back({row, is_regression ? 0 : static_cast<std::int32_t>(random_() % outputs)});
      course_.goals.weights.push_back(draw(0.5F, 2));
      for (Index i = 0; i < outputs && is_regression; ++i) course_.goals.targets.push_back(draw(-1, 1));
    }
    course_.held.resize(2 * plan_.fold_rows);
    std::iota(course_.held.begin(), course_.held.end(), 0);
  }

  void expect_as_on_the_cpu() {
    const Share all{0, plan_.members()};
    const auto host = open_cpu({});
    const auto expected = make_cpu_trainers(*host, course_, plan_, all);
    const auto actual = make_cuda_trainers(context(), course_, plan_, all);
    ASSERT_NE(actual, nullptr);
    Rows members(all.count);
    std::iota(members.begin(), members.end(), 0);
    for (Index epoch = 0; epoch < plan_.epochs; ++epoch) {
      const Stretch stretch{epoch, 0, steps(), 0};
      EXPECT_THAT(actual->train(members, stretch),
                  testing::Pointwise(testing::DoubleNear(3e-4), expected->train(members, stretch)));
      EXPECT_LT(distance(actual->validate(members), expected->validate(members)), 5e-3);
    }
    for (Trainers* each : {actual.get(), expected.get()}) each->keep(members);
    // Rounding may take an activation across the kink of its ReLU, but hardly in both members of a setting.
    for (Index member = 0; member < all.count; member += 2) {
      const std::array errors{disagreement(*actual, *expected, member), disagreement(*actual, *expected, member + 1)};
      EXPECT_LT(std::ranges::min(errors), 2e-4) << "member " << member;
      EXPECT_LT(std::ranges::max(errors), 0.1) << "member " << member;
    }
  }

  /// The largest distance between the layers, or a table, in any part of two states.
  double disagreement(Trainers& actual, Trainers& expected, Index member) const {
    const Layout layout(course_.schema, plan_.settings[member / plan_.folds].shape);
    const std::vector<float> ours = state_of(actual, member, member);
    const std::vector<float> theirs = state_of(expected, member, member);
    double worst = 0;
    for (int part = 0; part < MemberState::part_count; ++part) {
      for (Index table = 0, first = 0; table <= table_count; first = layout.offsets[table++]) {
        const auto of = [&](const std::vector<float>& state) {
          return std::span(state).subspan((part * MemberState::part_size(layout)) + first,
                                          layout.offsets[table] - first);
        };
        const double error = distance(of(ours), of(theirs));
        worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
      }
    }
    return worst;
  }

  /// Relative to the second's length.
  static double distance(std::span<const float> actual, std::span<const float> expected) {
    double error = 0;
    double size = 1e-30;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      error += std::pow(actual[i] - expected[i], 2);
      size += std::pow(expected[i], 2);
    }
    return std::sqrt(error / size);
  }

  std::vector<float> state_of(Trainers& trainers, Index own_number, Index member) const {
    std::vector<float> state(MemberState::size(Layout(course_.schema, plan_.settings[member / plan_.folds].shape)));
    trainers.read(own_number, 0, state);
    return state;
  }

  [[nodiscard]] Index steps() const { return plan_.steps_in_an_epoch(course_.fields.rows); }
  float draw(float least, float most) { return std::uniform_real_distribution(least, most)(random_); }

  static constexpr Setting with_everything{{63, 2, {8, 4, 16}}, 0.004F, 0.1F, 0.1F, 0.2F, 0.1F, 1, {0.5F, 2, 3}};
  static constexpr Setting with_whole_tiles{{32, 3, {4, 8, 4}}, 0.002F, 0, 0, 0, 0, 1, {1, 1, 1}};
  static constexpr Setting without_tables{{40, 1, {0, 0, 0}}, 0.004F, 0.1F, 0.1F, 0.1F, 0.2F, 1, {1, 1, 1}};

  std::mt19937 random_{1};
  Course course_;
  Blueprint plan_;
};

RUN_ON(Members, std::vector<std::string>{"cuda"});

// It is short enough for a race checker.
TEST_P(Members, ClassifyAsOnTheCpu) {
  make_course(3, false, 37, 3);
  plan_.settings = {with_everything, without_tables};
  expect_as_on_the_cpu();
}

TEST_P(Members, TakeEitherLossWithAnyNumberOfOutputs) {
  for (const auto& [outputs, is_regression] : {std::pair{45, false}, {2, true}, {33, true}}) {
    SCOPED_TRACE(outputs);
    make_course(outputs, is_regression, outputs == 2 ? 130 : 32, 3);
    plan_.settings = {with_whole_tiles, with_everything};
    expect_as_on_the_cpu();
  }
}

TEST_P(Members, ShareDeepProductsAmongBlocks) {
  make_course(5, false, 20, 2);
  plan_.settings = {with_everything};
  plan_.settings[0].shape = {1500, 1, {4, 4, 4}};
  expect_as_on_the_cpu();
}

TEST_P(Members, MayOutnumberTheMultiprocessors) {
  make_course(2, false, 8, 3);
  plan_.settings.assign((context().device().processors / 2) + 2, without_tables);
  expect_as_on_the_cpu();
}

TEST_P(Members, EndWithTheSameBitsInAnyCompanyAndAnyStretches) {
  make_course(4, false, 70, 5);
  plan_.settings = {with_whole_tiles, with_everything};
  const auto together = make_cuda_trainers(context(), course_, plan_, {0, 4});
  together->train({0, 1, 2, 3}, {0, 0, steps(), 0});

  const auto early = make_cuda_trainers(context(), course_, plan_, {3, 1});
  const auto late = make_cuda_trainers(context(), course_, plan_, {2, 2});
  early->train({0}, {0, 0, 1, 0});
  late->write(1, state_of(*early, 0, 3));
  late->train({1}, {0, 1, steps() - 1, 0});
  EXPECT_TRUE(state_of(*late, 1, 3) == state_of(*together, 3, 3));
  EXPECT_EQ(late->validate({1}), together->validate({3}));
}

}  // namespace
}  // namespace libgpu::mlp
