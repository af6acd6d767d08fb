// Every reader accepts or clearly refuses seeded mutations of its samples. scripts/fuzz goes deeper.
#include <gtest/gtest.h>

#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "tests/fuzz/readers.hpp"

namespace {

using namespace testing;
namespace fs = std::filesystem;

std::vector<std::string> samples_of(const std::string& reader) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path() / "../share/seeds" / reader;
  std::vector<std::string> samples;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    std::ifstream file(path, std::ios::binary);
    samples.emplace_back(std::istreambuf_iterator(file), std::istreambuf_iterator<char>());
  }
  return samples;
}

std::string mutated(std::string bytes, std::mt19937& random) {
  constexpr std::array pieces{"\n",    " ",   ",",           ";", "\"", "-", "0",   "9",
                              "1e308", "nan", "99999999999", "[", "}",  "#", "\xff"};
  for (unsigned edits = 1 + (random() % 3); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    const std::size_t length = random() % 9;
    switch (random() % 4) {
      case 0: bytes.replace(at, length / 4, pieces.at(random() % pieces.size())); break;
      case 1: bytes.erase(at, length); break;
      case 2: bytes.insert(random() % bytes.size(), bytes.substr(at, length)); break;
      default: bytes[at] = static_cast<char>(bytes[at] ^ (1U << (length % 8)));
    }
  }
  return bytes;
}

TEST(Readers, AcceptOrClearlyRefuseMutatedFiles) {
  cap_memory(600L << 20);
  std::mt19937 random(1);
  for (const auto& [reader, read] : readers()) {
    const std::vector<std::string> samples = samples_of(reader);
    std::array<int, 2> outcomes{};
    for (const std::string& sample : samples) EXPECT_NO_THROW(++outcomes.at(feed(reader, sample, 0) ? 1 : 0)) << sample;
    for (int round = 0; round < 400; ++round) {
      const std::string bytes = mutated(samples.at(random() % samples.size()), random);
      const unsigned choice = round % 2 == 0 ? 0 : random() % 256;
      EXPECT_NO_THROW(++outcomes.at(feed(reader, bytes, choice) ? 1 : 0)) << reader << ", " << choice << ": " << bytes;
    }
    EXPECT_GT(std::min(outcomes[0], outcomes[1]), 0) << reader;
  }
  cap_memory(LONG_MAX);
}

}  // namespace
