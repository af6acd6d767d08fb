#include "libgpu/io/records.hpp"

#include "libgpu/io/numbers.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::io {
namespace {

using namespace testing;
using Rows = std::vector<std::vector<double>>;

Rows numbers_in(std::string bytes) {
  const Text text = decode_text({.name = "file", .bytes = std::move(bytes)});
  Rows rows;
  for (Records records(text); records.next();) {
    rows.emplace_back();
    for (Index field = 0; field < records.size(); ++field) rows.back().push_back(records.finite(field, "a value"));
  }
  return rows;
}

std::string utf16(std::string_view ascii, bool big_endian, bool mark) {
  std::string bytes;
  if (mark) bytes = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char c : ascii) bytes += big_endian ? std::string{0, c} : std::string{c, 0};
  return bytes;
}

TEST(Records, EverySpellingOfATableGivesTheSameNumbers) {
  const std::string plain = "1 2 -0.5\n3 4 0.001\n";
  for (const std::string& spelling : std::vector<std::string>{plain,
                                                              "1 2 -0.5\r\n3 4 0.001\r\n",
                                                              "1 2 -0.5\r3 4 0.001\r",
                                                              "1 2 -0.5\r\r\n3 4 0.001",
                                                              "\xef\xbb\xbf" + plain,
                                                              utf16(plain, false, true),
                                                              utf16(plain, true, true),
                                                              utf16(plain, false, false),
                                                              "# caf\xe9\n" + plain,
                                                              "\n\n  1   2 -0.5  \n\n3 4 0.001\n \n",
                                                              "1\t2\t-0.5\n3\t4\t0.001\t\n",
                                                              "1,2,-0.5\n3,4,0.001\n,,\n",
                                                              "1, 2, -0.5\n3, 4, 0.001",
                                                              "1;2;-0,5\n3;4;0,001\n",
                                                              "1 2 -0,5\n3 4 0,001\n",
                                                              "+1 2.0 \u22120.5\n3 +4 1e-3\n",
                                                              "1 2 -5E\u221201\n3 4 .001",
                                                              "\"1\",\"2\",\"-0.5\"\n\"3\",\"4\",\"0.001\"\n",
                                                              "1,2,\"-0,5\"\n3,4,\"0,001\"\n",
                                                              "% a; b\n1 2 -0.5 # c, d\n// e\n3 4 0.001 # f; g\n",
                                                              "1,2,-0.5 # note\n3,4,0.001,\n",
                                                              "1\u00a02 -0.5\n3 4 0.001\x1a"}) {
    EXPECT_EQ(numbers_in(spelling), (Rows{{1, 2, -0.5}, {3, 4, 0.001}})) << spelling;
  }
}

TEST(Records, ThousandsAreReadOnlyWhereTheFileSettlesThem) {
  EXPECT_EQ(numbers_in("1 2,500\n2 0.5\n"), (Rows{{1, 2500}, {2, 0.5}}));
  EXPECT_EQ(numbers_in("1 2,500\n2 0,5\n"), (Rows{{1, 2.5}, {2, 0.5}}));
  EXPECT_EQ(numbers_in("1;1.234,5\n2;1 000\n"), (Rows{{1, 1234.5}, {2, 1000}}));
  EXPECT_THAT(error_of(Status::bad_file, [] { numbers_in("1 7\n2 2,500\n"); }),
              AllOf(HasSubstr("file:2"), HasSubstr("thousands")));
  EXPECT_THAT(error_of(Status::bad_file, [] { numbers_in("1;0,5\n2;2.500\n"); }), HasSubstr("thousands"));
}

TEST(Records, ErrorsNameTheLineWhateverEndsIt) {
  for (const char* text : {"1\n\n# c\nx\n", "1\r\n\r\n# c\r\nx", "1\r\r# c\rx\r"}) {
    EXPECT_EQ(error_of(Status::bad_file, [&] { numbers_in(text); }), "file:4: a value is 'x', which is not a number");
  }
  EXPECT_THAT(error_of(Status::bad_file, [] { numbers_in("1e999"); }), HasSubstr("finite"));
  EXPECT_THAT(error_of(Status::bad_file,
                       [] {
                         numbers_in(
                             std::string("\x7f"
                                         "ELF\0\0\1",
                                         7));
                       }),
              HasSubstr("not text"));
}

TEST(Records, NamesKeepTheirSpacesQuotesAndAccents) {
  for (const char* bytes : {"\"Z\xfcrich, \"\"CH\"\"\",New York,3\n", "Z\u00fcrich, \"CH\"\tNew York\t3\n"}) {
    const Text text = decode_text({.name = "file", .bytes = bytes});
    Records records(text);
    ASSERT_TRUE(records.next());
    ASSERT_EQ(records.size(), 3) << bytes;
    EXPECT_EQ(records.text(0), "Z\u00fcrich, \"CH\"");
    EXPECT_EQ(records.text(1), "New York");
  }
}

TEST(Numbers, RefuseWhatOnlyLooksLikeOne) {
  for (const char* text : {"", "-", "--1", "+-1", "1x", "1e", "0x10", "1,2,3", "12,34.5", "1 2"}) {
    EXPECT_FALSE(is_number(text)) << text;
  }
}

}  // namespace
}  // namespace libgpu::io
