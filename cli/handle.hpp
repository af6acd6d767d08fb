// Owners for the library's handles, and its errors as exceptions.
#pragma once

#include "gpu/error.hpp"

namespace gpucli {

using gpu::check;
using gpu::detail::create;
using gpu::detail::filled;
using gpu::detail::Handle;

}  // namespace gpucli
