#include "lookup.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

#include "gpu/core.h"

namespace preload {
namespace {

using Dlsym = void* (*)(void*, const char*);

Dlsym real_dlsym() {
#ifdef __aarch64__
  constexpr const char* first_version = "GLIBC_2.17";
#else
  constexpr const char* first_version = "GLIBC_2.2.5";
#endif
  static const auto function = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", first_version));
  return function;
}

/// The handle of the shared library that holds an address, which then stays loaded. Null for any other address.
void* library_at(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

void* own_library() {
  static void* const own = library_at(reinterpret_cast<const void*>(&library_at));
  return own;
}

/// The cuBLAS in which the program last looked up a product by name.
std::atomic<void*> named_cublas = nullptr;

/// This library does not define it, so it is found only in a cuBLAS.
constexpr const char* marker = "cublasGetStream_v2";

void* cublas_of(const void* caller) {
  if (void* module = library_at(caller)) {
    if (const void* linked = real_dlsym()(module, marker)) return library_at(linked);
  }
  const void* global = real_dlsym()(RTLD_DEFAULT, marker);
  return global != nullptr ? library_at(global) : named_cublas.load();
}

/// This library's function in place of cuBLAS's, or null if the lookup is none of its business.
[[gnu::noinline]] void* substitute(void* library, const char* name, const void* caller) {
  if (library == RTLD_DEFAULT || library == RTLD_NEXT || std::strncmp(name, "cublas", std::strlen("cublas")) != 0)
    return nullptr;
  void* own = real_dlsym()(own_library(), name);
  const void* theirs = real_dlsym()(library, name);
  // libgpu itself gets cuBLAS's own functions.
  if (own == nullptr || theirs == nullptr || theirs == own ||
      library_at(caller) == library_at(reinterpret_cast<const void*>(&gpu_version)))
    return nullptr;
  named_cublas = library_at(theirs);
  dlerror();  // A lookup that succeeds leaves no error behind.
  return own;
}

}  // namespace

void* cublas_function(const void* caller, const char* name) {
  // They are never destroyed, since a program may multiply while it exits.
  static auto& mutex = *new std::mutex;
  static auto& known = *new std::map<std::pair<const void*, const char*>, void*>;
  {
    const std::scoped_lock lock(mutex);
    if (const auto found = known.find({caller, name}); found != known.end()) return found->second;
  }
  void* library = cublas_of(caller);
  void* function = library == nullptr ? nullptr : real_dlsym()(library, name);
  const std::scoped_lock lock(mutex);
  if (function != nullptr) known.emplace(std::pair{caller, name}, function);
  return function;
}

void* driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver == nullptr ? nullptr : real_dlsym()(driver, name);
}

}  // namespace preload

/// Programs such as Julia open cuBLAS and ask it for each function, which preloading alone does not affect. The real
/// dlsym resolves RTLD_NEXT by its return address, so it must be reached by a tail call.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" [[gnu::visibility("default")]] void* dlsym(void* library, const char* name) noexcept {
  if (void* own = preload::substitute(library, name, __builtin_return_address(0))) return own;
  return reinterpret_cast<void* (*)(void*, const char*) noexcept>(preload::real_dlsym())(library, name);
}
