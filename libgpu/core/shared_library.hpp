// A library that is loaded on first use, so that programs which do not need it neither pay for it nor require it.
#pragma once

#include <initializer_list>
#include <string>

namespace libgpu {

/// Stays loaded until the process ends, since such libraries leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// Loads the first of `names` that it can.
  explicit SharedLibrary(std::initializer_list<std::string> names);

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
  std::string problem_;
};

}  // namespace libgpu
