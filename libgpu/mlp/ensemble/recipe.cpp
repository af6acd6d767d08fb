// The settings follow RealMLP (Holzmüller and others, 2024) and TabM (Gorishniy and others, 2025) in kind, but are
// smaller, since a blend of different small networks gains more than one large network does for the same work.
#include "libgpu/mlp/ensemble/recipe.hpp"

#include "libgpu/core/fail.hpp"

namespace libgpu::mlp {
namespace {

// With its bias, a layer of 2^k - 1 units fills whole vectors. A plan takes those settings of a list that it can
// afford, in their order. Every table gets the first three, which cover the extremes: an intricate function, a weak
// signal in much noise, and a few useful columns among many. The lasso's gains come late, so its settings are not
// stopped early.
constexpr std::array<Setting, 9> table_settings{{
    // width, depth, embeddings; rate, decay, sparsity, dropout, input dropout, patience, the tables' rates
    {{127, 3, {4, 8, 16}}, 0.008F, 0.1F, 0.02F, 0.05F, 0, 0.25F, {0.6F, 1, 1}},
    {{63, 1, {4, 8, 16}}, 0.0015F, 0.1F, 0, 0.3F, 0.05F, 0.25F, {0.5F, 1, 2}},
    {{63, 2, {0, 4, 16}}, 0.01F, 0.02F, 0.18F, 0.05F, 0, 1, {1, 1, 1}},
    {{63, 2, {4, 8, 16}}, 0.01F, 0.02F, 0.12F, 0.05F, 0, 1, {0.5F, 1, 1}},
    {{127, 2, {4, 4, 16}}, 0.004F, 0.05F, 0, 0.1F, 0.15F, 0.25F, {2, 2, 1}},
    {{255, 2, {8, 8, 16}}, 0.006F, 0.15F, 0, 0.1F, 0, 0.25F, {0.4F, 1, 1}},
    {{127, 2, {0, 8, 16}}, 0.002F, 0.3F, 0, 0.2F, 0.05F, 0.25F, {1, 0.5F, 2}},
    {{127, 2, {4, 8, 32}}, 0.0005F, 0.1F, 0, 0.3F, 0, 0.25F, {0.5F, 1, 3}},
    {{127, 4, {4, 16, 16}}, 0.005F, 0.1F, 0.02F, 0.05F, 0, 0.25F, {3, 3, 1}},
}};
constexpr std::array<Setting, 2> image_settings{{
    {{255, 2, {0, 8, 16}}, 0.003F, 0.05F, 0, 0.1F, 0.2F, 0.25F, {1, 1, 1}},
    {{511, 2, {0, 8, 16}}, 0.002F, 0.1F, 0, 0.15F, 0.25F, 0.25F, {1, 1, 1}},
}};
constexpr std::size_t most_settings = 16;

/// With fewer rows, a fold would be too small to judge by, and its rows too great a loss.
constexpr Index fewest_rows_for_folds = 32;
constexpr Index most_fold_rows = 5000;
/// A fold holds back an eighth of the rows. Above this many, four such folds are enough to judge by.
constexpr Index most_rows_for_eight_folds = 3000;
constexpr Index most_rows_for_full_epochs = 20'000;
constexpr double least_share_of_epochs = 0.5;
/// The operations that a slow core or multiprocessor does in a second. The schedule also follows the clock, in case it
/// is slower still.
constexpr double core_speed = 5e10;
constexpr double multiprocessor_speed = 8e10;
/// A GPU does this many times the usual work, and still ends sooner than a few cores.
constexpr double gpu_work_factor = 32;

Index fold_rows_for(Index rows, Index folds) {
  return rows < fewest_rows_for_folds ? 0 : std::min(rows / std::max<Index>(folds, 8), most_fold_rows);
}

/// Larger data get larger batches and fewer epochs, but more steps and more work in all.
Index batch_for(Index rows) {
  constexpr std::array<std::pair<Index, Index>, 4> bounds{{{1000, 32}, {4000, 64}, {100'000, 128}, {500'000, 256}}};
  const auto* const found = std::ranges::upper_bound(bounds, rows, {}, &std::pair<Index, Index>::first);
  return found == bounds.end() ? 2 * bounds.back().second : found->second;
}
Index epochs_for(Index rows) { return std::max<Index>(std::llround(400 / std::pow(rows, 0.25)), 2); }
double usual_work_for(Index rows) { return 1.6e10 * std::pow(rows, 0.4); }

}  // namespace

double work_of(const Layout& layout) { return 6 * static_cast<double>(layout.topology.size()); }

Blueprint plan_ensemble(const Encoding& encoding, Index rows, const Means& means, std::uint64_t seed) {
  Blueprint plan;
  plan.seed = seed;
  if (rows >= fewest_rows_for_folds) plan.folds = rows <= most_rows_for_eight_folds ? 8 : 4;
  plan.fold_rows = fold_rows_for(rows, plan.folds);
  plan.batch = std::min(batch_for(rows), rows - plan.fold_rows);
  plan.epochs = epochs_for(rows);

  const Schema schema(encoding);
  const auto list = encoding.has_pixels ? std::span<const Setting>(image_settings) : table_settings;
  const std::size_t fewest = encoding.has_pixels ? 1 : 3;
  const auto samples = static_cast<double>(plan.folds * plan.epochs * plan.steps_in_an_epoch(rows) * plan.batch);
  const double usual = usual_work_for(rows) * (means.on_gpu ? gpu_work_factor : 1);
  const double speed = means.processors * (means.on_gpu ? multiprocessor_speed : core_speed);
  double left = means.seconds ? *means.seconds * speed : usual;
  for (std::size_t i = 0; i < (means.seconds ? most_settings : list.size()); ++i) {
    const Setting& setting = list[i % list.size()];
    const double work = samples * work_of(Layout(schema, setting.shape));
    // Without folds, nothing could tell that a cautious setting has learnt too little.
    const bool is_bold = setting.rate >= list[0].rate / 2 && setting.input_dropout <= list[0].input_dropout &&
                         setting.sparsity <= list[0].sparsity;
    if ((i >= fewest && work > left) || (plan.fold_rows == 0 && !is_bold)) continue;
    plan.settings.push_back(setting);
    left -= work;
  }
  // A long table whose first settings exceed the budget gets fewer epochs. It loses less by that than a short one.
  if (left < 0 && !means.seconds && !encoding.has_pixels && rows > most_rows_for_full_epochs) {
    const double share = std::max(usual / (usual - left), least_share_of_epochs);
    plan.epochs = std::llround(std::ceil(share * static_cast<double>(plan.epochs)));
  }
  return plan;
}

Blueprint plan_ensemble(const Uniform& uniform, Index rows, std::uint64_t seed) {
  require(uniform.width <= most_member_width && uniform.depth <= most_member_depth && uniform.epochs >= 1 &&
              uniform.epochs <= most_member_epochs,
          "a member has at most {} hidden layers of {} units, and from 1 to {} epochs", most_member_depth,
          most_member_width, most_member_epochs);
  const Setting setting{{uniform.width, uniform.depth, {0, 8, 16}}, uniform.rate, uniform.decay, 0, 0, 0, 1, {1, 1, 1}};
  const Index fold_rows = fold_rows_for(rows, uniform.members);
  return {{setting}, uniform.members, fold_rows, std::min(uniform.batch, rows - fold_rows), uniform.epochs, seed};
}

}  // namespace libgpu::mlp
