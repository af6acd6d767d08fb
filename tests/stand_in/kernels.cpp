// The runtime's kernels. A launch checks that the GPU could run the kernel, from what the library's fat binaries hold.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "tests/stand_in/machine.hpp"

using namespace stand_in;

namespace {

struct Image {
  bool is_ptx;
  int capability;
};

struct Kernel {
  std::string name;
  const std::vector<Image>* images = nullptr;
  std::map<int, std::size_t> most_shared_bytes{};  ///< By GPU, where it has been raised.
};

struct Kernels {
  std::mutex mutex;
  std::map<const void*, Kernel> by_address;
};

Kernels& kernels() {
  static auto* const all = new Kernels;
  return *all;
}

thread_local cudaLaunchConfig_t pushed;

template <class T>
T read_at(const char* place) {
  T value{};
  std::memcpy(static_cast<void*>(&value), place, sizeof value);
  return value;
}

/// A fat binary has a header, and then a header and a payload for each image.
std::vector<Image> images_in(const char* binary) {
  std::vector<Image> images;
  const char* image = binary + read_at<std::uint16_t>(binary + 6);
  for (const char* end = image + read_at<std::uint64_t>(binary + 8); image < end;
       image += read_at<std::uint32_t>(image + 4) + read_at<std::uint64_t>(image + 8))
    images.push_back({.is_ptx = read_at<std::uint16_t>(image) == 1, .capability = read_at<int>(image + 28)});
  return images;
}

cudaError_t fault(const Kernel& kernel, const std::string& what, cudaError_t error) {
  note("fault: " + what + " in " + kernel.name);
  return failed(error);
}

/// Machine code runs on later GPUs of its own generation, and PTX on any later GPU whose driver can compile it.
cudaError_t load(const Kernel& kernel, int gpu) {
  const int own = machine().gpus.at(gpu).capability;
  const auto has = [&](bool ptx) {
    return std::ranges::any_of(*kernel.images, [&](const Image& image) {
      return image.is_ptx == ptx && image.capability <= own && (ptx || image.capability / 10 == own / 10);
    });
  };
  if (has(false)) return cudaSuccess;
  if (!has(true)) return fault(kernel, "no code for the GPU", cudaErrorNoKernelImageForDevice);
  return std::getenv("STAND_IN_OLD_COMPILER") != nullptr ? failed(cudaErrorUnsupportedPtxVersion) : cudaSuccess;
}

template <class Act>
cudaError_t with_kernel(const void* address, const Act& act) {
  const int gpu = bind_lazily();
  const std::scoped_lock lock(kernels().mutex);
  Kernel& kernel = kernels().by_address.at(address);
  const cudaError_t error = load(kernel, gpu);
  return error == cudaSuccess ? act(kernel, gpu) : error;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): nvcc's code calls these names.

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* address) {
  *attributes = {};
  return with_kernel(address, [](Kernel&, int) { return cudaSuccess; });
}

cudaError_t cudaFuncSetAttribute(const void* address, cudaFuncAttribute attribute, int value) {
  return with_kernel(address, [&](Kernel& kernel, int gpu) {
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
    if (value > machine().gpus.at(gpu).shared_bytes())
      return fault(kernel, "more shared memory than the GPU has", cudaErrorInvalidValue);
    kernel.most_shared_bytes[gpu] = value;
    return cudaSuccess;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void*, int, size_t, unsigned) {
  return *blocks = 1, cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* launch, const void* address, void**) {
  return with_kernel(address, [&](Kernel& kernel, int gpu) {
    constexpr std::size_t usual_shared_bytes = 48 << 10;
    constexpr int hopper = 90;
    if (launch->dynamicSmemBytes > std::max(usual_shared_bytes, kernel.most_shared_bytes[gpu]))
      return fault(kernel, "more shared memory than was asked for on this GPU", cudaErrorInvalidValue);
    for (unsigned i = 0; i < launch->numAttrs; ++i) {
      const cudaLaunchAttribute& given = launch->attrs[i];
      const bool needs_hopper = (given.id == cudaLaunchAttributeClusterDimension) ||
                                (given.id == cudaLaunchAttributeProgrammaticStreamSerialization &&
                                 given.val.programmaticStreamSerializationAllowed != 0);
      if (needs_hopper && machine().gpus.at(gpu).capability < hopper)
        return fault(kernel, "a cluster or an early start before sm_90", cudaErrorInvalidValue);
    }
    if (static bool noted = false; !std::exchange(noted, true)) note("launch");
    return use(launch->stream, kernel.name.c_str());
  });
}

extern "C" {

void* __cudaRegisterFatBinary(const char* wrapper) {
  return new std::vector(images_in(read_at<const char*>(wrapper + 8)));
}
void __cudaRegisterFatBinaryEnd(void*) {}
void __cudaUnregisterFatBinary(void*) {}
void __cudaRegisterFunction(const std::vector<Image>* images, const void* address, const char* name) {
  kernels().by_address[address] = {.name = name, .images = images};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  pushed = {grid, block, shared_bytes, stream, nullptr, 0};
  return 0;
}
cudaError_t __cudaPopCallConfiguration() { return cudaSuccess; }
cudaError_t __cudaGetKernel(const void** kernel, const void* address) { return *kernel = address, cudaSuccess; }
cudaError_t __cudaLaunchKernel(const void* kernel) { return cudaLaunchKernelExC(&pushed, kernel, nullptr); }
}

// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-named-parameter)
