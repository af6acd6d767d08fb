// The one exception type.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace libgpu {

/// The values are those of gpu_status.
enum class Status : std::uint8_t {
  bad_argument = 1,
  bad_file = 2,
  io = 3,
  out_of_memory = 4,
  no_device = 5,
  device_fault = 6,
  cancelled = 7,
  internal = 8,
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }

 private:
  Status status_;
};

struct Failure {
  Status status;
  const char* message;  ///< Lives as long as the exception.
};

/// Of the exception that is being handled, whatever its type.
Failure present_failure() noexcept;

}  // namespace libgpu
