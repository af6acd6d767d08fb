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

}  // namespace gpucli
