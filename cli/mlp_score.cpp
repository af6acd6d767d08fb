// How good a model is, as mlp train and mlp eval report it.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "mlp.hpp"

namespace gpucli {
namespace {

void report_classes(Session& session, const gpu::mlp::Score& score, const std::string& prefix, std::string_view rows) {
  session.json().update({{prefix + "accuracy", score.accuracy},
                         {prefix + "balanced_accuracy", score.balanced_accuracy},
                         {prefix + "auc", score.auc}});
  if (score.rows == 0) return;
  session.line("accuracy", fmt::format("{:.2f}% of {} {}", 100 * score.accuracy, score.rows, rows));
  session.detail("baseline", fmt::format("{:.2f}% by always giving the commonest class", 100 * score.baseline));
  session.detail("balanced", fmt::format("{:.2f}%, the mean over the classes", 100 * score.balanced_accuracy));
  if (!std::isnan(score.auc)) session.detail("AUC", fmt::format("{:.4f}", score.auc));
}

void report_numbers(Session& session, const gpu::Strings& names, const gpu::mlp::Score& score,
                    const std::string& prefix, std::string_view rows) {
  Json& json = session.json();
  json.update({{prefix + "r2", score.r2}, {prefix + "rmse", score.rmse}, {"targets", names}});
  if (score.rows == 0) return;
  session.line("R2", fmt::format("{:.4f} on {} {}", score.r2, score.rows, rows));
  session.line("RMSE", fmt::format("{:.5g}", score.rmse));
  session.detail("baseline", fmt::format("an RMSE of {:.5g} by always giving the mean", score.baseline));
  for (std::int64_t i = 0; i < std::min(score.targets, std::ssize(names)) && names.size() > 1; ++i) {
    json[prefix + "r2_by_target"].push_back(score.target_r2[i]);
    json[prefix + "rmse_by_target"].push_back(score.target_rmse[i]);
    session.detail("target", fmt::format("{}: R2 {:.4f}, RMSE {:.5g}", names[i].empty() ? std::to_string(i) : names[i],
                                         score.target_r2[i], score.target_rmse[i]));
  }
}

}  // namespace

void report_score(Session& session, const gpu::mlp::Model& model, const gpu::mlp::Score& score,
                  const std::string& prefix, std::string_view rows) {
  const gpu::Strings targets = model.targets();
  session.json().update({{"task", targets.empty() ? "classification" : "regression"},
                         {"baseline", score.baseline},
                         {"beats_baseline", score.rows == 0 ? Json() : Json(score.beats_baseline != 0)}});
  if (targets.empty()) {
    report_classes(session, score, prefix, rows);
  } else {
    report_numbers(session, targets, score, prefix, rows);
  }
  if (score.rows > 0 && score.beats_baseline == 0)
    session.detail("verdict", "on these rows, the model is no better than the baseline, beyond what chance explains");
}

void report_importances(Session& session, const gpu_mlp_model_info& info) {
  constexpr std::size_t most_printed = 8;
  constexpr double least_printed = 0.005;
  Json& list = session.json()["importances"] = Json::array();
  std::vector<std::string> printed;
  for (std::int64_t i = 0; i < info.important_columns; ++i) {
    const std::string name =
        info.importance_names[i][0] == '\0' ? std::to_string(info.importance_columns[i]) : info.importance_names[i];
    list.push_back({{"column", name}, {"importance", info.importances[i]}});
    if (printed.size() < most_printed && info.importances[i] >= least_printed)
      printed.push_back(fmt::format("{} {:.2f}", name, info.importances[i]));
  }
  if (!printed.empty() && session.json()["beats_baseline"] == true)
    session.detail("columns", fmt::format("by importance, {}", fmt::join(printed, ", ")));
}

}  // namespace gpucli
