// Prediction with a model, and its evaluation.
#pragma once

#include <mutex>
#include <span>

#include "libgpu/core/context.hpp"
#include "libgpu/mlp/cpu/row_network.hpp"
#include "libgpu/mlp/learner.hpp"
#include "libgpu/mlp/model.hpp"

namespace libgpu::mlp {

/// Returns the logits of any examples. It replaces the learner's test examples, so call set_test before its logits().
std::vector<float> logits_of(Learner& learner, const Examples& examples);

struct Predictions {
  Index rows = 0;
  std::vector<std::string> classes;  ///< This and the next three are empty in regression.
  std::vector<Index> predicted;
  std::vector<float> probabilities;  ///< A row for each sample, as in `values` and `kept_cells`.
  std::vector<Index> confusion;      ///< A row for each true class; empty without labels.
  std::vector<std::string> targets;  ///< This and the next are empty in classification.
  std::vector<double> values;
  std::vector<std::string> kept_names;
  std::vector<std::string> kept_cells;
  Score score;
  double seconds = 0;
  Warnings warnings;
};

/// The networks of one model that no longer changes, copied when a lone row first needs them. Threads may share it.
class RowNetworks {
 public:
  struct Copy {
    std::vector<RowNetwork> networks;
    bool takes_only_numbers = false;
  };

  [[nodiscard]] const Copy& of(const Model& model) const;

 private:
  mutable std::mutex mutex_;
  mutable Copy copy_;
};

/// An ensemble predicts on the host anyway.
inline bool is_small(const Model& model, const Dataset& data) {
  return model.is_ensemble() ||
         static_cast<double>(data.rows) * static_cast<double>(model.topology.size()) <= small_multiply_adds;
}
Predictions predict(Context& context, const Model& model, const RowNetworks& networks, const Dataset& data);
/// As gpu_mlp_predict_row.
void predict_row(const Model& model, const RowNetworks& networks, std::span<const double> values,
                 std::span<double> answers);
/// A table of each row's class and probabilities, or its numbers, and then its kept cells.
void write_predictions(const std::string& path, const Predictions& predictions);

}  // namespace libgpu::mlp
