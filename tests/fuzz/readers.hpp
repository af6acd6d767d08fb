// Gives any bytes to one of the library's readers, and uses whatever it accepts.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace testing {

/// By name. Each takes a path, and a number that picks its options. It throws gpu::Error to refuse the file, and
/// std::logic_error where the library contradicts itself.
const std::map<std::string, std::function<void(const std::string& path, unsigned choice)>>& readers();

/// Whether it was accepted. Throws std::logic_error unless that or a clear refusal is the outcome.
bool feed(const std::string& reader, std::string_view bytes, unsigned choice);

/// From now on the library refuses to take more than this much memory.
void cap_memory(long bytes);

}  // namespace testing
