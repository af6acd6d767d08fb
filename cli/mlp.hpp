// What the mlp commands share.
#pragma once

#include "session.hpp"

namespace gpucli {

struct DataFlags {
  std::string labels;
  std::string label_column;
  std::string category_columns;
  std::string ignore_columns;
  Choice header{{"auto", "yes", "no", "skip"}};
  Choice decimal{{"auto", "point", "comma"}};
  Choice date_order{{"auto", "dmy", "mdy", "ymd"}};

  void add_options(std::vector<Option>& options);
  [[nodiscard]] Handle<gpu_mlp_data> read(Session& session, const std::string& path, bool test_part) const;
};

inline std::vector<std::string> class_names_of(const gpu_mlp_model_info& info) {
  return {info.class_names, info.class_names + info.classes};
}

}  // namespace gpucli
