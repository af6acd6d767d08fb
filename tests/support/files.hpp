// Scratch files for tests.
#pragma once

#include <filesystem>
#include <string>

namespace testing {

/// A fresh folder that is removed with its content.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(const std::string& name = "") const { return folder_ / name; }
  /// Returns the file's path.
  std::string write(const std::string& name, const std::string& content) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] long entries() const;

 private:
  std::filesystem::path folder_;
};

}  // namespace testing
