#include "libgpu/core/shared_library.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace libgpu {

SharedLibrary::SharedLibrary(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    handle_ = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) {
      problem_.clear();
      return;
    }
    if (problem_.empty()) problem_ = dlerror();
  }
}

bool SharedLibrary::is_loaded(const char* name) {
  void* handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

bool SharedLibrary::has(const char* symbol) const { return handle_ != nullptr && dlsym(handle_, symbol) != nullptr; }

void* SharedLibrary::find(const char* name) {
  if (handle_ == nullptr) return nullptr;
  void* symbol = dlsym(handle_, (prefix_ + name).c_str());
  if (symbol == nullptr) problem_ = std::string("it is too old to have ") + name;
  return symbol;
}

std::string beside_library(const std::string& name) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&beside_library), &own);
  return std::filesystem::absolute(own.dli_fname).replace_filename(name);
}

}  // namespace libgpu
