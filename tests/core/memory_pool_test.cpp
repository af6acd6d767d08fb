#include <map>
#include <utility>

#include "libgpu/core/buffer.hpp"
#include "tests/support/targets.hpp"

namespace libgpu {
namespace {

using namespace testing;

/// Hands out addresses that are never touched, up to a capacity.
struct FakeMemory {
  Index capacity = Index{1} << 40;
  Index held = 0;
  int allocations = 0;
  std::map<void*, Index> sizes;
  std::vector<char> addresses = std::vector<char>(10'000);

  MemoryPool::Source source() {
    return {.name = "fake",
            .allocate = [this](Index bytes) -> void* {
              if (held + bytes > capacity) return nullptr;
              held += bytes;
              return sizes.emplace(&addresses.at(allocations++), bytes).first->first;
            },
            .release = [this](void* data) { held -= sizes.extract(data).mapped(); }};
  }
};

TEST(MemoryPool, ReusesAFreedBlockAndReleasesAllAtItsEnd) {
  FakeMemory memory;
  {
    MemoryPool pool(memory.source(), 0);
    for (int i = 0; i < 100; ++i) const Buffer<char> buffer(pool, 10'000, "a test");
    EXPECT_EQ(memory.allocations, 1);
    EXPECT_EQ(pool.usage().in_use, 0);
    EXPECT_EQ(pool.usage().peak, memory.held);
  }
  EXPECT_EQ(memory.held, 0);
}

TEST(MemoryPool, KnowsItsBlocksToTheByteUntilTheyAreReleased) {
  std::vector<char> space(2048);
  char* next = &space[256];
  MemoryPool pool({"spaced", [&](Index bytes) { return std::exchange(next, next + bytes + 256); }, [](void*) {}}, 0);
  const auto expect_held = [&](bool first) {
    for (int at = 0; at < 2048; ++at)
      ASSERT_EQ(pool.holds(&space[at]), (first && at >= 256 && at < 768) || (at >= 1024 && at < 1280)) << at;
  };
  const MemoryPool::Block block = pool.take(512, "a test");
  const Buffer<char> other(pool, 256, "a test");
  expect_held(true);
  pool.give_back(block);
  pool.trim();
  expect_held(false);
}

TEST(MemoryPool, NeverHoldsMoreThanItsLimit) {
  FakeMemory memory;
  MemoryPool pool(memory.source(), 1 << 20);
  for (Index bytes = 1 << 20; bytes > 0; bytes -= 1 << 16) {
    const Buffer<char> buffer(pool, bytes, "a test");
    EXPECT_LE(memory.held, 1 << 20);
  }
  EXPECT_THAT(error_of(Status::out_of_memory, [&] { Buffer<char>(pool, (1 << 20) + 1, "one byte more"); }),
              AllOf(HasSubstr("one byte more"), HasSubstr("memory limit")));
}

TEST(MemoryPool, GivesUpItsCacheBeforeItFails) {
  FakeMemory memory;
  memory.capacity = 1 << 20;
  MemoryPool pool(memory.source(), 0);
  {
    const Buffer<char> cached(pool, 1 << 19, "a test");
  }
  EXPECT_NE(Buffer<char>(pool, 1 << 20, "a test").data(), nullptr);
}

TEST(MemoryPool, SizesThatNeverComeAgainDoNotPileUp) {
  FakeMemory memory;
  MemoryPool pool(memory.source(), 0);
  for (Index mebibytes = 100; mebibytes <= 1000; ++mebibytes)
    const Buffer<char> buffer(pool, mebibytes << 20, "a test");
  EXPECT_LE(memory.held, Index{2000} << 20);
}

TEST(MemoryPool, WorkspacesOfManySizesTakeTurnsInTheLargest) {
  FakeMemory memory;
  MemoryPool pool(memory.source(), 0);
  const auto cycle = [&] {
    for (const Index mebibytes : {30, 7, 55, 20, 42, 12})
      const Buffer<char> workspace(pool, mebibytes << 20, "a test", MemoryPool::Use::brief);
  };
  cycle();
  EXPECT_EQ(memory.allocations, 2);
  cycle();
  EXPECT_EQ(memory.allocations, 2);
  EXPECT_EQ(pool.usage().peak, Index{55} << 20);
  MemoryPool::Claim claim(pool);
  claim.gather(cycle);
  EXPECT_EQ(pool.usage().in_use, Index{55} << 20);
}

}  // namespace
}  // namespace libgpu
