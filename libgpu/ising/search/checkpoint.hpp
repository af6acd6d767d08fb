// A search's standing as JSON; docs/formats.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libgpu/ising/search/elite.hpp"

namespace libgpu::ising {

struct Checkpoint {
  struct Method {
    std::string name;
    Index steps = 0;
    double share = 1;
  };

  std::vector<Solution> solutions;
  Index rounds = 0;
  std::vector<Method> methods;
};

/// Borrows the problem.
class CheckpointFile {
 public:
  /// Refuses a path that cannot be written.
  CheckpointFile(std::string path, const Problem& problem);

  /// Empty if there is no file yet. One of another problem is refused. Its objectives are not read.
  [[nodiscard]] std::optional<Checkpoint> read() const;
  void write(const Checkpoint& checkpoint) const;

 private:
  std::string path_;
  const Problem& problem_;
  std::string fingerprint_;
};

}  // namespace libgpu::ising
