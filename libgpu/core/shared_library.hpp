// A library that is loaded on first use, so that programs which do not need it neither pay for it nor require it.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace libgpu {

/// Stays loaded until the process ends, since such libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// Loads the first of `names` that it can.
  explicit SharedLibrary(const std::vector<std::string>& names);

  /// Whether the process has loaded it already.
  static bool is_loaded(const char* name);

  [[nodiscard]] bool has(const char* symbol) const;
  /// For a library that was built with a prefix on all its symbols.
  void use_prefix(std::string prefix) { prefix_ = std::move(prefix); }

  /// Leaves `function` null if the library or the symbol is missing.
  template <class Function>
  void find(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(find(name));
  }

  /// Why the library or one of its symbols is missing; empty if all were found.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  void* find(const char* name);

  void* handle_ = nullptr;
  std::string prefix_;
  std::string problem_;
};

/// The path of a file in the folder that holds libgpu.so.
std::string beside_library(const std::string& name);
/// The path that a file of another package has, if libgpu.so lies in its own Python package.
inline std::string in_python_packages(const std::string& path) { return beside_library("../../" + path); }

}  // namespace libgpu
