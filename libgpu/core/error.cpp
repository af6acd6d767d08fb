#include "libgpu/core/error.hpp"

#include <new>

namespace libgpu {

Failure present_failure() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return {error.status(), error.what()};
  } catch (const std::bad_alloc&) {
    return {Status::out_of_memory, "not enough host memory"};
  } catch (const std::length_error&) {
    return {Status::out_of_memory, "not enough host memory: a size is beyond any machine"};
  } catch (const std::exception& error) {
    return {Status::internal, error.what()};
  } catch (...) {
    return {Status::internal, "an exception that is not the library's own, perhaps from a callback"};
  }
}

}  // namespace libgpu
