// The translation of sets against a plain AND and OR.
#include <random>

#include "tests/cipher/support.hpp"

namespace {

using namespace testing;
using CipherSets = WithContext;
RUN_ON_BOTH(CipherSets);

using Sets = std::vector<uint64_t>;

Sets random_sets(int64_t count, int letters, unsigned seed) {
  std::mt19937_64 random(seed);
  Sets sets(count);
  for (uint64_t& set : sets) {
    set = random() >> (64 - letters);
    for (int thinning = 0; thinning < 2; ++thinning) set &= random();
  }
  return sets;
}

uint64_t and_or(uint64_t word, const uint64_t* matrix, int letters) {
  uint64_t result = 0;
  for (int column = 0; column < letters; ++column) {
    for (int k = 0; k < letters; ++k) result |= ((word >> k) & (matrix[k] >> column) & 1U) << column;
  }
  return result;
}

void expect_translated(gpu_context* context, int letters, int64_t word_count, int64_t mapping_count) {
  const Sets words = random_sets(word_count, letters, 1);
  const Sets mappings = random_sets(mapping_count * letters, letters, 2);
  Sets results(word_count * mapping_count, 99);
  ASSERT_OK(gpu_cipher_sets_translate(context, letters, word_count, words.data(), mapping_count, mappings.data(),
                                      results.data()));
  for (int64_t at = 0; at < std::ssize(results); ++at) {
    ASSERT_EQ(results[at], and_or(words[at % word_count], &mappings[at / word_count * letters], letters))
        << letters << " letters, at " << at;
  }
}

TEST_P(CipherSets, AnyBinaryMatrixTranslatesAsAndOrDoes) {
  for (const int letters : {1, 27, 33, 64}) expect_translated(context_, letters, 101, 7);
  expect_translated(context_, 27, 20'000, 1);
  expect_translated(context_, 9, 3, 70'000);
  expect_translated(context_, 27, 0, 5);
}

TEST_P(CipherSets, TilesHonourACapOnMemory) {
  auto options = asked<gpu_context_options>(gpu_context_options_init);
  options.device = GetParam().c_str();
  options.memory_limit = 16 << 10;
  const auto capped = owned(gpu_context_destroy, gpu_context_create, &options);
  expect_translated(capped.get(), 27, 3000, 3);
  expect_translated(capped.get(), 27, 10, 500);
}

TEST_P(CipherSets, MoreResultsThanThirtyTwoBitsCount) {
  constexpr int letters = 12;
  constexpr int64_t count = 46'400;
  if (asked<gpu_device_info>(gpu_device_get_info, GetParam() == "cpu" ? 0 : 1).memory < int64_t{32} << 30)
    GTEST_SKIP() << "this needs a device with 32 GiB";
  const Sets words = random_sets(count, letters, 1);
  const Sets mappings = random_sets(count * letters, letters, 2);
  const auto buffer = owned(gpu_buffer_destroy, gpu_buffer_create, context_, GPU_MEMORY_DEVICE, count * count * 8);
  auto* results = static_cast<uint64_t*>(gpu_buffer_data(buffer.get()));
  ASSERT_OK(gpu_cipher_sets_translate(context_, letters, count, words.data(), count, mappings.data(), results));
  Sets row(count);
  for (const int64_t mapping : {int64_t{0}, count / 2, (int64_t{1} << 31) / count, count - 1}) {
    ASSERT_OK(gpu_memory_copy(context_, row.data(), results + (mapping * count), count * 8));
    for (int64_t word = 0; word < count; ++word)
      ASSERT_EQ(row[word], and_or(words[word], &mappings[mapping * letters], letters));
  }
}

TEST_P(CipherSets, PackingKeepsEveryBitAndRefusesOthers) {
  std::vector<uint8_t> matrix{1, 0, 0, 0, 1, 1};
  Sets sets(2);
  ASSERT_OK(gpu_cipher_sets_pack(3, 2, matrix.data(), sets.data()));
  EXPECT_THAT(sets, ElementsAre(1, 6));
  ASSERT_OK(gpu_cipher_sets_unpack(3, 2, Sets{4, 3}.data(), matrix.data()));
  EXPECT_THAT(matrix, ElementsAre(0, 0, 1, 1, 1, 0));
  matrix[4] = 2;
  EXPECT_THAT(message_of(gpu_cipher_sets_pack(3, 2, matrix.data(), sets.data())), HasSubstr("row 1"));
  EXPECT_THAT(message_of(gpu_cipher_sets_pack(65, 0, nullptr, nullptr)), HasSubstr("letters is 65"));
  EXPECT_THAT(
      message_of(gpu_cipher_sets_translate(context_, 2, 2, Sets{1, 4}.data(), 1, Sets{1, 2}.data(), sets.data())),
      HasSubstr("words[1]"));
  EXPECT_THAT(sets, ElementsAre(1, 6));
}

}  // namespace
