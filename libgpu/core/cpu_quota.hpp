// A container's share of the processors.
#pragma once

#include <optional>
#include <string>

namespace libgpu {

/// The cores' worth of time that the control group mounted at `folder` may use, rounded up. Empty if it has no quota.
std::optional<int> cpu_quota(const std::string& folder = "/sys/fs/cgroup");

/// OpenMP's number of threads, within the quota unless OMP_NUM_THREADS is set. More would use up each period's time
/// early, and then all be stopped.
int default_threads();

}  // namespace libgpu
