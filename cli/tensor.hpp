// What the tensor commands share.
#pragma once

#include "gpu/tensor.hpp"
#include "session.hpp"

namespace gpucli {

using gpu::Tensor;

/// The --header of the commands that read arrays.
struct HeaderFlag : Choice {
  HeaderFlag() : Choice{{"auto", "yes", "no"}} {}
  Option option() {
    return {"--header", &chosen, "Whether each table's first row names its columns, where 0,1 leaves it open", words};
  }
};

/// A file, and for FILE:NAME one of its arrays.
struct TensorSource {
  TensorSource(Session& session, const std::string& argument, const HeaderFlag& flag);

  [[nodiscard]] Tensor load(Session& session, gpu::Type type) const;
  [[nodiscard]] gpu_tensor_file_array array() const { return file.array(name); }
  [[nodiscard]] std::vector<double> doubles() const { return file.float64_values(name); }
  /// The type that `--type` names. Without one, a table of whole numbers is int64, so that its arithmetic is exact.
  [[nodiscard]] gpu::Type type_for(const std::string& flag) const;

  std::string path;
  gpu::TensorFile file;
  std::optional<std::string> name;
};

inline const std::vector<std::string> type_words{"float32", "int64"};

/// Adds the tensor's shape and type to the report.
void report_tensor(Session& session, const Tensor& tensor);
/// Adds all its values, or returns false if there are too many.
bool show_tensor(Session& session, const Tensor& tensor);

}  // namespace gpucli
