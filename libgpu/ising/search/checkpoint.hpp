// A search's state as JSON; docs/formats.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libgpu/ising/search/best_solutions.hpp"
#include "libgpu/ising/variable_order.hpp"
#include "libgpu/search/portfolio.hpp"

namespace libgpu::ising {

struct Checkpoint {
  std::vector<Solution> solutions;
  Index rounds = 0;
  std::vector<search::ArmState> methods;
};

/// Borrows the problem.
class CheckpointFile {
 public:
  /// Refuses a path that cannot be written. Solutions are passed in `order`, and stored in the problem's own.
  CheckpointFile(std::string path, const Problem& problem, VariableOrder order = {});

  /// Empty if there is no file yet. One of another problem is refused. Its objectives are not read.
  [[nodiscard]] std::optional<Checkpoint> read() const;
  void write(const Checkpoint& checkpoint) const;

 private:
  std::string path_;
  const Problem& problem_;
  VariableOrder order_;
  std::string fingerprint_;
};

}  // namespace libgpu::ising
