// The plan of an ensemble: which networks it trains, on which rows and for how long.
#pragma once

#include <optional>

#include "libgpu/mlp/ensemble/member.hpp"

namespace libgpu::mlp {

/// The hyperparameters that the members of all folds share.
struct Setting {
  Shape shape;
  float rate;  ///< AdamW's highest learning rate.
  float decay;
  float sparsity;  ///< The strength of a group lasso on the inputs, as a share of the rate.
  float dropout;
  float input_dropout;
  float patience;                              ///< It stops after this share of the planned epochs without a gain.
  std::array<float, table_count> table_rates;  ///< Multiples of `rate`.

  bool operator==(const Setting&) const = default;
};

/// The most that a model's file may state.
constexpr Index most_member_width = 1 << 16;
constexpr Index most_member_depth = 64;
constexpr Index most_member_epochs = 1 << 20;

/// Member `setting * folds + fold` trains on every row outside its fold.
struct Blueprint {
  std::vector<Setting> settings;
  Index folds = 1;
  Index fold_rows = 0;  ///< Each fold holds back this many. It is 0 if the data are too few for that.
  Index batch = 0;
  Index epochs = 0;
  std::uint64_t seed = 0;

  bool operator==(const Blueprint&) const = default;
  [[nodiscard]] Index members() const { return std::ssize(settings) * folds; }
  [[nodiscard]] Index steps_in_an_epoch(Index rows) const { return ceil_div(rows - fold_rows, batch); }
  auto tied() { return std::tie(settings, folds, fold_rows, batch, epochs, seed); }
};

/// The floating-point operations that training takes for one sample.
double work_of(const Layout& layout);

/// What a plan may spend.
struct Means {
  bool on_gpu = false;
  int processors = 1;  ///< The cores or multiprocessors of all ranks.
  std::optional<double> seconds;
};

/// Without `seconds`, the plan depends only on the data and on whether they train on a GPU.
Blueprint plan_ensemble(const Encoding& encoding, Index rows, const Means& means, std::uint64_t seed);

/// An ensemble of one setting, which the user has described.
struct Uniform {
  Index members;
  Index width;
  Index depth;
  Index batch;
  Index epochs;
  float rate;
  float decay;
};

Blueprint plan_ensemble(const Uniform& uniform, Index rows, std::uint64_t seed);

}  // namespace libgpu::mlp
