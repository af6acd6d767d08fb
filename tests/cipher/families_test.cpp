// Each family is enciphered here from its textbook definition, and must be found, named, read and translated.
#include <functional>
#include <numeric>

#include "tests/cipher/solving.hpp"
#include "tests/support/files.hpp"

namespace {

using namespace testing;

const std::string a_to_z = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// The keyword's different letters, and then the others.
std::string keyed(const std::string& keyword, const std::string& letters = a_to_z) {
  std::string alphabet;
  for (const char c : keyword + letters) alphabet.append(alphabet.find(c) == std::string::npos ? 1 : 0, c);
  return alphabet;
}

/// Each letter of the key is put under the first letter of the plain alphabet. All but capitals and small letters stay.
std::string slid(std::string text, const std::string& key, const std::string& plain = a_to_z,
                 const std::string& cipher = a_to_z) {
  std::size_t next = 0;
  for (char& c : text) {
    if (std::isalpha(c) == 0) continue;
    const char hidden =
        cipher[(plain.find(static_cast<char>(std::toupper(c))) + cipher.find(key[next++ % key.size()])) % 26];
    c = static_cast<char>(std::isupper(c) != 0 ? hidden : std::tolower(hidden));
  }
  return text;
}

/// The letters in the order of their ranks.
std::string sorted_by(const std::string& text, const std::function<int(int)>& rank) {
  std::vector<int> places(text.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, {}, rank);
  std::string moved;
  for (const int place : places) moved += text[place];
  return moved;
}

std::string in_a_spiral(const std::string& text, int width) {
  std::vector<std::string> rows;
  for (std::size_t at = 0; at < text.size(); at += width) rows.push_back(text.substr(at, width));
  std::string spiral;
  while (!rows.empty()) {
    spiral += rows[0];
    std::vector<std::string> turned(rows.size() > 1 ? rows[0].size() : 0);
    for (std::size_t row = 1; row < rows.size(); ++row) {
      for (std::size_t i = 0; i < turned.size(); ++i) turned[i] += rows[row][turned.size() - 1 - i];
    }
    rows = turned;
  }
  return spiral;
}

std::string with_fillers(const std::string& text) {
  std::string pairs;
  for (const char c : text) (pairs += pairs.size() % 2 == 1 && pairs.back() == c ? "X" : "") += c == 'J' ? 'I' : c;
  return pairs + (pairs.size() % 2 == 1 ? "X" : "");
}

std::string playfair(const std::string& pairs, const std::string& square) {
  std::string hidden;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const std::size_t a = square.find(pairs[i]);
    const std::size_t b = square.find(pairs[i ^ 1]);
    hidden +=
        square[a / 5 == b / 5 ? (a / 5 * 5) + ((a + 1) % 5) : (a % 5 == b % 5 ? (a + 5) % 25 : (a / 5 * 5) + (b % 5))];
  }
  return hidden;
}

class CipherFamilies : public Solving {
 protected:
  void SetUp() override {
    Solving::SetUp();
    options_.time_limit = HUGE_VAL;
    options_.rounds = 3;
    options_.chains = 8;
  }

  /// Returns the description of the key.
  std::string expect_read(const std::string& hidden, const std::string& plain, gpu_cipher_family family) {
    const Solved solved = solve(hidden);
    EXPECT_EQ(solved.plaintext(), plain);
    EXPECT_EQ(solved.info.family, family);
    EXPECT_EQ(solved.info.confident, 1) << solved.info.warnings;
    EXPECT_EQ(translated(hidden, solved.at(0).key), plain);
    return solved.at(0).description;
  }

  static std::shared_ptr<gpu_cipher_key> key_of(const Pairs& entries) {
    std::vector<const char*> names;
    std::vector<const char*> values;
    for (const auto& [name, value] : entries) {
      names.push_back(name.c_str());
      values.push_back(value.c_str());
    }
    return owned(gpu_cipher_key_destroy, gpu_cipher_key_create, std::ssize(names), names.data(), values.data());
  }

  const std::string short_ = letters_.substr(0, 120);
};

RUN_ON_BOTH(CipherFamilies);

TEST_P(CipherFamilies, ShiftsAndKeywordsAreRead) {
  EXPECT_EQ(expect_read(slid(short_.substr(0, 40), "H"), short_.substr(0, 40), GPU_CIPHER_FAMILY_CAESAR), "shift 7");
  std::string fives;
  for (int x = 0; x < 26; ++x) fives += a_to_z[5 * x % 26];
  EXPECT_EQ(expect_read(slid(short_, "I", a_to_z, fives), short_, GPU_CIPHER_FAMILY_AFFINE), "multiplier 5; shift 8");
  const std::string prose = passage.substr(0, 150);
  EXPECT_EQ(expect_read(slid(prose, "LANTERN"), prose, GPU_CIPHER_FAMILY_VIGENERE), "keyword LANTERN");
  EXPECT_EQ(
      expect_read(slid(short_, "STORM", a_to_z, {a_to_z.rbegin(), a_to_z.rend()}), short_, GPU_CIPHER_FAMILY_BEAUFORT),
      "keyword STORM");
  EXPECT_THAT(expect_read(slid(short_, "ISLAND" + short_), short_, GPU_CIPHER_FAMILY_AUTOKEY),
              StartsWith("keyword ISLAND"));
}

TEST_P(CipherFamilies, TheQuagmiresAreRead) {
  const std::string text = letters_.substr(0, 300);
  const std::string first = keyed("HARBOUR");
  const std::string second = keyed("WINDMILL");
  options_.rounds = 1;
  int type = 0;
  for (const auto& [plain, cipher] : {std::pair{first, a_to_z}, {a_to_z, first}, {first, first}, {first, second}}) {
    options_.family = ++type == 3 ? GPU_CIPHER_FAMILY_AUTO : GPU_CIPHER_FAMILY_QUAGMIRE;
    const std::string description = expect_read(slid(text, "GULLS", plain, cipher), text, GPU_CIPHER_FAMILY_QUAGMIRE);
    if (type < 4) {
      EXPECT_THAT(description, StartsWith("type " + std::to_string(type)));
    }
  }
}

TEST_P(CipherFamilies, QuagmireTwoNeedsNoKeyword) {
  options_.family = GPU_CIPHER_FAMILY_QUAGMIRE;
  expect_read(slid(letters_, "GULL", a_to_z, substituted(a_to_z, 7)), letters_, GPU_CIPHER_FAMILY_QUAGMIRE);
}

TEST_P(CipherFamilies, TranspositionsAreRead) {
  const std::string prose = passage.substr(0, 90);
  expect_read({prose.rbegin(), prose.rend()}, prose, GPU_CIPHER_FAMILY_REVERSAL);
  const auto zigzag = [](int i) { return std::min((i + 2) % 8, 8 - ((i + 2) % 8)); };
  EXPECT_THAT(expect_read(sorted_by(short_, zigzag), short_, GPU_CIPHER_FAMILY_RAIL_FENCE),
              EndsWith("rails 5; offset 2"));
  expect_read(in_a_spiral(short_, 10), short_, GPU_CIPHER_FAMILY_ROUTE);
  expect_read(sorted_by(short_, [](int i) { return (i % 11) + (i / 11); }), short_, GPU_CIPHER_FAMILY_ROUTE);
  // Turning a full grid, and then another.
  const std::string turned = sorted_by(short_, [](int i) { return (i % 8 * 100) - (i / 8); });
  expect_read(sorted_by(turned, [](int i) { return (i % 12 * 100) - (i / 12); }), short_, GPU_CIPHER_FAMILY_ROUTE);
  EXPECT_EQ(
      expect_read(sorted_by(short_, [](int i) { return "HARMONIES"[i % 9]; }), short_, GPU_CIPHER_FAMILY_COLUMNAR),
      "order 3 1 8 5 7 6 4 2 9");
}

TEST_P(CipherFamilies, SpacesAndPunctuationMayMoveWithTheLetters) {
  const std::string prose =
      "We are discovered, so flee at once to the river, where a boat will wait for you until dawn!";
  EXPECT_THAT(expect_read(sorted_by(prose, [](int i) { return std::min(i % 4, 4 - (i % 4)); }), prose,
                          GPU_CIPHER_FAMILY_RAIL_FENCE),
              EndsWith("rails 3; offset 0; spaces moved"));
  cribs_ = {"flee at once"};
  positions_ = {17};
  EXPECT_EQ(expect_read(sorted_by(prose, [](int i) { return "ZEBRAS"[i % 6]; }), prose, GPU_CIPHER_FAMILY_COLUMNAR),
            "order 6 3 2 4 1 5; spaces moved");
}

TEST_P(CipherFamilies, ATranspositionWhoseStartIsInDoubtIsNotConfident) {
  // One letter is over from the full rows, so turning the columns moves it to the front, where it reads as well.
  const std::string text = "HEHADNOTHINGLEFTBUTTHEHOUSEANDTHEGARDENBEHINDTHEWALLOFTHEMILLANDHERFATHERSLETTERS";
  options_.family = GPU_CIPHER_FAMILY_COLUMNAR;
  options_.top = 2;
  const Solved solved = solve(sorted_by(text, [](int i) { return "CHAMPIOD"[i % 8]; }));
  EXPECT_THAT((std::vector<std::string>{solved.at(0).plaintext, solved.at(1).plaintext}),
              UnorderedElementsAre(text, "S" + text.substr(0, 80)));
  EXPECT_THAT(solved.info.warnings, HasSubstr("another key reads nearly as well"));
}

TEST_P(CipherFamilies, AccentedLettersMayStandInClear) {
  model_ = nullptr;
  const std::string prose =
      "L'été dernier, après la fête du village, nous sommes allés jusqu'à la rivière où les pêcheurs réparaient déjà "
      "leurs filets à l'ombre des vieux chênes.";
  EXPECT_EQ(expect_read(slid(prose, "F"), prose, GPU_CIPHER_FAMILY_CAESAR), "shift 5");
  EXPECT_EQ(expect_read(slid(prose, "LUNE"), prose, GPU_CIPHER_FAMILY_VIGENERE), "keyword LUNE");
}

TEST_P(CipherFamilies, PlayfairIsReadWithItsFillers) {
  const std::string pairs = with_fillers(letters_.substr(0, 200));
  const std::string hidden = playfair(pairs, keyed("SEAWORTHY", "ABCDEFGHIKLMNOPQRSTUVWXYZ"));
  expect_read(hidden, pairs, GPU_CIPHER_FAMILY_PLAYFAIR);
  options_.family = GPU_CIPHER_FAMILY_PLAYFAIR;
  EXPECT_THAT(solve(hidden).at(0).words, StartsWith("THE KEXEPER OF THE LIGHTHOUSE HAD NOT"));
  EXPECT_THAT([&] { return solve("AA" + hidden); }, FailsWith("no double letter in a pair"));
}

TEST_P(CipherFamilies, ASubstitutionOnARouteIsRead) {
  const std::string text = letters_.substr(0, 300);
  expect_read(substituted(sorted_by(text, [](int i) { return i % 13; }), 2), text,
              GPU_CIPHER_FAMILY_TRANSPOSED_SUBSTITUTION);
  const Solved solved = solve(homophonic(in_a_spiral(letters_.substr(0, 480), 16), 20));
  EXPECT_EQ(solved.info.family, GPU_CIPHER_FAMILY_TRANSPOSED_SUBSTITUTION);
  EXPECT_EQ(solved.info.kind, GPU_CIPHER_KIND_HOMOPHONIC);
  EXPECT_GE(share_right(solved.plaintext(), letters_.substr(0, 480)), 0.97);
}

TEST_P(CipherFamilies, EachLanguageIsFoundAndItsWordsAreBroken) {
  model_ = nullptr;
  const std::pair<gpu_cipher_language, std::string> texts[] = {
      {GPU_CIPHER_LANGUAGE_DE,
       "DER ALTE MANN STAND AM FENSTER UND SAH AUF DIE STRASSE WO DIE KINDER MIT DEM HUND SPIELTEN"},
      {GPU_CIPHER_LANGUAGE_FR,
       "LE VIEIL HOMME REGARDAIT LA ROUTE PAR LA FENETRE PENDANT QUE LES ENFANTS JOUAIENT DANS LE JARDIN"},
      {GPU_CIPHER_LANGUAGE_ES,
       "EL VIEJO MIRABA EL CAMINO DESDE LA VENTANA MIENTRAS LOS MUCHACHOS JUGABAN CON EL PERRO"},
      {GPU_CIPHER_LANGUAGE_IT, "IL VECCHIO GUARDAVA LA STRADA DALLA FINESTRA MENTRE I RAGAZZI CORREVANO NEL GIARDINO"},
      {GPU_CIPHER_LANGUAGE_LA, "SENEX ANTE PORTAM STABAT ET MILITES QUI EX CASTRIS AD URBEM VENIEBANT DIU SPECTABAT"}};
  for (const auto& [language, words] : texts) {
    const Solved solved = solve(slid(letters_in(words), "KEY"));
    EXPECT_EQ(solved.info.language, language);
    EXPECT_EQ(solved.at(0).words, words);
  }
  const Solved solved = solve(substituted(texts[0].second, 5));
  EXPECT_EQ(solved.info.language, GPU_CIPHER_LANGUAGE_DE);
  EXPECT_EQ(solved.plaintext(), texts[0].second);
  options_.language = GPU_CIPHER_LANGUAGE_LA;
  options_.family = GPU_CIPHER_FAMILY_CAESAR;
  EXPECT_EQ(solve(short_).info.language, GPU_CIPHER_LANGUAGE_LA);
  model_ = owned(gpu_cipher_model_destroy, gpu_cipher_model_create_built_in, GPU_CIPHER_LANGUAGE_FR);
  EXPECT_THAT([&] { return solve(short_); }, FailsWith("a model or a language"));
}

TEST_P(CipherFamilies, AModelFoldsAccentsOntoItsAlphabet) {
  auto options = asked<gpu_cipher_model_options>(gpu_cipher_model_options_init);
  options.alphabet = "abcdefghijklmnopqrstuvwxyz";
  const char* corpus = "Süße Äpfel für das Œuvre";
  model_ = owned(gpu_cipher_model_destroy, gpu_cipher_model_create_with_options, 1, &corpus, &options);
  EXPECT_EQ(asked<gpu_cipher_model_info>(gpu_cipher_model_get_info, model_.get()).letter_count, 26);
  options_.family = GPU_CIPHER_FAMILY_CAESAR;
  const Solved solved = solve(slid("OEUVREFURSUSSEAPFEL", "F"));
  EXPECT_STREQ(solved.at(0).words, "OEUVRE FUR SUSSE APFEL");
  EXPECT_EQ(solved.info.language, GPU_CIPHER_LANGUAGE_AUTO);
  model_ = owned(gpu_cipher_model_destroy, gpu_cipher_model_create, 1, &corpus, 3, nullptr);
  EXPECT_THAT([&] { return solve(short_); }, FailsWith("alphabet is a to z"));
}

TEST_P(CipherFamilies, EncipheredSpacesAreFound) {
  std::string words = passage.substr(0, 200);
  std::erase_if(words, [](char c) { return std::ispunct(c) != 0; });
  std::string numbers;
  for (const char c : substituted(words, 3)) numbers += std::to_string(std::isalpha(c) != 0 ? std::toupper(c) : 17);
  const Solved solved = solve(numbers);
  EXPECT_EQ(solved.info.spaces, GPU_CIPHER_SPACES_ENCIPHERED);
  EXPECT_THAT(solved.at(0).words, StartsWith("THE KEEPER OF THE LIGHTHOUSE HAD NOT SPOKEN"));
}

TEST_P(CipherFamilies, NoiseAndOtherCiphersAreNotConfident) {
  std::mt19937 random(2);
  std::string shuffled = short_;
  std::ranges::shuffle(shuffled, random);
  options_.rounds = 1;
  // The last has a running key, which never repeats.
  for (const std::string& text : {shuffled, slid(short_, letters_.substr(300))}) {
    const Solved solved = solve(text);
    EXPECT_EQ(solved.info.confident, 0) << text;
    EXPECT_LT(solved.info.saving, 0);
    EXPECT_THAT(solved.info.warnings, HasSubstr("as a crib"));
  }
}

TEST_P(CipherFamilies, CribsHoldInEveryFamily) {
  const std::string hidden = slid(short_, "LANTERN");
  cribs_ = {"the keeper", "eleven days"};
  positions_ = {0, -1};
  expect_read(hidden, short_, GPU_CIPHER_FAMILY_VIGENERE);
  options_.family = GPU_CIPHER_FAMILY_VIGENERE;
  cribs_ = {"the keeper", "twelve days"};
  EXPECT_THAT(solve(hidden).info.warnings, HasSubstr("check the cribs"));
  options_.kind = GPU_CIPHER_KIND_SIMPLE;
  EXPECT_THAT([&] { return solve(hidden); }, FailsWith("are for substitutions"));
}

TEST_P(CipherFamilies, FixedWorkGivesOneAnswerOnAnyNumberOfThreads) {
  options_.rounds = 1;
  options_.top = 3;
  const std::string hidden = sorted_by(short_.substr(0, 40), [](int i) { return i * i % 41; });
  const Solved here = solve(hidden, GPU_CIPHER_SPACES_AUTO, cpu_context(3).get());
  const Solved there = solve(hidden, GPU_CIPHER_SPACES_AUTO, cpu_context(1).get());
  ASSERT_EQ(here.info.count, there.info.count);
  for (int i = 0; i < here.info.count; ++i) EXPECT_EQ(pairs_of(here.at(i).key), pairs_of(there.at(i).key));
}

TEST_P(CipherFamilies, ACheckpointKeepsTheRoundsAndTheBestKey) {
  const Scratch scratch;
  for (const std::string& hidden : {slid(short_, "LANTERN"), homophonic(letters_, 12)}) {
    const std::string path = scratch.path(std::to_string(hidden.size()));
    options_.checkpoint_path = path.c_str();
    const Solved first = solve(hidden);
    const Solved second = solve(hidden);
    EXPECT_GT(first.info.chains, 0);
    EXPECT_EQ(second.info.chains, 0);
    EXPECT_EQ(second.plaintext(), first.plaintext());
    EXPECT_THAT([&] { return solve(short_); }, FailsWith("another search, which differs in 'text'"));
  }
}

TEST_P(CipherFamilies, AnalysisGivesTheStatisticsAndTheFamily) {
  const auto analyze = [](const std::string& text) {
    return owned(gpu_cipher_analysis_destroy, gpu_cipher_analyze, text_of(text).get(), nullptr);
  };
  const auto info_of = [](const auto& analysis) {
    return asked<gpu_cipher_analysis_info>(gpu_cipher_analysis_get_info, analysis.get());
  };
  const auto tiny = analyze("AABBBCCC");
  EXPECT_DOUBLE_EQ(info_of(tiny).index_of_coincidence, (1 + 3 + 3) / 28.0);
  EXPECT_NEAR(info_of(tiny).entropy, 0.5 + (0.75 * std::log2(8 / 3.0)), 1e-12);
  const std::string text = letters_.substr(0, 400);
  const std::pair<std::string, gpu_cipher_family> cases[] = {
      {substituted(text, 1), GPU_CIPHER_FAMILY_SUBSTITUTION},
      {homophonic(text, 12), GPU_CIPHER_FAMILY_SUBSTITUTION},
      {slid(text, "LANTERN" + text), GPU_CIPHER_FAMILY_AUTOKEY},
      {slid(text, "GULLS", keyed("HARBOUR"), keyed("WINDMILL")), GPU_CIPHER_FAMILY_QUAGMIRE},
      {sorted_by(text, [](int i) { return "HARMONIES"[i % 9]; }), GPU_CIPHER_FAMILY_COLUMNAR},
      {playfair(with_fillers(text), keyed("SEAWORTHY", "ABCDEFGHIKLMNOPQRSTUVWXYZ")), GPU_CIPHER_FAMILY_PLAYFAIR}};
  for (const auto& [hidden, family] : cases) EXPECT_EQ(info_of(analyze(hidden)).families[0], family);
  EXPECT_EQ(info_of(analyze(slid(text, "LANTERN"))).periods[0], 7);
}

TEST_P(CipherFamilies, AKeyThatIsWrittenByHandTranslatesOrIsRefused) {
  EXPECT_EQ(translated("Lxfopv ef rnhr!", key_of({{"family", "vigenere"}, {"keyword", "lemon"}}).get()),
            "Attack at dawn!");
  EXPECT_EQ(translated("WECRLTEERDSOEEFEAOCAIVDEN",
                       key_of({{"family", "rail_fence"}, {"route", "rail_fence"}, {"rails", "3"}}).get()),
            "WEAREDISCOVEREDFLEEATONCE");
  const auto with = [](const Pairs& entries) {
    return [entries] { return translated("ABCDEFGH", key_of(entries).get()); };
  };
  EXPECT_THAT(with({{"family", "vigenere"}}), FailsWith("lacks its entry 'keyword'"));
  EXPECT_THAT(with({{"family", "enigma"}}), FailsWith("family is 'enigma'"));
  EXPECT_THAT(with({{"family", "columnar"}, {"order", "1 2 2"}}), FailsWith("has 2 twice"));
  EXPECT_THAT(with({{"family", "playfair"}, {"square", std::string(25, 'A')}}), FailsWith("a letter twice"));
  EXPECT_THAT(with({{"family", "route"}, {"route", "skip"}, {"step", "2"}, {"excess", "0"}, {"start", "0"}}),
              FailsWith("does not reach all"));
}

}  // namespace
