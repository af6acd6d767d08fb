// What the mlp commands share.
#pragma once

#include "gpu/mlp.hpp"
#include "options.g.hpp"
#include "session.hpp"

namespace gpucli {

/// The flags that say how to read samples.
struct DataFlags {
  gpu::mlp::DataOptions reading;
  std::string header = "auto";

  std::vector<Option> options();
  [[nodiscard]] gpu::mlp::Data read(Session& session, const std::string& path, bool test_part) const;
};

// mlp_score.cpp

/// Prints a score and adds it to the JSON, where `prefix` starts the keys of its figures. `rows` says which they were.
void report_score(Session& session, const gpu::mlp::Model& model, const gpu::mlp::Score& score,
                  const std::string& prefix, std::string_view rows);
void report_importances(Session& session, const gpu_mlp_model_info& info);

}  // namespace gpucli
