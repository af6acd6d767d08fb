// Stands in for cuda/ in a build without CUDA, where no context has that backend.
#include "libgpu/core/error.hpp"
#include "libgpu/gemm/gemm.hpp"

namespace libgpu::gemm {
namespace {

[[noreturn]] void refuse() { throw Error(Status::no_device, "this libgpu was built without a CUDA toolkit"); }

}  // namespace

template <class T>
void multiply_on_cuda(Context& /*context*/, const ProductOf<T>& /*product*/, const BatchAxes& /*axes*/,
                      const Options& /*options*/) {
  refuse();
}

template <class T>
bool beats_cublas_on_cuda(Context& /*context*/, const ProductOf<T>& /*product*/) {
  refuse();
}

bool is_on_host(Context& /*context*/, const void* /*pointer*/, const char* /*name*/) { refuse(); }

void Weights::split_on_cuda(Context& /*context*/, const Operand& /*matrix*/, Index /*lines*/, Index /*k*/,
                            Buffer<std::uint8_t>& /*parts*/) {
  refuse();
}

#define GPU_INSTANTIATE(T)                                                                         \
  template void multiply_on_cuda(Context&, const ProductOf<T>&, const BatchAxes&, const Options&); \
  template bool beats_cublas_on_cuda(Context&, const ProductOf<T>&);
GPU_FOR_GEMM_TYPES(GPU_INSTANTIATE)
#undef GPU_INSTANTIATE

}  // namespace libgpu::gemm
