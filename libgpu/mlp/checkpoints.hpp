// When a training run writes its checkpoint.
#pragma once

#include "libgpu/io/checkpoint.hpp"
#include "libgpu/mlp/train.hpp"

namespace libgpu::mlp {

/// It borrows all that it is given.
class Checkpoints {
 public:
  Checkpoints(const Request& request, const Model& model, Warnings& warnings)
      : path_(request.checkpoint), model_(model), warnings_(warnings) {}

  void write() const {
    if (path_) io::try_checkpoint(warnings_, [&] { write_model(*path_, model_); });
  }

  /// `fetch` brings the model up to date.
  template <class Fetch>
  void write_if_due(const Fetch& fetch) {
    if (!path_ || watch_.seconds() < next_) return;
    const Stopwatch writing;
    fetch();
    write();
    next_ = watch_.seconds() + std::max(least_interval, cost_ratio * writing.seconds());
  }

 private:
  /// Checkpoints are at least this many seconds apart, and at least this many times as long as the last one took.
  static constexpr double least_interval = 1;
  static constexpr double cost_ratio = 20;

  const std::optional<std::string>& path_;
  const Model& model_;
  Warnings& warnings_;
  Stopwatch watch_;
  double next_ = least_interval;
};

}  // namespace libgpu::mlp
