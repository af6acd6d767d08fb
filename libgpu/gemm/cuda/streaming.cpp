// The products of the tiles run in order on the context's stream. Their copies take turns on side streams, and events
// tie the two together, so that one tile arrives and another leaves while a third is multiplied. With a single side
// stream each copy waits for the one before, and nothing overlaps.
#include "libgpu/gemm/cuda/streaming.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "libgpu/gemm/cuda/on_gpu.hpp"

namespace libgpu::gemm {
namespace {

using cuda::HostBlock;
using cuda::Residence;

/// From sizes and strides in elements.
template <class T>
HostBlock block_of(const T* data, Index width, Index rows, Index planes, Index row_stride, Index plane_stride,
                   Residence residence) {
  constexpr Index bytes = sizeof(T);
  return {.data = reinterpret_cast<char*>(const_cast<T*>(data)),
          .width = width * bytes,
          .rows = rows,
          .planes = planes,
          .row_stride = row_stride * bytes,
          .plane_stride = planes == 1 ? 0 : plane_stride * bytes,
          .pinned = residence == Residence::pinned};
}

/// Room on the GPU for one tile of a matrix.
template <class T>
struct Slot {
  Buffer<T> memory;
  cuda::Event released = cuda::make_event();  ///< Recorded after the last work that reads the slot.
  HostBlock holds;
};

template <class T>
class Ring {
 public:
  Ring(cuda::Context& context, Index slots, Index values) : slots_(slots) {
    for (Slot<T>& slot : slots_) slot.memory = Buffer<T>(context.pool(), values, "a tile of a host matrix");
  }

  [[nodiscard]] bool empty() const { return slots_.empty(); }
  [[nodiscard]] Index size() const { return std::ssize(slots_); }
  Slot<T>& latest() { return slots_[latest_]; }
  /// The oldest slot, which `stream` may write from here on.
  Slot<T>& take(cudaStream_t stream) {
    latest_ = (latest_ + 1) % slots_.size();
    cuda::wait_for(latest().released, stream);
    return latest();
  }

 private:
  std::vector<Slot<T>> slots_;
  std::size_t latest_ = 0;
};

template <class T>
class Pipeline {
 public:
  Pipeline(cuda::Context& context, const ProductOf<T>& product, const Residences& residences, const Options& options)
      : context_(context),
        whole_(product),
        residences_(residences),
        options_(options),
        tiling_(plan_tiling(context, product, residences, options)),
        a_(context, tiling_.slots[0], tiling_.slot_values[0]),
        b_(context, tiling_.slots[1], tiling_.slot_values[1]),
        c_(context, tiling_.slots[2], tiling_.slot_values[2]),
        transfer_(context) {
    // Earlier work on the context's stream may still be using the slots' memory, or writing pinned matrices.
    context_.synchronize();
  }
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  /// Even after a failure, no copy may outlive the slots or go on using the caller's memory.
  ~Pipeline() {
    for (cudaStream_t stream : side_streams_) cudaStreamSynchronize(stream);
  }

  void run() {
    for (int i = 0; i < tiling_.streams; ++i) side_streams_.push_back(context_.side_stream(i));
    // Rows run fastest, so that a panel of B stays while the panels of A pass it.
    for (Index batch = 0; batch < whole_.batches; batch += tiling_.batches) {
      for (Index column = 0; column < whole_.n; column += tiling_.n) {
        for (Index row = 0; row < whole_.m; row += tiling_.m) compute_tile(batch, row, column);
      }
    }
    collect();
    for (cudaStream_t stream : side_streams_) cuda::check(cudaStreamSynchronize(stream), "copying a matrix");
    context_.synchronize();
  }

 private:
  /// A finished tile of C on its way to the host.
  struct Outgoing {
    HostBlock block;
    Slot<T>* slot;
    cudaStream_t side_stream;
  };

  void compute_tile(Index batch, Index row, Index column) {
    ProductOf<T> tile = whole_;
    tile.batches = std::min(tiling_.batches, whole_.batches - batch);
    tile.m = std::min(tiling_.m, whole_.m - row);
    tile.n = std::min(tiling_.n, whole_.n - column);
    tile.c = whole_.c_at(batch, row, column);
    const HostBlock result = block_of(tile.c, tile.n, tile.m, tile.batches, tile.ldc, tile.stride_c, residences_[2]);

    cudaStream_t side_stream = nullptr;
    for (Index first = 0; first < whole_.k; first += tiling_.k) {
      side_stream = side_streams_[turn_++ % side_streams_.size()];
      // Concurrent uploads would share the bus and all finish late. In sequence, the first product can start early.
      cuda::wait_for(uploaded_, side_stream);
      tile.k = std::min(tiling_.k, whole_.k - first);
      tile.b = bring(b_, whole_.b, residences_[1], whole_.b.at(batch, column, first), tile.n, tile, side_stream);
      tile.a = bring(a_, whole_.a, residences_[0], whole_.a.at(batch, row, first), tile.m, tile, side_stream);
      if (first == 0 && !c_.empty()) {
        if (c_.size() == 1) collect();
        tile.c = c_.take(side_stream).memory.data();
        tile.ldc = tile.n;
        tile.stride_c = tile.m * tile.n;
        if (tile.beta != 0) transfer_.upload(tile.c, result, side_stream);
      }
      cuda::record(uploaded_, side_stream);
      cuda::wait_for(uploaded_, context_.stream());
      tile.epilogue = first + tile.k == whole_.k ? whole_.epilogue.from(row, column) : Epilogue{};
      queue_product(context_, tile, options_);
      for (Ring<T>* ring : {&a_, &b_}) {
        if (!ring->empty()) cuda::record(ring->latest().released, context_.stream());
      }
      tile.beta = 1;
    }
    if (c_.empty()) return;

    // A tile that must be staged by the host is fetched only after the next is queued, so the GPU stays busy.
    collect();
    cuda::record(computed_, context_.stream());
    cuda::wait_for(computed_, side_stream);
    outgoing_ = Outgoing{result, &c_.latest(), side_stream};
    if (result.is_direct()) collect();
  }

  /// Returns the part of a factor that starts at `corner` in GPU memory, and uploads it if necessary.
  OperandOf<T> bring(Ring<T>& ring, const OperandOf<T>& whole, Residence residence, const T* corner, Index lines,
                     const ProductOf<T>& tile, cudaStream_t side_stream) {
    if (ring.empty()) return {corner, whole.leading, whole.stride, whole.along_k, whole.conjugated};
    const Index width = whole.along_k ? tile.k : lines;
    const HostBlock block = block_of(corner, width, whole.along_k ? lines : tile.k,
                                     whole.stride == 0 ? 1 : tile.batches, whole.leading, whole.stride, residence);
    if (ring.latest().holds != block) {
      Slot<T>& slot = ring.take(side_stream);
      slot.holds = block;
      transfer_.upload(slot.memory.data(), block, side_stream);
    }
    return {ring.latest().memory.data(), width, whole.stride == 0 ? 0 : lines * tile.k, whole.along_k,
            whole.conjugated};
  }

  void collect() {
    if (!outgoing_) return;
    auto [block, slot, side_stream] = *std::exchange(outgoing_, std::nullopt);
    transfer_.download(block, slot->memory.data(), side_stream);
    cuda::record(slot->released, side_stream);
  }

  cuda::Context& context_;
  const ProductOf<T>& whole_;
  const Residences& residences_;
  const Options& options_;
  Tiling tiling_;
  Ring<T> a_;
  Ring<T> b_;
  Ring<T> c_;
  cuda::Transfer transfer_;
  cuda::Event uploaded_ = cuda::make_event();
  cuda::Event computed_ = cuda::make_event();
  std::vector<cudaStream_t> side_streams_;
  std::size_t turn_ = 0;
  std::optional<Outgoing> outgoing_;
};

}  // namespace

template <class T>
void stream_product(cuda::Context& context, const ProductOf<T>& product, const Residences& residences,
                    const Options& options) {
  Pipeline<T>(context, product, residences, options).run();
}

#define GPU_INSTANTIATE(T) \
  template void stream_product(cuda::Context&, const ProductOf<T>&, const Residences&, const Options&);
GPU_FOR_GEMM_TYPES(GPU_INSTANTIATE)
#undef GPU_INSTANTIATE

}  // namespace libgpu::gemm
