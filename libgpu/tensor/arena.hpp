// The memory that a recording allocates.
#pragma once

#include <map>
#include <memory>

#include "libgpu/core/buffer.hpp"

namespace libgpu::tensor {

/// A replay uses the addresses of the recording, so the arena keeps every block. But a replay writes each tensor before
/// it reads it, so memory that no tensor holds any more is handed out again, whole or in pieces.
class Arena {
 public:
  /// The memory is free again when the last copy of the result is gone. The result keeps its block after the arena.
  /// `operation` is the number of the forward operation that asks, or -1 if gradients are off.
  std::shared_ptr<void> take(MemoryPool& pool, Index bytes, Index operation);

 private:
  struct Piece {
    Index bytes;
    std::weak_ptr<void> user;
  };
  struct Block {
    std::shared_ptr<Buffer<char>> memory;
    std::map<Index, Piece> pieces;  ///< By offset.
    Index spared_by = -1;           ///< The first operation that could have split it.

    /// Null if there is no room.
    std::shared_ptr<void> take(Index bytes, Index operation);
  };

  std::multimap<Index, Block> blocks_;  ///< By size.
};

}  // namespace libgpu::tensor
