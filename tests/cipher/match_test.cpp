#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "tests/cipher/support.hpp"
#include "tests/support/files.hpp"

namespace {

using namespace testing;
using WordList = std::vector<std::string>;

/// Different words of a made-up language, in which common letters tend to follow certain others.
WordList language(unsigned seed, std::size_t count) {
  std::mt19937 random(seed);
  std::vector<std::string> followers(26, "abcdefghijklmnopqrstuvwxyz");
  for (std::string& order : followers) std::ranges::shuffle(order, random);
  std::set<std::string> seen;
  WordList words;
  while (words.size() < count) {
    std::string word(1, static_cast<char>('a' + (random() % 26)));
    for (unsigned more = 1 + (random() % 5); more > 0; --more)
      word += followers[word.back() - 'a'][std::min({random() % 26, random() % 26, random() % 26})];
    if (seen.insert(word).second) words.push_back(word);
  }
  return words;
}

std::string as_lines(const WordList& words, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += words[i] + "\n";
  return text;
}

std::string sorted_letters(const std::string& word) {
  const std::set<char> letters(word.begin(), word.end());
  return {letters.begin(), letters.end()};
}

struct Matched {
  std::shared_ptr<gpu_cipher_matches> handle;
  gpu_cipher_matches_info info = asked<gpu_cipher_matches_info>(gpu_cipher_matches_get_info, handle.get());

  [[nodiscard]] gpu_cipher_match_entry at(int64_t index) const {
    return asked<gpu_cipher_match_entry>(gpu_cipher_matches_get_entry, handle.get(), index);
  }
  [[nodiscard]] std::vector<int64_t> controls() const { return {info.control_hits, info.control_hits + info.controls}; }
};

class CipherMatch : public WithContext {
 protected:
  CipherMatch() {
    options_.mode = GPU_CIPHER_MODE_EXACT;
    options_.controls = 3;
    options_.chains = 16;
    options_.rounds = 1;
    for (const std::string& word : lexicon_) known_[GPU_CIPHER_MODE_SETS].insert(sorted_letters(word));
    known_[GPU_CIPHER_MODE_EXACT].insert(lexicon_.begin(), lexicon_.end());
  }

  Matched match(const std::string& words, gpu_context* context = nullptr) {
    auto reading = asked<gpu_cipher_words_options>(gpu_cipher_words_options_init);
    reading.alphabet = "abcdefghijklmnopqrstuvwxyz";
    return {owned(gpu_cipher_matches_destroy, gpu_cipher_match, context == nullptr ? context_ : context,
                  words_of(words, &reading).get(), words_of(as_lines(lexicon_, lexicon_.size()), &reading).get(),
                  &options_)};
  }

  /// Of the first `count` words, with letters_of(c) for each of their letters.
  template <class Letters>
  [[nodiscard]] int64_t hits_of(std::size_t count, const Letters& letters_of) const {
    return std::count_if(lexicon_.begin(), lexicon_.begin() + count, [&](const std::string& word) {
      std::string plain;
      for (const char c : word) plain += letters_of(c - 'a');
      return known_[options_.mode].contains(options_.mode == GPU_CIPHER_MODE_SETS ? sorted_letters(plain) : plain);
    });
  }

  /// The best come first, and of equals the earliest.
  void expect_best_of(const std::vector<int64_t>& hits, const Matched& matched) const {
    std::vector<int64_t> order(hits.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](int64_t key) { return hits[key]; });
    ASSERT_EQ(matched.info.count, options_.top);
    for (int i = 0; i < options_.top; ++i) {
      EXPECT_THAT(matched.at(i), FieldsAre(_, hits[order[i]], order[i], _, _));
      EXPECT_EQ(std::count_if(matched.at(i).translations, matched.at(i).translations + 40,
                              [](const char* word) { return *word != 0; }),
                hits[order[i]]);
    }
  }

  const WordList lexicon_ = language(1, 4000);
  std::set<std::string> known_[2];
  gpu_cipher_match_options options_ = asked<gpu_cipher_match_options>(gpu_cipher_match_options_init);
};

RUN_ON_BOTH(CipherMatch);

TEST_P(CipherMatch, ABatchGivesItsBestKeysAsPlainCountingDoes) {
  constexpr int count = 3000;
  std::mt19937 random(1);
  std::vector<uint8_t> keys(count * 26);
  for (uint8_t& letter : keys) letter = random() % 26;
  options_.top = 7;
  options_.key_count = count;
  options_.keys = keys.data();
  std::vector<int64_t> hits(count);
  for (const gpu_cipher_mode mode : {GPU_CIPHER_MODE_EXACT, GPU_CIPHER_MODE_SETS}) {
    options_.mode = mode;
    for (int key = 0; key < count; ++key)
      hits[key] = hits_of(40, [&](int symbol) { return static_cast<char>('a' + keys[(key * 26) + symbol]); });
    expect_best_of(hits, match(as_lines(lexicon_, 40)));
  }
  keys[(2222 * 26) + 3] = 26;
  EXPECT_THAT([&] { return match("abc"); }, FailsWith("key 2222 has a letter beyond the 26"));

  std::vector<uint64_t> matrices(count * 26);
  for (uint64_t& row : matrices) row = (1U << (random() % 30) | 1U << (random() % 31)) & ((1U << 26) - 1);
  for (int key = 0; key < count; ++key) {
    hits[key] = hits_of(40, [&](int symbol) {
      std::string letters;
      for (int i = 0; i < 26; ++i)
        letters.append((matrices[(key * 26) + symbol] >> i) & 1U, static_cast<char>('a' + i));
      return letters;
    });
  }
  options_.keys = nullptr;
  options_.matrices = matrices.data();
  expect_best_of(hits, match(as_lines(lexicon_, 40)));
}

TEST_P(CipherMatch, ASearchFindsAPlantedKeyAndPassesNoOtherLanguage) {
  const Matched planted = match(substituted(as_lines(lexicon_, 100), 5));
  EXPECT_EQ(planted.at(0).hits, 100);
  EXPECT_THAT(WordList(planted.at(0).translations, planted.at(0).translations + 100),
              ElementsAreArray(lexicon_.data(), 100));
  EXPECT_THAT(planted.controls(), AllOf(SizeIs(3), Each(AllOf(Gt(10), Lt(70)))));
  EXPECT_THAT(planted.info.verdict, HasSubstr("well clear"));
  const Matched foreign = match(as_lines(language(2, 100), 100));
  EXPECT_EQ(foreign.info.significant, 0);
  EXPECT_THAT(foreign.info.verdict, HasSubstr("no better"));
}

TEST_P(CipherMatch, TheDefaultModeRecognisesAPlantedLanguageAndRanksItFirst) {
  options_.mode = asked<gpu_cipher_match_options>(gpu_cipher_match_options_init).mode;
  const Matched planted = match(substituted(as_lines(lexicon_, 60), 5));
  EXPECT_EQ(planted.info.mode, GPU_CIPHER_MODE_EXACT);
  EXPECT_EQ(planted.info.significant, 1);
  EXPECT_GT(planted.info.lead, match(as_lines(language(2, 60), 60)).info.lead + 5);
}

TEST_P(CipherMatch, PlantedAnagramsAreFound) {
  options_.mode = GPU_CIPHER_MODE_ANAGRAM;
  const auto lexicon = words_of(passage);
  const auto info = asked<gpu_cipher_words_info>(gpu_cipher_words_get_info, lexicon.get());
  WordList sorted(info.words, info.words + info.count);
  for (std::string& word : sorted) std::ranges::sort(word);
  const std::set<std::string> different(sorted.begin(), sorted.end());
  const Matched planted{owned(gpu_cipher_matches_destroy, gpu_cipher_match, context_,
                              words_of(substituted(as_lines(sorted, sorted.size()), 5)).get(), lexicon.get(),
                              &options_)};
  EXPECT_EQ(planted.at(0).hits, different.size());
  EXPECT_THAT(WordList(planted.at(0).translations, planted.at(0).translations + different.size()),
              Contains("lighthouse"));
  EXPECT_EQ(planted.info.significant, 1);
}

TEST_P(CipherMatch, SeveralSymbolsMayShareALetter) {
  // In every other word, three letters are written as digits.
  WordList words(lexicon_.begin(), lexicon_.begin() + 150);
  for (std::size_t i = 0; i < words.size(); i += 2) {
    for (char& c : words[i]) c = c <= 'c' ? static_cast<char>('1' + (c - 'a')) : c;
  }
  auto reading = asked<gpu_cipher_words_options>(gpu_cipher_words_options_init);
  reading.symbols = GPU_CIPHER_SYMBOLS_CHARACTERS;
  options_.many_to_one = 1;
  const Matched planted{owned(gpu_cipher_matches_destroy, gpu_cipher_match, context_,
                              words_of(as_lines(words, 150), &reading).get(),
                              words_of(as_lines(lexicon_, lexicon_.size())).get(), &options_)};
  EXPECT_EQ(planted.at(0).hits, 150);
  EXPECT_THAT(pairs_of(planted.at(0).key), IsSupersetOf(Pairs{{"1", "a"}, {"a", "a"}, {"3", "c"}, {"c", "c"}}));
  EXPECT_EQ(planted.info.significant, 1);
}

TEST_P(CipherMatch, ASearchThatIsCutShortSaysThatItHasNotConverged) {
  const std::string foreign = as_lines(language(2, 40), 40);
  EXPECT_EQ(match(foreign).info.converged, 1);
  options_.chains = 1;
  EXPECT_EQ(match(foreign).info.converged, 0);
  options_.chains = 16;
  options_.time_limit = 1e-9;
  const Matched cut = match(substituted(as_lines(lexicon_, 3000), 5));
  EXPECT_EQ(cut.info.converged, 0);
  EXPECT_THAT(cut.info.verdict, AllOf(HasSubstr("has not converged"), Not(HasSubstr("no evidence"))));
}

TEST_P(CipherMatch, AKeyThatWasFittedBeforehandIsNoEvidence) {
  const Scratch scratch;
  const std::string path = scratch.path("key.json");
  const auto given_its_own_key = [&](const std::string& words) {
    options_.keys_path = nullptr;
    const Matched searched = match(words);
    must(gpu_cipher_key_write(searched.at(0).key, path.c_str()));
    options_.keys_path = path.c_str();
    const Matched given = match(words);
    EXPECT_EQ(given.at(0).hits, searched.at(0).hits);
    return given.info.significant != 0;
  };
  EXPECT_FALSE(given_its_own_key(as_lines(language(2, 40), 40)));
  EXPECT_TRUE(given_its_own_key(substituted(as_lines(lexicon_, 100), 5)));
}

TEST_P(CipherMatch, ASearchResumesToTheSameResultOnEveryDevice) {
  const Scratch scratch;
  const std::string path = scratch.path("checkpoint");
  const std::string words = as_lines(lexicon_, 8);
  options_.mode = GPU_CIPHER_MODE_SETS;
  options_.top = 3;
  options_.chains = 2;
  options_.rounds = 2;
  const Matched unbroken = match(words, cpu_context(1).get());
  const Pairs key = pairs_of(unbroken.at(0).key);
  EXPECT_EQ(unbroken.at(0).hits, hits_of(8, [&](int symbol) { return key.at({static_cast<char>('a' + symbol)}); }));
  options_.checkpoint_path = path.c_str();
  options_.rounds = 1;
  EXPECT_EQ(match(words).info.keys, unbroken.info.keys / 2);
  options_.rounds = 2;
  const Matched resumed = match(words);
  EXPECT_EQ(resumed.info.keys, unbroken.info.keys);
  EXPECT_EQ(resumed.controls(), unbroken.controls());
  for (int i = 0; i < 3; ++i) EXPECT_EQ(pairs_of(resumed.at(i).key), pairs_of(unbroken.at(i).key));

  EXPECT_THAT([&] { return match(as_lines(lexicon_, 9)); }, FailsWith("another search.*words"));
  scratch.write("checkpoint", "precious");
  EXPECT_THAT([&] { return match(words); }, FailsWith("no checkpoint"));
  EXPECT_EQ(scratch.read("checkpoint"), "precious");
}

}  // namespace
