#include "tests/support/process.hpp"

namespace {

using namespace testing;

constexpr const char* proverb =
    "Those who wait for the perfect moment to begin a letter will find that the post has already gone without it.";

TEST_F(Cli, CipherSolvesAndItsKeyTranslates) {
  scratch_.write("plain", proverb);
  ASSERT_EQ(shell("tr a-zA-Z d-za-cD-ZA-C <plain >hidden").status, 0);
  scratch_.write("short", "Wkrvh zkr zdlw");
  const auto solved =
      json("gpucli cipher solve --crib 'the post' --crib those@0 hidden --fix z=w --top 2 --key-out key.json");
  EXPECT_EQ(solved["plaintext"], proverb);
  EXPECT_EQ(solved["confident"], true);
  EXPECT_EQ(json("gpucli cipher solve short --family substitution --rounds 2")["confident"], false);
  EXPECT_EQ(solved["key"]["w"], "T");
  EXPECT_LT(solved["solutions"][1]["score"], solved["score"]);
  EXPECT_EQ(json("gpucli cipher translate hidden --key key.json")["text"], proverb);
  EXPECT_THAT(shell("gpucli cipher solve hidden --crib aaa@0"), FieldsAre(1, "", HasSubstr("contradicts")));
  EXPECT_EQ(json("gpucli cipher solve hidden --rounds 1000000 --time-limit 0.05")["ending"], "time_limit");
  EXPECT_EQ(shell("gpucli cipher solve hidden --crib a@b").status, 2);
  EXPECT_EQ(json("gpucli cipher model plain --order 3 --out own")["alphabet"], "abcdefghilmnoprstuwy");
  EXPECT_EQ(json("gpucli cipher solve hidden --model own")["plaintext"], proverb);
}

TEST_F(Cli, CipherFindsTheFamilyAndItsKeyTranslates) {
  std::string letters;
  std::string hidden;
  for (const char c : std::string_view(proverb))
    letters.append(std::isalpha(c) != 0 ? 1 : 0, static_cast<char>(std::tolower(c)));
  for (std::size_t i = 0; i < letters.size(); ++i)
    hidden += static_cast<char>('a' + ((letters[i] + "post"[i % 4] - (2 * 'a')) % 26));
  scratch_.write("hidden", hidden);
  const auto analysis = json("gpucli cipher analyze hidden");
  EXPECT_EQ(analysis["families"][0], "vigenere");
  EXPECT_EQ(analysis["periods"][0], 4);
  EXPECT_LT(analysis["index_of_coincidence"], 0.06);
  const auto solved = json("gpucli cipher solve hidden --key-out key.json --checkpoint state.json");
  EXPECT_EQ(solved["family"], "vigenere");
  EXPECT_EQ(solved["language"], "en");
  EXPECT_EQ(solved["plaintext"], letters);
  EXPECT_THAT(solved["words"].get<std::string>(), StartsWith("those who wait for the perfect moment"));
  EXPECT_EQ(json("gpucli cipher translate hidden --key key.json")["text"], letters);
  EXPECT_THAT(shell("gpucli cipher solve hidden --family vigenere --language en").out, HasSubstr("keyword POST"));
  EXPECT_EQ(shell("gpucli cipher solve hidden --language xx").status, 2);
}

TEST_F(Cli, CipherMatchScoresAFileOfKeysAgainstControls) {
  scratch_.write("words", "xy\nyx\nxxy\n");
  scratch_.write("lexicon", "ab\nbba\nc\n");
  scratch_.write("keys", "ac\nab\nb a\n");
  const auto matched = json("gpucli cipher match words --lexicon lexicon --exact --keys keys");
  EXPECT_EQ(matched["hits"], 2);
  EXPECT_EQ(matched["words"], 3);
  EXPECT_EQ(matched["converged"], true);
  EXPECT_EQ(matched["key"], (nlohmann::json{{"x", "b"}, {"y", "a"}}));
  EXPECT_EQ(matched["control_hits"].size(), 8);
  EXPECT_THAT(shell("gpucli cipher match words --lexicon lexicon --mode sets").out,
              ContainsRegex("3 of 3 words.*no better than its controls"));
  scratch_.write("other", "abc\ncab\n");
  const auto ranking = json("gpucli cipher match --lexicon other words --lexicon lexicon --mode anagram")["ranking"];
  ASSERT_EQ(ranking.size(), 2);
  EXPECT_GE(ranking[0]["lead"], ranking[1]["lead"]);
  EXPECT_EQ(ranking[ranking[0]["lexicon"] == "other" ? 1 : 0]["hits"], 3);
  scratch_.write("keys", "ab\nabc\n");
  EXPECT_THAT(shell("gpucli cipher match words --lexicon lexicon --keys keys"),
              FieldsAre(1, "", HasSubstr("keys:2: this key has 3 letters")));
}

}  // namespace
