// The calls of CUDA's driver that its runtime lacks, or is too slow in.
#pragma once

#include <cuda.h>

namespace libgpu::cuda {

/// A GPU's context exists only if the runtime has accepted the driver, which then has all of these.
struct Driver {
  decltype(&cuCtxGetCurrent) get_current = nullptr;
  decltype(&cuCtxSetCurrent) set_current = nullptr;
  decltype(&cuCtxGetId) get_id = nullptr;
  decltype(&cuPointerGetAttributes) get_attributes = nullptr;
};

const Driver& driver();

}  // namespace libgpu::cuda
