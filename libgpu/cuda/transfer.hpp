// Copies of strided blocks between host memory, pinned or not, and the GPU.
#pragma once

#include <array>

#include "libgpu/cuda/context.hpp"

namespace libgpu::cuda {

enum class Residence : std::uint8_t { pageable, pinned, gpu };

/// Finds where a pointer lives, and refuses memory of another GPU. `name` is the argument's name, for the message.
Residence residence_of(Context& context, const void* pointer, const char* name);

/// `planes` times `rows` times `width` bytes in host memory. On the GPU the same block has no gaps.
struct HostBlock {
  char* data = nullptr;
  Index width = 0;
  Index rows = 0;
  Index planes = 0;
  Index row_stride = 0;
  Index plane_stride = 0;
  bool pinned = false;

  bool operator==(const HostBlock&) const = default;
  [[nodiscard]] Index size() const { return width * rows * planes; }
  /// Whether the copy engine can take it as it is, without the host's help.
  [[nodiscard]] bool is_direct() const;
};

/// What the copy engine cannot take goes through a ring of pinned chunks, which the host's threads fill and empty. That
/// is several times as fast as the driver's own single-threaded staging. The GPU must be current.
class Transfer {
 public:
  explicit Transfer(Context& context) : context_(context) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  /// Queues the copy. A block that is not direct has been read by the time this returns.
  void upload(void* to, const HostBlock& from, cudaStream_t stream);
  /// Queues the copy of a direct block, and waits for that of any other.
  void download(const HostBlock& to, const void* from, cudaStream_t stream);

 private:
  struct Chunk {
    Buffer<char> memory;
    Event copied;
  };
  /// The next of the ring, once its last copy is over.
  Chunk& take_chunk();

  Context& context_;
  std::array<Chunk, 4> ring_;
  std::size_t next_ = 0;
};

}  // namespace libgpu::cuda
