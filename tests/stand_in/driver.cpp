// The driver's calls that the library makes itself.
#include <cuda.h>

#include "tests/stand_in/machine.hpp"

using namespace stand_in;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)

CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = thread().context == none ? nullptr : reinterpret_cast<CUcontext>(&machine().gpus.at(thread().context));
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  const auto* gpu = reinterpret_cast<const Gpu*>(context);
  thread().context = gpu == nullptr ? none : static_cast<int>(gpu - machine().gpus.data());
  return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext, unsigned long long* id) { return *id = thread().context, CUDA_SUCCESS; }

CUresult cuPointerGetAttributes(unsigned, CUpointer_attribute*, void** answers, CUdeviceptr address) {
  const auto* pointer = reinterpret_cast<const char*>(address);  // NOLINT(performance-no-int-to-ptr)
  const std::scoped_lock lock(machine().mutex);
  const auto below = machine().blocks.lower_bound(pointer);
  if (below == machine().blocks.end() || pointer >= below->first + below->second.bytes) return CUDA_SUCCESS;
  *static_cast<unsigned*>(answers[0]) = below->second.gpu == none ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  *static_cast<int*>(answers[1]) = below->second.gpu;
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
