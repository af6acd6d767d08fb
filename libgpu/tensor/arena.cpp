#include "libgpu/tensor/arena.hpp"

namespace libgpu::tensor {
namespace {

/// Anything smaller gets a block of its own size, and so never keeps a large tensor out of a block.
constexpr Index least_piece = Index{256} << 10;

}  // namespace

std::shared_ptr<void> Arena::Block::take(Index bytes, Index operation) {
  std::erase_if(pieces, [](const auto& entry) { return entry.second.user.expired(); });
  if (pieces.empty() && bytes < memory->size() && operation >= 0) {
    // An operation's gradient often needs a block of its input's size, so what it saves is kept out of one.
    if (spared_by < 0) spared_by = operation;
    if (spared_by == operation) return nullptr;
  }
  Index start = 0;
  for (const auto& [offset, piece] : pieces) {
    if (offset - start >= bytes) break;
    start = offset + round_up(piece.bytes, MemoryPool::granule);
  }
  if (bytes > memory->size() - start) return nullptr;
  std::shared_ptr<void> piece(std::make_shared<std::shared_ptr<Buffer<char>>>(memory), memory->data() + start);
  pieces[start] = {bytes, piece};
  return piece;
}

std::shared_ptr<void> Arena::take(MemoryPool& pool, Index bytes, Index operation) {
  if (bytes == 0) return nullptr;
  // The smallest block that has room leaves the large ones whole.
  const auto last = bytes < least_piece ? blocks_.upper_bound(bytes) : blocks_.end();
  for (auto block = blocks_.lower_bound(bytes); block != last; ++block) {
    if (auto piece = block->second.take(bytes, operation)) return piece;
  }
  return blocks_.emplace(bytes, Block{std::make_shared<Buffer<char>>(pool, bytes, "a tensor"), {}})
      ->second.take(bytes, operation);
}

}  // namespace libgpu::tensor
