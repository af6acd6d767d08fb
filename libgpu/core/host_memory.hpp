// How much host memory there is. Linux grants more than it has and kills the process later, so large needs are
// checked first.
#pragma once

#include <string>
#include <string_view>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu {

Index total_host_memory();

/// What this process can still take, within the machine's memory, its control group and its `ulimit`s.
Index available_host_memory();

/// Throws out_of_memory, naming `purpose`, unless `bytes` fit. A double, so that callers need not guard a product.
void require_host_memory(double bytes, std::string_view purpose);

/// Whether the system would grant so much address space now. Only a `ulimit` or strict overcommit makes it refuse.
bool can_map_host_memory(Index bytes);

/// Such as "1.5 GiB".
std::string format_bytes(double bytes);

}  // namespace libgpu
