#include "gemm.hpp"

namespace gpucli {

void GemmFlags::add_options(std::vector<Option>& options, const std::string& algorithm_help) {
  options.push_back({"--algo", &algorithm, algorithm_help});
  options.push_back({"--precision", &precision, "float32 (the default), or tf32 to allow 11-bit factors",
                     std::vector<std::string>{"float32", "fp32", "tf32"}});
  options.push_back(
      {"--streams", &streams, "Panels and streams for copying host matrices (default: by size)", Range::positive});
}

gpu_gemm_options GemmFlags::settings(const std::string& name) const {
  auto options = filled<gpu_gemm_options>(gpu_gemm_options_init);
  options.precision = precision == "tf32" ? GPU_PRECISION_TF32 : GPU_PRECISION_FLOAT32;
  options.streams = streams;
  std::string known;
  for (options.algorithm = 0; const char* candidate = gpu_gemm_algorithm_name(options.algorithm); ++options.algorithm) {
    if (name == candidate || name == std::to_string(options.algorithm)) return options;
    known += fmt::format("{}{} {}", known.empty() ? "" : ", ", options.algorithm, candidate);
  }
  throw UsageError(fmt::format("--algo is '{}'; the algorithms are {}", name, known));
}

Memory::Memory(Session& session, gpu_memory_kind kind, std::int64_t floats)
    : buffer(
          create<gpu_buffer>(gpu_buffer_create, session.context().get(), kind, floats * std::int64_t{sizeof(float)})),
      data(static_cast<float*>(gpu_buffer_data(buffer.get()))) {}

}  // namespace gpucli
