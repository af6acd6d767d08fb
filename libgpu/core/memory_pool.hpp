// Keeps freed blocks for reuse, and holds their total under a cap.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu {

/// A freed block may be handed out at once, even while the device still works on it: all work of a context is on one
/// stream, so its next user runs later. Thread-safe, since a garbage collector frees from any thread.
class MemoryPool {
 public:
  /// Sizes are rounded up to this.
  static constexpr Index granule = 256;

  struct Source {
    std::string name;                      ///< For messages, such as "cuda:0".
    std::function<void*(Index)> allocate;  ///< Returns null when there is no room.
    std::function<void(void*)> release;
  };
  struct Block {
    void* data = nullptr;
    Index bytes = 0;
  };
  struct Usage {
    Index in_use = 0;
    Index cached = 0;
    Index peak = 0;  ///< The most that was in use at once.
  };

  /// Keeps the workspace of work that will be repeated, such as a graph's, from being handed out again.
  class Claim {
   public:
    explicit Claim(MemoryPool& pool);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    /// Owns every block that `work` takes and gives back. Meanwhile none returns to the source.
    void gather(const std::function<void()>& work);

   private:
    MemoryPool& pool_;
    std::vector<Block> blocks_;
  };

  /// `limit` bounds used and cached bytes together; 0 is no bound.
  MemoryPool(Source source, Index limit);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// A brief block is given back before its caller returns, so workspaces of many sizes can take turns in one.
  enum class Use : std::uint8_t { lasting, brief };

  /// Throws out_of_memory, naming `purpose`.
  Block take(Index bytes, std::string_view purpose, Use use = Use::lasting);
  void give_back(Block block) noexcept;
  /// Returns every cached block to the source and starts the peak afresh.
  void trim();

  [[nodiscard]] Usage usage() const;
  /// Whether this points into a block of the pool, in use or cached.
  [[nodiscard]] bool holds(const void* pointer) const;
  [[nodiscard]] Index limit() const { return limit_; }

 private:
  void* allocate(Index bytes);
  void release(void* data);
  void shrink_cache_to(Index bytes);

  Source source_;
  Index limit_;
  mutable std::mutex mutex_;
  std::map<const void*, Index, std::greater<>> sizes_;  ///< Of every block that the source has given.
  std::multimap<Index, void*> cache_;
  Usage usage_;
  Index largest_brief_ = 0;
  std::optional<std::set<void*>> gathered_;  ///< What was taken since a claim began to gather.
};

}  // namespace libgpu
