// Ciphertexts, keys and word lists as people write them.
#include <regex>

#include "tests/cipher/support.hpp"
#include "tests/support/files.hpp"

namespace {

using namespace testing;

/// Its length, its symbols, and whether it shows its words.
std::string reading_of(const std::string& content, const gpu_cipher_text_options* options = nullptr) {
  const auto text = owned(gpu_cipher_text_destroy, gpu_cipher_text_create_with_options, content.c_str(), options);
  const auto info = asked<gpu_cipher_text_info>(gpu_cipher_text_get_info, text.get());
  std::string summary = std::to_string(info.length) + ":";
  for (int64_t i = 0; i < info.symbol_count; ++i) summary += std::string(" ") + info.symbols[i];
  return summary + (info.spaces == GPU_CIPHER_SPACES_WORDS ? ", words" : "");
}

std::vector<std::string> list_in(const std::string& content, const gpu_cipher_words_options* options = nullptr) {
  const auto words = words_of(content, options);
  const auto info = asked<gpu_cipher_words_info>(gpu_cipher_words_get_info, words.get());
  return {info.words, info.words + info.count};
}

std::string translated(const std::string& content, const std::string& key_file) {
  const Scratch scratch;
  const auto key = owned(gpu_cipher_key_destroy, gpu_cipher_key_read, scratch.write("key", key_file).c_str());
  return testing::translated(content, key.get());
}

std::string wrapped(const std::string& run, std::size_t width) {
  std::string lines;
  for (std::size_t at = 0; at < run.size(); at += width) lines += run.substr(at, width) + "\n";
  return lines;
}

TEST(CipherReaders, TheKindOfSymbolIsFoundFromTheText) {
  EXPECT_EQ(reading_of("Abba cab, b'a abc!\r\nCabba.\r\n"), "17: a b c, words");
  EXPECT_EQ(reading_of("# from the paper\nABBA CAB BA ABC\n"), "12: A B C, words");
  EXPECT_EQ(reading_of("ABBAC ABBAA BCCAB\nBACAB AB"), "22: A B C");
  EXPECT_EQ(reading_of("aB#\\bA%aB\n#ab\\%AaBb\n"), "18: # % A B \\ a b");
  EXPECT_EQ(reading_of("a B # \\ b\n# a b \\ B\n"), "10: # B \\ a b");
  EXPECT_EQ(reading_of("53‡‡†305))6*;48"), "15: ) * 0 3 4 5 6 8 ; † ‡");
  EXPECT_EQ(reading_of("115 73 24 807\n7 73 115\n"), "7: 7 24 73 115 807");
  EXPECT_EQ(reading_of("Paper 2\n115, 73, 24, 807, 7, 73, 115,\n24, 24, 7."), "10: 7 24 73 115 807");
  EXPECT_EQ(reading_of("8-9 20-8-5-18-5"), "7: 5 8 9 18 20, words");
  EXPECT_EQ(reading_of("8 9 / 20 8 5 18 5"), "7: 5 8 9 18 20, words");
  EXPECT_EQ(reading_of("12321 32112 12313 221"), "18: 1 2 3");
  EXPECT_EQ(reading_of("👍🏽🇫🇷👍🏽👩‍🔬e\u0301é"), "6: é 🇫🇷 👍🏽 👩‍🔬");
}

TEST(CipherReaders, StraysAndSeparatorsDoNotChangeTheKind) {
  const std::string numbers = "115 73 24 807 7 73 115 24 24 7 115 73 24 807 7 73 115 24 24 7 115 73 24 807 7 73 115 ";
  for (const std::string& content : {numbers + "807?", "[" + numbers + "807]", numbers + "807\nSource: Beale Papers"})
    EXPECT_EQ(reading_of(content), "28: 7 24 73 115 807") << content;
  EXPECT_EQ(reading_of(".- -... / .- -... .- / -... .- .- / .- -..."), "10: .- -..., words");
  EXPECT_EQ(reading_of("♠♥♦ ♥♠♠♦, ♦♦♥♠♥ ♠♥."), "14: ♠ ♥ ♦, words");
  EXPECT_EQ(reading_of("A B / C A B / B A"), "7: A B C, words");
  EXPECT_EQ(reading_of("ABBAC ABBAA BCCAB BACAB AB\n\nABBAC ABBAA BCCAB BACAB CAB"), "45: A B C");
}

TEST(CipherReaders, NumbersThatCountTheLinesAreNoSymbols) {
  for (const char* content : {"1 ABBAC ABBAA\n2 BCCAB BACAB\n3 AB\n", "001: ABBAC ABBAA\n011: BCCAB BACAB\n\n021: AB",
                              " 9.\tABBAC ABBAA\n10.\tBCCAB BACAB\n11.\tAB"})
    EXPECT_EQ(reading_of(content), "22: A B C") << content;
  EXPECT_EQ(reading_of("1 7 9\n2 9 7\n3 7 7\n"), "9: 1 2 3 7 9");
  EXPECT_EQ(reading_of("1 a b\n2 b a\n4 a a\n"), "9: 1 2 4 a b");
}

TEST(CipherReaders, AStraySpaceLosesNoLine) {
  const std::string letters = substituted(letters_in(passage).substr(0, 300), 1);
  std::string signs = letters;
  for (std::size_t at = 0; at < signs.size(); at += 3) signs[at] = "#%+9/kq"[at % 7];
  for (const std::string& run : {letters, signs, letters_in(passage).substr(0, 300)}) {
    for (const std::size_t width : {12, 17, 40, 300}) {
      const std::string clean = wrapped(run, width);
      for (const std::size_t at : {std::size_t{1}, width / 2, width - 1, (width + 4) % 300, clean.size() - 3}) {
        for (const char* space : {" ", "\t", "\u00a0"})
          EXPECT_EQ(reading_of(std::string(clean).insert(at, space)), reading_of(clean)) << width << ", " << at;
      }
    }
  }
  EXPECT_EQ(reading_of(std::string(letters).insert(30, "\n").insert(14, " ")), reading_of(letters));
  EXPECT_EQ(reading_of(letters.substr(0, 60).insert(9, " ").insert(30, " ").insert(40, " ")),
            reading_of(letters.substr(0, 60)));
  EXPECT_THAT(reading_of("#" + wrapped(letters, 30)), StartsWith("300:"));
  std::string spaced;
  for (const char sign : signs) spaced += {sign == '/' ? '=' : sign, spaced.size() % 40 == 38 ? '\n' : ' '};
  EXPECT_EQ(reading_of(std::string(spaced).erase(3, 1)), reading_of(spaced));
}

TEST(CipherReaders, TitlesAreSkippedAndUnclearOnesRefused) {
  const std::string run = substituted(letters_in(passage).substr(0, 300), 1);
  std::string blocks = wrapped(run, 5);
  for (std::size_t at = 5; at < blocks.size(); at += 6) blocks[at] = at % 60 == 59 ? '\n' : ' ';
  for (const std::string& body : {wrapped(run, 30), blocks, run + "\n"}) {
    for (const std::string remark :
         {"THE SECOND MESSAGE\n", "Cryptogram:\n", "Puzzle no. 7\nFrom the evening paper\n\n", "# 1969\n", "```text\n",
          "#copied by hand\n"}) {
      EXPECT_EQ(reading_of(remark + body), reading_of(body)) << remark;
      EXPECT_EQ(reading_of(body + remark.substr(0, remark.find('\n'))), reading_of(body)) << remark;
    }
  }
  std::string unclear = "ДВЕ ЗАПИСКИ\n";
  for (const char c : wrapped(run, 30))
    unclear += c == '\n' ? "\n" : std::string{'\xd0', static_cast<char>(0x90 + c - 'A')};
  EXPECT_THAT([&] { reading_of(unclear); }, FailsWith(":1: .*--title-lines 1 to skip it, or 0 to keep it"));
  auto options = asked<gpu_cipher_text_options>(gpu_cipher_text_options_init);
  options.title_lines = 1;
  EXPECT_THAT(reading_of(unclear, &options), StartsWith("300:"));
  options.title_lines = 0;
  EXPECT_THAT(reading_of(unclear, &options), StartsWith("310:"));
  const std::string numbers = "115 73 24 807 7 73 115 24 24 7 115 73 24 807 7 73 115 24 24 7\n";
  EXPECT_THAT([&] { reading_of(numbers + "Page 2\n" + numbers); }, FailsWith(":2: 'Page 2'.*--symbols tokens"));
}

TEST(CipherReaders, IvtffsHeaderSaysWhichCharactersAreGlyphs) {
  const std::string line = "<f1r.1,@P0>  <%>!oy9.8a%m.[2|:3]o*.4o/\n/h#'<$>\n";
  for (const std::string header : {"#=IVTFF v101 2.0 M 6\n", ""})
    EXPECT_THAT(list_in(header + line), ElementsAre("!oy9", "8a%m", "2|o*", "4oh#'"));
  EXPECT_THAT(list_in("#=IVTFF Eva- 1.5\n<f1r.1,@P0;H> da!!in.ch%%y.o*l.ar\n"), ElementsAre("dain", "ar"));
  EXPECT_THAT(list_in("<f1r> {$I=H}\n<f1r.P.1;H> [d|s]ain-{plant}ol=\n"), ElementsAre("dain", "ol"));
  EXPECT_EQ(reading_of("#=IVTFF STA1 2.0 M 5\n<f1r.1,@P0> A1B2.[A1:A2]Ba\n"), "4: A1 B2 Ba, words");
  EXPECT_THAT([&] { list_in(line + "8am.oe\n"); }, FailsWith(":3: '8am.oe' has no locus"));
}

TEST(CipherReaders, IvtffGivesOneTranscribersLines) {
  const std::string file =
      "#=IVTFF Eva- 2.0\n<f1r.1,@P0;C> doin.al\n<f1r.1,@P0;H> dain.ol\n<f1r.2,+P0;H> chey\n"
      "<f1r.3,+P0;H> ar\n<f1r.3,+P0;C> or\n";
  EXPECT_THAT(list_in(file), ElementsAre("dain", "ol", "chey", "ar"));
  EXPECT_THAT(reading_of(file), StartsWith("12:"));
  auto options = asked<gpu_cipher_words_options>(gpu_cipher_words_options_init);
  options.transcriber = "C";
  EXPECT_THAT(list_in(file, &options), ElementsAre("doin", "al", "or"));
  options.transcriber = "F";
  EXPECT_THAT([&] { list_in(file, &options); }, FailsWith("no line by the transcriber 'F'; it has C, H"));
  EXPECT_THAT(list_in("<f1r.1,@P0;H> dain\n<f1r.2,+P0;C> ol\n"), ElementsAre("dain", "ol"));
}

TEST(CipherReaders, ATableGivesItsWordsAndCountsWhateverItsOtherColumns) {
  for (const char* content : {"cat,7,noun\nthe,1200,det\nof,30,prep\n",
                              "cat\tnoun\t7\nthe\tdet\t1200\nof\tprep\t30\n",
                              "cat 7 noun\nthe 1200 det\nof 30 prep\n",
                              "cat,7,0.01\nthe,1200,0.9\nof,30,0.02\n",
                              "cat;7;noun\nthe;1.200;det\nof;30;prep\n",
                              "cat,7,noun\nthe,1,200,det\nof,30,prep\n",
                              ",word,count\n0,cat,7\n1,the,1200\n2,of,30\n",
                              "1,cat,7\n2,the,1200\n3,of,30\n",
                              "Lexicon of 1900\npos,word,length,freq\nnoun,cat,3,7\ndet,the,3,1200\nprep,of,2,30\n",
                              "cat,,noun\nthe,1200,det\nof,30\n",
                              "cat\t7\ta small animal\nthe\t1200\tthe article\nof\t30\tfrom\n",
                              "\"cat\",\"0.5%\"\n\"the\",\"12%\"\n\"of\",\"3%\"\n",
                              "word,gloss\nthe,le\nof,de\ncat,chat\n",
                              "```tsv\ncat\t７\nthe\t1 200\nof\t30\nTotal\t1 237\n```",
                              "cat|7|noun\nthe|1200|det\nof|30|prep",
                              "cat: 7\nthe: 1200\nof: 30",
                              R"({"cat": 7, "the": 1200, "of": 30})",
                              "the,of,cat,the,of",
                              "the.of cat\nthe",
                              "the,closed\nof,closed\ncat,closed\n"}) {
    EXPECT_THAT(list_in(content), ElementsAre("the", "of", "cat")) << content;
  }
  EXPECT_THAT(list_in("the,1200,det"), ElementsAre("the"));
  EXPECT_THAT(list_in("nan,5\ninfinity,9\nnull,7\n"), ElementsAre("infinity", "null", "nan"));
  EXPECT_THAT(list_in("#oM 5\n8aM 9\n%aM 7\n"), ElementsAre("8aM", "%aM", "#oM"));
  EXPECT_THAT(list_in("1 The cat sat\n2 Of the mat and hat\n3 The end\n"), SizeIs(8));
  for (const char* content : {"a\t1\nice cream\t9\nb\t2\n", "a 1\nice cream 9\nb 2\n"})
    EXPECT_THAT(list_in(content), ElementsAre("ice", "cream", "b", "a")) << content;
  EXPECT_THAT(list_in("In 1492 he sailed\nOn 12 October he landed there\n"), SizeIs(7));
  const std::string pairs = "the,le\nof,de\ncat,chat\n";
  EXPECT_THAT([&] { list_in(pairs); }, FailsWith("2 columns.*--lexicon-column"));
  auto options = asked<gpu_cipher_words_options>(gpu_cipher_words_options_init);
  options.column = "1";
  EXPECT_THAT(list_in(pairs, &options), ElementsAre("le", "de", "chat"));
  options.column = "fr";
  EXPECT_THAT(list_in("en,fr\n" + pairs, &options), ElementsAre("le", "de", "chat"));
  EXPECT_THAT([&] { list_in(pairs, &options); }, FailsWith("no column 'fr'.*from 0 to 1"));
}

TEST(CipherReaders, IvtffGivesItsFirstReadings) {
  const std::string file =
      "#=IVTFF Eva- 2.0 M 5\n# a.comment\n<f1r>      <! $Q=A $P=A>\n"
      "<f1r.1,@P0>   <%>da[i:ii:r]n.ol,{ct}y<!a.note, with [signs>.o?l<->@254;ar\n"
      "<f1r.2,+P0>   [:y]ol.dain<$>\n";
  EXPECT_THAT(list_in(file), ElementsAre("dain", "ol", "cty", "@254;ar"));
  EXPECT_EQ(translated(file, "o U\nl P\n"), "____ up ___ u?p ___\nup ____");
  EXPECT_THAT([&] { list_in(file + "<f1r.3,+P0> o[a:o\n"); }, FailsWith(":6: a \\[ is never closed"));
}

TEST(CipherReaders, RunTogetherDigitsAreCutIntoGroups) {
  std::string pairs;
  std::string triples;
  for (const char c : letters_in(passage).substr(0, 45)) {
    pairs += std::to_string(c - 50);
    triples += std::to_string(c * 7);
  }
  const std::string apart = reading_of(std::regex_replace(pairs, std::regex(".."), "$& "));
  EXPECT_EQ(reading_of(pairs), apart);
  EXPECT_EQ(reading_of(wrapped(pairs, 25)), apart);
  EXPECT_EQ(reading_of(std::regex_replace(pairs, std::regex("....."), "$& ")), apart);
  EXPECT_EQ(reading_of(triples), reading_of(std::regex_replace(triples, std::regex("..."), "$& ")));
  EXPECT_EQ(
      reading_of(pairs.substr(0, 6) + " " + pairs.substr(6, 12) + " " + pairs.substr(18, 4) + " " + pairs.substr(22)),
      apart + ", words");
  EXPECT_THAT(reading_of(pairs + "1"), StartsWith("91: 0 1 2"));
}

TEST(CipherReaders, NamesOfSignsAreSymbolsAndARefrainIsNot) {
  std::string names;
  for (const char c : letters_in(passage))
    names += std::string(c % 2 == 0 ? "star" : "moon") + static_cast<char>(std::tolower(c)) + " ";
  EXPECT_THAT(reading_of(names), StartsWith(std::to_string(letters_in(passage).size()) + ": moona moonc"));
  std::string refrain;
  for (int i = 0; i < 30; ++i) refrain += "wkh vhd lv zlgh ";
  EXPECT_EQ(reading_of(refrain), "360: d g h k l v w z, words");
}

TEST(CipherReaders, ClearTextAroundACipherIsSkipped) {
  const std::string words = substituted(passage.substr(0, 220), 1);
  for (const std::string& pasted :
       {"The puzzle of the week\n" + words, words + "\nClue: Q equals T", "Ciphertext: " + words,
        "CRYPTOQUOTE\n" + words, "From the morning paper\n\n" + words + "\n\nThe answer will be printed next week."})
    EXPECT_EQ(reading_of(pasted), reading_of(words)) << pasted;
  const std::string run = substituted(letters_in(passage).substr(0, 80), 1);
  EXPECT_EQ(
      reading_of(
          run +
          "\n\nI found this in the drawer of an old writing desk,\nand I have not been able to read any part of it."),
      reading_of(run));
  EXPECT_THAT(reading_of(passage), StartsWith(std::to_string(letters_in(passage).size()))) << "all of it is clear";
}

TEST(CipherReaders, WordsAreChosenByPageAndCutIntoGlyphs) {
  const std::string file =
      "<f1r> <! $I=H $L=A>\n<f1r.1,@P0> chol.daiin\n<f2r> <! $I=H $L=B>\n<f2r.1,@P0> shedy\n<f2r.2,@P0> <@L=A>cthy\n"
      "<f3r> <! $I=S>\n<f3r.1,@P0> qokain\n";
  auto options = asked<gpu_cipher_words_options>(gpu_cipher_words_options_init);
  options.currier_language = "a";
  EXPECT_THAT(list_in(file, &options), ElementsAre("chol", "daiin", "cthy"));
  options.section = "stars";
  EXPECT_THAT([&] { list_in(file, &options); }, FailsWith("no page's header"));
  options.currier_language = nullptr;
  EXPECT_THAT(list_in(file, &options), ElementsAre("qokain"));
  EXPECT_THAT([&] { list_in("chol daiin", &options); }, FailsWith("only IVTFF has sections"));
  options.section = "plants";
  EXPECT_THAT([&] { list_in(file, &options); }, FailsWith("none of astronomical"));
  options.section = "H, stars";
  options.glyphs = "ch,sh,cth,in,iin";
  const auto words = words_of(file, &options);
  const auto info = asked<gpu_cipher_words_info>(gpu_cipher_words_get_info, words.get());
  EXPECT_THAT(std::vector<std::string>(info.letters, info.letters + info.letter_count),
              ElementsAre("a", "ch", "cth", "d", "e", "iin", "in", "k", "l", "o", "q", "sh", "y"));
}

TEST(CipherReaders, HebrewLosesItsPointsAndKeepsItsFinals) {
  const std::string verse = "עַל־פְּנֵ֣י הַמָּֽ\u200dיִם׃ עַל ׀";
  EXPECT_THAT(list_in(verse), ElementsAre("על", "פני", "המים"));
  const gpu_cipher_words_options merged{
      sizeof merged, GPU_CIPHER_SYMBOLS_AUTO, 1, 0, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr};
  EXPECT_THAT(list_in(verse, &merged), Contains("המימ"));
}

TEST(CipherReaders, WordListsComeCommonestFirst) {
  for (const char* content : {"the\nof\ncat\n", "word,count\r\ncat,1\r\nThe,9\r\nof,3\r\n",
                              "# words\n3\tof\n9\tthe\n1\tcat", "Of the cat, the. THE of", "998;of\n4 195;the\n2;cat",
                              "of\t998\nthe\t4,195\ncat\t2", "of,9\nthe,\"4,195\"\ncat,2"}) {
    EXPECT_THAT(list_in(content), ElementsAre("the", "of", "cat")) << content;
  }
  EXPECT_THAT(list_in("8aM\n4oH9\n8am\n"), ElementsAre("8aM", "4oH9", "8am"));
  EXPECT_THAT([] { list_in("\n\n"); }, FailsWith("empty"));
  std::string many;
  for (int i = 0; i < 70; ++i)
    many += std::string{'\xe4', static_cast<char>(0xb8 + (i / 64)), static_cast<char>(0x80 + (i % 64)), '\n'};
  EXPECT_THAT([&] { list_in(many); }, FailsWith("too many symbols, 70"));
}

TEST(CipherReaders, AKeyInAnyFormTranslatesInTheTextsLayout) {
  for (const char* key :
       {R"({"key": {"A": "h", "B": "I"}, "score": 1})", "a h\nb i\n", "cipher,plain\r\na,h\r\nb,i\r\n",
        "# mine\nA = H\nb -> i", "a,h,\n,,\nb,i,\n", "sep=,\n\"a\",\"h\"\nb ,i", "Plain,Cipher\nh,a\n# mine\ni,b",
        "A cipher\nletter symbol\nh a\ni b", "Caesar cipher\na h\nb i", "Plain text,Cipher text\nh,a\ni,b"}) {
    EXPECT_EQ(translated("Abba ab, ab!\nc", key), "Hiih hi, hi!\n_") << key;
  }
  EXPECT_THAT([] { translated("ab", "a hh\nb i"); }, FailsWith("key:1: 'a hh' is not a symbol and its letter"));
  EXPECT_EQ(translated("10 2\n10 3", "10 A\n2 B\n3 C"), "A B\nA C");
  EXPECT_EQ(translated("ab abab ba", "ab X\nabab Y\nba Z"), "X Y Z") << "the key shows that these are tokens";
  EXPECT_EQ(translated("a#A", "a x\n# y\nA z"), "xyz");
  EXPECT_THAT([] { translated("ab", "a h\nb i\na j"); }, FailsWith("key:3: 'a' stands for both"));
}

TEST(CipherReaders, AKeyHasUpToFourThousandSymbolsHoweverOftenEachIsGiven) {
  std::string key;
  for (int i = 0; i < 4000; ++i) key += std::to_string(i) + ' ' + static_cast<char>('A' + (i % 26)) + '\n';
  EXPECT_EQ(translated("3999 0 27 4000", key + key), "V A B _");
  EXPECT_THAT([&] { translated("0 1", key + "3999 Z"); }, FailsWith("key:4001: '3999' stands for both 'V' and 'Z'"));
  EXPECT_THAT([&] { translated("0 1", key + "4000 Z"); }, FailsWith("key:4001: there are too many symbols"));
}

}  // namespace
