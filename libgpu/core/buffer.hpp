// The owner of a block from a memory pool.
#pragma once

#include <limits>
#include <string_view>
#include <utility>

#include "libgpu/core/memory_pool.hpp"

namespace libgpu {

/// An uninitialised array in the pool's memory, which is the GPU's for a CUDA context. The pool must outlive it.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(MemoryPool& pool, Index size, std::string_view purpose, MemoryPool::Use use = MemoryPool::Use::lasting)
      : pool_(&pool), block_(pool.take(bytes_of(size), purpose, use)), size_(size) {}
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (pool_ != nullptr) pool_->give_back(block_);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(block_.data); }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index bytes() const { return bytes_of(size_); }

 private:
  /// Saturates, so that an absurd size is refused and not wrapped.
  static Index bytes_of(Index size) {
    constexpr Index most = std::numeric_limits<Index>::max();
    constexpr auto each = static_cast<Index>(sizeof(T));
    return size > most / each ? most : size * each;
  }

  void swap(Buffer& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(block_, other.block_);
    std::swap(size_, other.size_);
  }

  MemoryPool* pool_ = nullptr;
  MemoryPool::Block block_;
  Index size_ = 0;
};

}  // namespace libgpu
