// What the gemm commands share.
#pragma once

#include "session.hpp"

namespace gpucli {

struct GemmFlags {
  std::string algorithm = "auto";
  std::string precision = "float32";
  std::int64_t streams = 0;

  void add_options(std::vector<Option>& options, const std::string& algorithm_help);
  /// For the algorithm with this name or number.
  [[nodiscard]] gpu_gemm_options settings(const std::string& name) const;
};

/// Floats on the session's device, or in host memory that it copies at full speed.
struct Memory {
  Memory(Session& session, gpu_memory_kind kind, std::int64_t floats);

  Handle<gpu_buffer> buffer;
  float* data;
};

}  // namespace gpucli
