// Sends a product to the kernels or to the pipeline, by where its matrices are.
#include <vector>

#include "libgpu/core/fail.hpp"
#include "libgpu/gemm/cuda/kernels.hpp"
#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/gemm/cuda/streaming.hpp"
#include "libgpu/gemm/cuda/workspace.hpp"

namespace libgpu::gemm {
namespace {

using cuda::Residence;

constexpr Residences all_on_gpu{Residence::gpu, Residence::gpu, Residence::gpu};

/// Of one batch. A factor that is not read counts as on the GPU.
template <class T>
Residences residences_of(cuda::Context& gpu, const ProductOf<T>& product, Index batch) {
  const auto factor = [&](const OperandOf<T>& operand) {
    return product.k == 0 ? Residence::gpu : cuda::residence_of(gpu, operand.matrix(batch), "a or b");
  };
  return {factor(product.a), factor(product.b), cuda::residence_of(gpu, product.c_at(batch, 0, 0), "c")};
}

/// A copy from pageable memory has been read by the time that it returns, so the host's values may then go.
template <class T>
void upload(cuda::Context& gpu, const Workspace& to, const std::vector<T>& values, const char* name) {
  require(!gpu.is_captured(), "{} must be on the GPU while its stream is captured in a graph", name);
  cuda::check(cudaMemcpyAsync(to.data(), static_cast<const void*>(values.data()), values.size() * sizeof(T),
                              cudaMemcpyHostToDevice, gpu.stream()),
              "copying memory");
}

template <class T>
Index bias_length(const ProductOf<T>& product) {
  return product.epilogue.bias == nullptr ? 0 : (product.epilogue.by_row ? product.m : product.n);
}

template <class T>
void multiply_strided(cuda::Context& gpu, ProductOf<T> product, const Options& options) {
  const Residences residences = residences_of(gpu, product, 0);
  if (residences == all_on_gpu) return queue_product(gpu, product, options);
  if (product.k > 0) return stream_product(gpu, product, residences, options);
  std::vector<float> bias(bias_length(product));
  gpu.copy(bias.data(), product.epilogue.bias, std::ssize(bias) * Index{sizeof(float)});
  gpu.synchronize();
  if (!bias.empty()) product.epilogue.bias = bias.data();
  scale_on_host(product, gpu.threads());
}

/// The product's tables are in host memory.
template <class T>
void multiply_listed(cuda::Context& gpu, const ProductOf<T>& product, const Options& options) {
  std::vector<const T*> pointers(3 * product.batches);
  bool on_gpu = true;
  for (Index batch = 0; batch < product.batches; ++batch) {
    on_gpu = residences_of(gpu, product, batch) == all_on_gpu && on_gpu;
    pointers[batch] = product.k == 0 ? nullptr : product.a.matrix(batch);
    pointers[product.batches + batch] = product.k == 0 ? nullptr : product.b.matrix(batch);
    pointers[(2 * product.batches) + batch] = product.c_at(batch, 0, 0);
  }
  if (on_gpu) {
    const Workspace tables(gpu, std::ssize(pointers) * Index{sizeof(T*)}, "the batches' addresses");
    upload(gpu, tables, pointers, "the arrays of pointers");
    return queue_product(gpu, with_tables(product, tables.data<const T*>()), options);
  }
  ProductOf<T> one = product;
  one.batches = 1;
  one.a.table = one.b.table = one.c_table = nullptr;
  for (Index batch = 0; batch < product.batches; ++batch) {
    one.a.data = pointers[batch];
    one.b.data = pointers[product.batches + batch];
    one.c = product.c_at(batch, 0, 0);
    multiply_strided(gpu, one, options);
  }
}

template <class T>
void multiply_along_axes(cuda::Context& gpu, const ProductOf<T>& product, const BatchAxes& axes,
                         const Options& options) {
  if (residences_of(gpu, product, 0) == all_on_gpu) {
    const Workspace tables(gpu, 3 * product.batches * Index{sizeof(T*)}, "the batches' addresses");
    launch_steps(Tables<T>{product, axes, tables.data<const T*>()}, gpu.stream());
    return queue_product(gpu, with_tables(product, tables.data<const T*>()), options);
  }
  // The pipeline takes the innermost axis.
  const BatchAxes::Axis& inner = axes.axes[axes.rank - 1];
  ProductOf<T> part = product;
  part.batches = inner.size;
  part.a.stride = inner.a;
  part.b.stride = inner.b;
  part.stride_c = inner.c;
  for (Index batch = 0; batch < product.batches; batch += inner.size) {
    const BatchAxes::Axis offsets = axes.offsets(batch);
    part.a.data = product.a.data + offsets.a;
    part.b.data = product.b.data + offsets.b;
    part.c = product.c + offsets.c;
    multiply_strided(gpu, part, options);
  }
}

}  // namespace

bool is_on_host(Context& context, const void* pointer, const char* name) {
  return cuda::residence_of(cuda::context_of(context), pointer, name) != Residence::gpu;
}

template <class T>
void multiply_on_cuda(Context& context, const ProductOf<T>& given, const BatchAxes& axes, const Options& options) {
  cuda::Context& gpu = cuda::context_of(context);
  require(options.algorithm != Algorithm::split || gpu.has_tensor_cores(),
          "the algorithm split needs a GPU of sm_80 or later, and {} is {}; use auto", gpu.device().id,
          gpu.device().features);
  const auto scope = gpu.enter();
  ProductOf<T> product = given;
  const float* bias = product.epilogue.bias;
  const Index copied = bias != nullptr && is_on_host(gpu, bias, "bias") ? bias_length(product) : 0;
  const Workspace bias_copy(gpu, copied * Index{sizeof(float)}, "the bias");
  if (copied > 0) {
    upload(gpu, bias_copy, std::vector(bias, bias + copied), "the bias");
    product.epilogue.bias = bias_copy.data<float>();
  }

  if (axes.rank > 1) return multiply_along_axes(gpu, product, axes, options);
  if (product.c_table == nullptr) return multiply_strided(gpu, product, options);
  is_on_host(gpu, static_cast<const void*>(product.c_table), "c") ? multiply_listed(gpu, product, options)
                                                                  : queue_product(gpu, product, options);
}

#define GPU_INSTANTIATE(T) \
  template void multiply_on_cuda(Context&, const ProductOf<T>&, const BatchAxes&, const Options&);
GPU_FOR_GEMM_TYPES(GPU_INSTANTIATE)
#undef GPU_INSTANTIATE

}  // namespace libgpu::gemm
