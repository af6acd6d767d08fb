#include "libgpu/core/memory_pool.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu {
namespace {

constexpr Index always_worth_caching = Index{64} << 20;

}  // namespace

MemoryPool::MemoryPool(Source source, Index limit) : source_(std::move(source)), limit_(limit) {}

MemoryPool::~MemoryPool() { shrink_cache_to(0); }

MemoryPool::Block MemoryPool::take(Index bytes, std::string_view purpose, Use use) {
  if (bytes == 0) return {};
  bytes = round_up(std::min(bytes, std::numeric_limits<Index>::max() / 4), granule);
  const std::scoped_lock lock(mutex_);
  const Index room = limit_ > 0 ? limit_ - usage_.in_use : std::numeric_limits<Index>::max();
  if (bytes > room) {
    fail(Status::out_of_memory, "not enough memory on {} for {}: {} needed, {} left under the context's memory limit",
         source_.name, purpose, format_bytes(static_cast<double>(bytes)), format_bytes(static_cast<double>(room)));
  }

  // Under a cap only an exact fit is reused, so that callers who planned to the byte get what they planned.
  if (use == Use::brief) largest_brief_ = std::max(largest_brief_, bytes);
  const Index usual = use == Use::brief ? largest_brief_ : bytes;
  const Index most = limit_ > 0 ? bytes : usual + (usual / 8);
  Block block{.data = nullptr, .bytes = bytes};
  const auto suits = [&](auto place) { return place != cache_.end() && place->first <= most; };
  // A graph keeps every block that it has used, so its workspaces all take the largest.
  const auto largest = cache_.lower_bound(usual);
  if (const auto fit = gathered_ && suits(largest) ? largest : cache_.lower_bound(bytes); suits(fit)) {
    block = {.data = fit->second, .bytes = fit->first};
    usage_.cached -= block.bytes;
    cache_.erase(fit);
  } else {
    // Sizes that never come again must not pile up.
    shrink_cache_to(std::min(room - bytes, std::max(usage_.peak, always_worth_caching)));
    if (usage_.cached <= room - bytes) block.data = allocate(bytes);
    if (block.data == nullptr && !gathered_) {
      shrink_cache_to(0);
      block.data = allocate(bytes);
    }
    if (block.data == nullptr) {
      fail(Status::out_of_memory, "not enough memory on {} for {}: {} needed", source_.name, purpose,
           format_bytes(static_cast<double>(bytes)));
    }
  }
  usage_.in_use += block.bytes;
  usage_.peak = std::max(usage_.peak, usage_.in_use);
  if (gathered_) gathered_->insert(block.data);
  return block;
}

void MemoryPool::give_back(Block block) noexcept {
  if (block.data == nullptr) return;
  const std::scoped_lock lock(mutex_);
  usage_.in_use -= block.bytes;
  try {
    cache_.emplace(block.bytes, block.data);
    usage_.cached += block.bytes;
  } catch (const std::bad_alloc&) {
    release(block.data);
  }
}

void MemoryPool::trim() {
  const std::scoped_lock lock(mutex_);
  shrink_cache_to(0);
  usage_.peak = usage_.in_use;
  largest_brief_ = 0;
}

MemoryPool::Usage MemoryPool::usage() const {
  const std::scoped_lock lock(mutex_);
  return usage_;
}

bool MemoryPool::holds(const void* pointer) const {
  const std::scoped_lock lock(mutex_);
  const auto below = sizes_.lower_bound(pointer);
  return below != sizes_.end() &&
         std::less()(static_cast<const char*>(pointer), static_cast<const char*>(below->first) + below->second);
}

MemoryPool::Claim::Claim(MemoryPool& pool) : pool_(pool) {
  const std::scoped_lock lock(pool.mutex_);
  if (pool.limit_ > 0) pool.shrink_cache_to(0);  // Later it cannot make room.
}

MemoryPool::Claim::~Claim() {
  for (const Block& block : blocks_) pool_.give_back(block);
}

void MemoryPool::Claim::gather(const std::function<void()>& work) {
  std::unique_lock lock(pool_.mutex_);
  pool_.gathered_.emplace();
  lock.unlock();
  try {
    work();
  } catch (...) {
    lock.lock();
    pool_.gathered_.reset();
    throw;
  }
  lock.lock();
  const std::set<void*> taken = *std::exchange(pool_.gathered_, std::nullopt);
  blocks_.reserve(blocks_.size() + taken.size());
  std::erase_if(pool_.cache_, [&](const auto& entry) {
    if (!taken.contains(entry.second)) return false;
    blocks_.push_back({.data = entry.second, .bytes = entry.first});
    pool_.usage_.cached -= entry.first;
    pool_.usage_.in_use += entry.first;
    return true;
  });
  pool_.usage_.peak = std::max(pool_.usage_.peak, pool_.usage_.in_use);
}

void* MemoryPool::allocate(Index bytes) {
  void* data = source_.allocate(bytes);
  if (data == nullptr) return nullptr;
  try {
    sizes_.emplace(data, bytes);
  } catch (const std::bad_alloc&) {
    source_.release(data);
    return nullptr;
  }
  return data;
}

void MemoryPool::release(void* data) {
  sizes_.erase(data);
  source_.release(data);
}

void MemoryPool::shrink_cache_to(Index bytes) {
  while (usage_.cached > bytes && !gathered_) {
    const auto largest = std::prev(cache_.end());
    release(largest->second);
    usage_.cached -= largest->first;
    cache_.erase(largest);
  }
}

}  // namespace libgpu
