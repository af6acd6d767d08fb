// What the tensor commands share.
#pragma once

#include "session.hpp"

namespace gpucli {

using Tensor = Handle<gpu_tensor>;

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

  [[nodiscard]] Tensor load(Session& session, gpu_tensor_type type) const;
  [[nodiscard]] gpu_tensor_file_array array() const;
  [[nodiscard]] std::vector<double> doubles() const;
  [[nodiscard]] const char* array_name() const { return name ? name->c_str() : nullptr; }
  /// The type that `--type` names. Without one, a table of whole numbers is int64, so that its arithmetic is exact.
  [[nodiscard]] gpu_tensor_type type_for(const std::string& flag) const;

  std::string path;
  Handle<gpu_tensor_file> file;
  std::optional<std::string> name;
};

inline const std::vector<std::string> type_words{"float32", "int64"};

inline gpu_tensor_info info_of(const Tensor& tensor) {
  return filled<gpu_tensor_info>(gpu_tensor_get_info, tensor.get());
}
std::vector<std::int64_t> shape_of(const Tensor& tensor);

/// Its shape and type.
void report_tensor(Session& session, const Tensor& tensor);
/// All its values; false if there are too many for that.
bool show_tensor(Session& session, const Tensor& tensor);

}  // namespace gpucli
