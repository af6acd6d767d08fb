#include <algorithm>
#include <random>
#include <set>

#include "tests/cipher/solving.hpp"
#include "tests/support/files.hpp"

namespace {

using namespace testing;

class CipherSolve : public Solving {
 protected:
  void expect_the_same_on_a_cpu(const std::string& text) {
    const Solved here = solve(text);
    const Solved there = solve(text, GPU_CIPHER_SPACES_AUTO, cpu_context(1).get());
    ASSERT_EQ(here.info.count, std::max<int64_t>(options_.top, 1));
    for (int i = 0; i < here.info.count; ++i) {
      EXPECT_EQ(pairs_of(here.at(i).key), pairs_of(there.at(i).key));
      EXPECT_EQ(here.at(i).score, there.at(i).score);
    }
  }
};

RUN_ON_BOTH(CipherSolve);

TEST_P(CipherSolve, ACryptogramKeepsItsLayoutAndCase) {
  const Solved solved = solve(substituted(passage, 1));
  EXPECT_EQ(solved.plaintext(), passage);
  EXPECT_EQ(solved.info.ending, GPU_CIPHER_ENDING_AGREED);
  EXPECT_EQ(solved.info.kind, GPU_CIPHER_KIND_SIMPLE);
  EXPECT_STREQ(solved.info.warnings, "");
  EXPECT_EQ(solved.info.confident, 1);
  EXPECT_EQ(solve(substituted(passage + "\n" + passage + "\n" + passage, 2)).plaintext(),
            passage + "\n" + passage + "\n" + passage);
}

TEST_P(CipherSolve, TextsWithoutSpacesAndWithHomophonesAreRead) {
  EXPECT_GE(share_right(solve(substituted(letters_.substr(0, 128), 3)).plaintext(), letters_.substr(0, 128)), 0.97);
  const Solved solved = solve(homophonic(letters_, 12));
  EXPECT_EQ(solved.info.kind, GPU_CIPHER_KIND_HOMOPHONIC);
  EXPECT_GE(share_right(solved.plaintext(), letters_), 0.98);
  std::string hidden = substituted(passage.substr(0, 108), 4);
  std::ranges::replace(hidden, ' ', '7');
  options_.kind = GPU_CIPHER_KIND_SIMPLE;
  const auto text = text_of(letters_in(hidden.substr(0, 1)) + hidden.substr(1), GPU_CIPHER_SYMBOLS_CHARACTERS,
                            GPU_CIPHER_SPACES_ENCIPHERED);
  const Solved spaced{
      owned(gpu_cipher_solutions_destroy, gpu_cipher_solve, context_, text.get(), model_.get(), &options_)};
  EXPECT_THAT(spaced.plaintext(), HasSubstr(" OF THE LIGHTHOUSE HAD NOT "));
}

TEST_P(CipherSolve, AKeyWithASymbolForEveryFourLettersIsRead) {
  options_.rounds = 3;
  options_.chains = 16;
  options_.kind = GPU_CIPHER_KIND_HOMOPHONIC;
  EXPECT_GE(share_right(solve(homophonic(letters_, 4)).plaintext(), letters_), 0.9);
}

TEST_P(CipherSolve, OnlyARightReadingIsConfident) {
  const std::string spanish =
      "El guardian del faro no habia hablado con nadie durante once dias cuando la pequena barca aparecio debajo de "
      "las "
      "rocas. La miraba desde la galeria y se preguntaba quien seria tan loco como para cruzar el agua con ese tiempo.";
  const std::string english = letters_.substr(0, 240);
  std::mt19937 random(1);
  std::string noise = english;
  std::string vigenere = english;
  std::string columns;
  for (std::size_t at = 0; at < english.size(); ++at) {
    noise[at] = static_cast<char>('A' + (random() % 26));
    vigenere[at] = static_cast<char>('A' + ((english[at] + "KEY"[at % 3]) % 26));
    columns += english[(at % 48 * 5) + (at / 48)];
  }
  options_.rounds = 2;
  options_.chains = 16;
  const auto confidence_in = [&](const std::string& letters) {
    options_.kind = GPU_CIPHER_KIND_SIMPLE;
    const int simple = solve(substituted(letters, 1)).info.confident;
    options_.kind = GPU_CIPHER_KIND_HOMOPHONIC;
    return std::pair{simple, solve(homophonic(letters, 12)).info.confident};
  };
  EXPECT_THAT(confidence_in(english), Pair(1, 1));
  std::string refrain;
  while (refrain.size() < 600) refrain += noise.substr(0, 15);
  for (const std::string& other :
       {letters_in(spanish), std::string(english.rbegin(), english.rend()), noise, vigenere, columns, refrain})
    EXPECT_THAT(confidence_in(other), Pair(0, 0)) << other;
  options_.kind = GPU_CIPHER_KIND_AUTO;
  options_.family = GPU_CIPHER_FAMILY_SUBSTITUTION;
  EXPECT_THAT(solve(substituted(spanish, 1)).info.warnings, HasSubstr("not confident: it does not read like"));
}

TEST_P(CipherSolve, AKeyThatCostsMoreThanItExplainsIsNotConfident) {
  // With a symbol for every second letter, a long search finds readings of any text that score as well as the true one.
  const std::string letters = letters_.substr(0, 200);
  const std::string text = homophonic(letters, 2);
  cribs_ = {letters.c_str()};
  positions_ = {0};
  options_.rounds = 1;
  const Solved solved = solve(text);
  EXPECT_EQ(letters_in(solved.plaintext()), letters);
  EXPECT_THAT(solved.info.warnings, HasSubstr("not confident: the text is too short"));
}

TEST_P(CipherSolve, AWrongCribIsNotConfident) {
  options_.rounds = 2;
  positions_ = {0};
  cribs_ = {"the keeper"};
  EXPECT_EQ(solve(substituted(passage, 1)).info.confident, 1);
  cribs_ = {"the keepel"};
  EXPECT_THAT(solve(substituted(passage, 1)).info.warnings, ContainsRegex("not confident.*crib"));
  cribs_ = {"the keeper ob"};
  EXPECT_THAT(solve(substituted(passage, 1)).info.warnings, HasSubstr("check the cribs"));
}

TEST_P(CipherSolve, FixedWorkGivesOneAnswerOnEveryDevice) {
  options_.rounds = 2;
  options_.chains = 5;
  options_.top = 4;
  cribs_ = {"keeper"};
  positions_ = {-1};
  expect_the_same_on_a_cpu(substituted(passage.substr(0, 60), 1));
  expect_the_same_on_a_cpu(homophonic(letters_.substr(0, 150), 4));
}

TEST_P(CipherSolve, HomophonicKeysOfAnySizeGiveOneAnswerOnEveryDevice) {
  model_ = owned(gpu_cipher_model_destroy, gpu_cipher_model_create, 1, std::vector{passage.c_str()}.data(), 3, nullptr);
  options_.family = GPU_CIPHER_FAMILY_SUBSTITUTION;
  options_.rounds = 2;
  options_.top = 3;
  // Three islands, of which the last fills no warp.
  options_.chains = 69;
  expect_the_same_on_a_cpu(homophonic(letters_.substr(0, 70), 3));
  options_.chains = 5;
  options_.rounds = 1;
  // Symbols that are in hundreds of n-grams, and then too many symbols for a block to hold many keys.
  expect_the_same_on_a_cpu(homophonic(letters_ + letters_ + letters_, 90));
  std::string many;
  for (int i = 0; i < 1200; ++i) many += std::to_string(i * 7 % 900) + " ";
  expect_the_same_on_a_cpu(many);
}

TEST_P(CipherSolve, ChainsThatAreKinDoNotCountAsAgreeing) {
  options_.family = GPU_CIPHER_FAMILY_SUBSTITUTION;
  options_.rounds = 2;
  std::mt19937 random(1);
  std::string noise;
  for (int i = 0; i < 150; ++i) noise += std::to_string(random() % 60) + " ";
  EXPECT_LE(solve(noise).info.agreeing, 1);
}

TEST_P(CipherSolve, EachOfTheBestKeysScoresAsItDoesAlone) {
  for (const std::string& text :
       {substituted(passage.substr(0, 200), 1), homophonic(letters_, 12), homophonic(letters_, 4)}) {
    options_.top = 6;
    options_.rounds = 1;
    options_.fixed = nullptr;
    const Solved solved = solve(text);
    options_.top = 1;
    std::set<Pairs> keys;
    for (int i = 0; i < 6; ++i) {
      EXPECT_TRUE(keys.insert(pairs_of(solved.at(i).key)).second);
      EXPECT_LE(solved.at(i).score, solved.at(std::max(i - 1, 0)).score);
      options_.fixed = solved.at(i).key;
      EXPECT_EQ(solve(text).at(0).score, solved.at(i).score);
    }
  }
}

TEST_P(CipherSolve, CribsAreObeyedWhateverTheirSpacing) {
  const std::string text = substituted("THEKEEPEROF\nTHELIGHTHOUSE", 1);
  cribs_ = {"keeper of, the", "light house"};
  positions_ = {3, -1};
  const Solved solved = solve(text);
  EXPECT_EQ(solved.plaintext(), "THEKEEPEROF\nTHELIGHTHOUSE");
  EXPECT_THAT(solved.info.warnings, HasSubstr("too short"));
  cribs_ = {"zq"};
  options_.rounds = 2;
  options_.family = GPU_CIPHER_FAMILY_SUBSTITUTION;
  EXPECT_EQ(solve(substituted(letters_, 1)).plaintext().substr(3, 2), "ZQ");
}

TEST_P(CipherSolve, WhatCannotBeIsRefused) {
  const auto with = [&](std::vector<const char*> cribs, std::vector<int64_t> positions) {
    cribs_ = std::move(cribs);
    positions_ = std::move(positions);
    return [this] { return solve("ABBACDEF"); };
  };
  EXPECT_THAT(with({"noun"}, {0}), FailsWith("contradicts itself.*'B' would be both 'O' and 'U'"));
  EXPECT_THAT(with({"aaa"}, {-1}), FailsWith("at every position"));
  EXPECT_THAT(with({"no", "it"}, {0, 2}), FailsWith("contradicts"));
  EXPECT_THAT(with({"noon", "deed"}, {-1, -1}), FailsWith("contradict each other"));
  EXPECT_THAT(with({"noon"}, {5}), FailsWith("does not fit"));
  EXPECT_THAT(with({"да"}, {0}), FailsWith("alphabet lacks"));
  with({}, {});
  EXPECT_THAT([&] { return solve(" \n"); }, FailsWith("empty"));
  std::string many;
  for (int i = 0; i < 5000; ++i) many += std::to_string(i) + " ";
  EXPECT_THAT([&] { return solve(many); }, FailsWith("too many symbols, 5000"));
  options_.kind = GPU_CIPHER_KIND_SIMPLE;
  EXPECT_THAT([&] { return solve(homophonic(letters_, 12)); }, FailsWith("too many symbols for a simple"));
}

TEST_P(CipherSolve, ACancelOrATimeLimitStillGivesAKey) {
  options_.time_limit = 1e-9;
  options_.chains = 9;
  for (const std::string& text : {substituted(letters_.substr(0, 40), 1), homophonic(letters_.substr(0, 150), 4)})
    EXPECT_EQ(solve(text).info.ending, GPU_CIPHER_ENDING_TIME_LIMIT);
  options_.progress = [](const gpu_progress*, void*) { return 1; };
  gpu_cipher_solutions* solutions = nullptr;
  ASSERT_EQ(gpu_cipher_solve(context_, text_of("ABC").get(), model_.get(), &options_, &solutions), GPU_ERROR_CANCELLED);
  EXPECT_EQ((Solved{{solutions, gpu_cipher_solutions_destroy}}.plaintext().size()), 3);
}

TEST_P(CipherSolve, AModelOfALargeAlphabetSurvivesItsFileAndSolves) {
  // Each letter becomes one of Cyrillic or of Greek, by its word's line, which makes more letters than a warp has
  // lanes.
  std::string corpus;
  bool greek = false;
  for (const char c : passage) {
    greek = greek != (c == '\n');
    const int code = (greek ? 0x3b1 : 0x430) + (std::tolower(c) - 'a');
    corpus += std::isalpha(c) == 0
                  ? std::string(1, c)
                  : std::string{static_cast<char>(0xc0 | (code >> 6)), static_cast<char>(0x80 | (code & 63))};
  }
  const Scratch scratch;
  const std::string path = scratch.path("model");
  for (const int order : {3, 4}) {
    ASSERT_OK(gpu_cipher_model_write(
        owned(gpu_cipher_model_destroy, gpu_cipher_model_create, 1, std::vector{corpus.c_str()}.data(), order, "mine")
            .get(),
        path.c_str()));
    model_ = owned(gpu_cipher_model_destroy, gpu_cipher_model_read, path.c_str());
    EXPECT_THAT(asked<gpu_cipher_model_info>(gpu_cipher_model_get_info, model_.get()),
                FieldsAre(_, order, Gt(40), _, letters_.size() + 1 - order, StrEq("mine")));
    options_.kind = order == 3 ? GPU_CIPHER_KIND_SIMPLE : GPU_CIPHER_KIND_HOMOPHONIC;
    EXPECT_EQ(solve(corpus).plaintext(), corpus);
  }
  const std::string bytes = scratch.read("model");
  for (const std::string& damaged : {bytes.substr(0, bytes.size() - 1), bytes.substr(0, 16),
                                     std::string(bytes).replace(99, 1, 1, static_cast<char>(~bytes[99])), passage}) {
    gpu_cipher_model* none = nullptr;
    EXPECT_THAT(message_of(gpu_cipher_model_read(scratch.write("bad", damaged).c_str(), &none), GPU_ERROR_BAD_FILE),
                ContainsRegex("damaged|no n-gram model"));
  }
}

}  // namespace
