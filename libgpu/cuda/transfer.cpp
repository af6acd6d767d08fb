#include "libgpu/cuda/transfer.hpp"

#include <algorithm>
#include <limits>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/cuda/driver.hpp"

namespace libgpu::cuda {
namespace {

constexpr Index chunk_bytes = Index{8} << 20;

bool planes_follow_on(const HostBlock& block) {
  return block.planes == 1 || block.plane_stride == block.rows * block.row_stride;
}

void copy_direct(const HostBlock& block, void* gpu, cudaMemcpyKind direction, cudaStream_t stream) {
  const bool up = direction == cudaMemcpyHostToDevice;
  const std::size_t width = block.width;
  const std::size_t pitch = block.row_stride;
  const std::size_t rows = block.rows * block.planes;
  void* to = up ? gpu : block.data;
  const void* from = up ? block.data : gpu;
  check(pitch == width
            ? cudaMemcpyAsync(to, from, width * rows, direction, stream)
            : cudaMemcpy2DAsync(to, up ? width : pitch, from, up ? pitch : width, width, rows, direction, stream),
        "copying a matrix");
}

/// Calls visit(host pointer, offset from `first`, length) on the runs that make up `count` bytes of the gapless order.
template <class Visit>
void for_each_run(const HostBlock& block, Index first, Index count, int threads, const Visit& visit) {
  parallel_ranges(threads, count, Index{1} << 17, [&](Index begin, Index end) {
    while (begin < end) {
      const Index row = (first + begin) / block.width;
      const Index column = (first + begin) % block.width;
      const Index length = std::min(end - begin, block.width - column);
      visit(block.data + (row / block.rows * block.plane_stride) + (row % block.rows * block.row_stride) + column,
            begin, length);
      begin += length;
    }
  });
}

}  // namespace

Residence residence_of(Context& context, const void* pointer, const char* name) {
  // A driver query is slow enough to show in a small product, so the pool is asked first. cudaPointerGetAttributes is
  // slower still, so the driver is called directly.
  if (context.pool().holds(pointer)) return Residence::gpu;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0;
  int ordinal = 0;
  std::array<void*, 2> answers{&type, &ordinal};
  if (driver().get_attributes(2, attributes.data(), answers.data(), reinterpret_cast<CUdeviceptr>(pointer)) !=
      CUDA_SUCCESS) {
    fail(Status::device_fault, "CUDA failed while finding where {} lies", name);
  }
  if (type != CU_MEMORYTYPE_DEVICE) return type == CU_MEMORYTYPE_HOST ? Residence::pinned : Residence::pageable;
  require(ordinal == context.ordinal(), "{} is on cuda:{}, but the context is on {}", name, ordinal,
          context.device().id);
  return Residence::gpu;
}

bool HostBlock::is_direct() const {
  constexpr Index largest_pitch = std::numeric_limits<int>::max();
  return pinned && planes_follow_on(*this) && (row_stride == width || row_stride <= largest_pitch);
}

Transfer::~Transfer() {
  const DeviceScope scope(context_.ordinal(), std::nothrow);
  for (const Chunk& chunk : ring_) {
    if (chunk.copied) cudaEventSynchronize(chunk.copied.get());
  }
}

void Transfer::upload(void* to, const HostBlock& from, cudaStream_t stream) {
  if (from.is_direct()) return copy_direct(from, to, cudaMemcpyHostToDevice, stream);
  for (Index first = 0; first < from.size(); first += chunk_bytes) {
    const Index count = std::min(chunk_bytes, from.size() - first);
    const Chunk& chunk = take_chunk();
    for_each_run(from, first, count, context_.threads(),
                 [&](const char* run, Index at, Index length) { std::copy_n(run, length, chunk.memory.data() + at); });
    check(cudaMemcpyAsync(static_cast<char*>(to) + first, chunk.memory.data(), count, cudaMemcpyHostToDevice, stream),
          "copying a matrix");
    record(chunk.copied, stream);
  }
}

void Transfer::download(const HostBlock& to, const void* from, cudaStream_t stream) {
  if (to.is_direct()) return copy_direct(to, const_cast<void*>(from), cudaMemcpyDeviceToHost, stream);
  // Each chunk is emptied while the next one fills.
  const Chunk* filled = nullptr;
  for (Index first = 0; first < to.size() + chunk_bytes; first += chunk_bytes) {
    const Chunk* filling = first < to.size() ? &take_chunk() : nullptr;
    if (filling != nullptr) {
      const std::size_t bytes = std::min(chunk_bytes, to.size() - first);
      check(cudaMemcpyAsync(filling->memory.data(), static_cast<const char*>(from) + first, bytes,
                            cudaMemcpyDeviceToHost, stream),
            "copying a matrix");
      record(filling->copied, stream);
    }
    if (filled != nullptr) {
      check(cudaEventSynchronize(filled->copied.get()), "copying a matrix");
      const Index start = first - chunk_bytes;
      for_each_run(to, start, std::min(chunk_bytes, to.size() - start), context_.threads(),
                   [&](char* run, Index at, Index length) { std::copy_n(filled->memory.data() + at, length, run); });
    }
    filled = filling;
  }
}

Transfer::Chunk& Transfer::take_chunk() {
  Chunk& chunk = ring_[next_++ % ring_.size()];
  if (chunk.copied) {
    check(cudaEventSynchronize(chunk.copied.get()), "copying a matrix");
  } else {
    chunk = {.memory = Buffer<char>(context_.staging_pool(), chunk_bytes, "staging a copy"), .copied = make_event()};
  }
  return chunk;
}

}  // namespace libgpu::cuda
