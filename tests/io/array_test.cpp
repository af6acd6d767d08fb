#include "libgpu/io/array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "tests/support/files.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::io {
namespace {

using namespace testing;

template <class T>
std::string bytes_of(const std::vector<T>& values, bool big_endian = false) {
  std::string bytes;
  for (const T value : values) {
    auto raw = std::bit_cast<std::array<char, sizeof(T)>>(value);
    if (big_endian) std::ranges::reverse(raw);
    bytes.append(raw.begin(), raw.end());
  }
  return bytes;
}

std::string npy(std::string_view type, std::string_view shape, const std::string& data, bool fortran = false,
                char version = 1) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran ? "True" : "False", shape);
  const std::string length = bytes_of<std::uint32_t>({static_cast<std::uint32_t>(header.size())});
  return std::string("\x93NUMPY") + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + header + data;
}

Array<float> parse(std::string bytes) { return read_array<float>({.name = "file", .bytes = std::move(bytes)}); }

TEST(Arrays, EveryFormOfAMatrixReadsAlike) {
  for (const std::string& form : std::vector<std::string>{
           npy("<f4", "(2, 3)", bytes_of<float>({1, 2, 3, 4, 5, 6})),
           npy("<f4", "(2, 3)", bytes_of<float>({1, 4, 2, 5, 3, 6}), true),
           npy(">f8", "(2L, 3L)", bytes_of<double>({1, 2, 3, 4, 5, 6}, true), false, 2),
           npy("<i8", "(2,3)", bytes_of<std::int64_t>({1, 2, 3, 4, 5, 6}), false, 3),
           npy("|u1", "(2, 3)", "\1\2\3\4\5\6"),
           npy("<f2", "(2, 3)", bytes_of<std::uint16_t>({0x3c00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600})),
           "1 2 3\n4 5 6", "a,b,c\n1,2,3\n4,5,6\n", "My matrix\n\nx;y;z\n1;2;3\n4;5;6\n", ",0,1,2\n0,1,2,3\n1,4,5,6\n",
           ",a,b,c\nr,1,2,3\ns,4,5,6\n", "a b c\nr 1 2 3\ns 4 5 6\n", "\ta\tb\tc\n0\t1\t2\t3\n1\t4\t5\t6\n",
           ",2020,2021,2023\nr,1,2,3\ns,4,5,6\n", ",7,9,8\n1,1,2,3\n2,4,5,6\n"}) {
    const Array<float> array = parse(form);
    EXPECT_THAT(array.shape, ElementsAre(2, 3)) << form;
    EXPECT_THAT(array.values, ElementsAre(1, 2, 3, 4, 5, 6)) << form;
  }
}

TEST(Arrays, RankZeroEmptyAndFortranRankThree) {
  EXPECT_THAT(parse(npy("<f4", "()", bytes_of<float>({7}))).values, ElementsAre(7));
  EXPECT_THAT(parse(npy("<f4", "(0, 5)", "", true)).shape, ElementsAre(0, 5));
  EXPECT_THAT(parse(npy("|i1", "(2, 2, 2)", "\1\2\3\4\5\6\7\10", true)).values, ElementsAre(1, 5, 3, 7, 2, 6, 4, 8));
}

TEST(Arrays, DamageIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {npy("<f4", "(100000000000, 100000000000)", "1234"), "cut short"},
      {npy("<f4", "(100000000000, 100000000000, 0)", ""), "too large to address; the limit of their product is 2^56"},
      {npy("<c8", "(1,)", "12345678"), "'c8'"},
      {npy("<f4", "(-1,)", ""), "not a length"},
      {npy("<f8", "(1,)", bytes_of<double>({1e300})), "too large for float32"},
      {"\x93NUMPY\1", "cut short"},
      {"1 2 3\n4 5\n", "file:2: this row has 2 values"},
      {"1 oops 3\n4 5 6\n", "file:1: a value is 'oops'"},
      {"#DIV/0!,2\n3,4\n5,6\n", "file:1: this row has both text and numbers"},
      {",2\n3,4\n5,6\n", "--header yes"},
      {"1,,3\n4,5,6\n", "file:1: a value is missing"},
      {"1,2,3\n#N/A,5,6\n7,8,9\n", "file:2: a value is '#N/A'"},
      {"1\t\t3\n4\t5\t6\n", "file:1: a value is missing"},
      {"NA,1\n2,3\n4,5\n", "file:1: a value is 'NA'"},
      {"5%,1,2\n7%,3,4\n", "file:1: a value is '5%'"},
      {"1.200;12.500\n3.100;4.000\n", "thousands"},
      {"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 5\n", "Matrix Market"},
      {"nothing here\n", "no numbers"}};
  for (const auto& [bytes, message] : cases) {
    EXPECT_THAT(error_of(Status::bad_file, [&] { parse(bytes); }), HasSubstr(message));
  }
}

TEST(Arrays, AHeaderOfNumbersIsProvedOrAskedFor) {
  for (const char* text : {"0,1\n3.0,0.5\n4.0,2.5\n", "0\t1\n3.25\t0.5\n4.5\t2.5\n", "0;1\n3;0,5\n4;2,0\n",
                           "n,2020,2021\nr,3.0,4.0\ns,5.0,6.0\n"})
    EXPECT_THAT(parse(text).shape, ElementsAre(2, 2)) << text;
  for (const char* text : {"0,1\n3,4\n", "0,1,2\n5,3,4\n", "name,2020,2021\nr,3,4\n", "0,1\n0.1,0.995\n0.2,0.98\n"}) {
    EXPECT_THAT(error_of(Status::bad_file, [&] { parse(text); }), AllOf(HasSubstr("file:1"), HasSubstr("--header")));
    const auto rows = [&](Header header) {
      return read_array<float>({.name = "file", .bytes = text}, header).shape[0];
    };
    EXPECT_EQ(rows(Header::absent), std::ranges::count(std::string_view(text), '\n')) << text;
    EXPECT_EQ(rows(Header::present), rows(Header::absent) - 1) << text;
  }
  EXPECT_THAT(parse("0 1\n1 0\n").values, ElementsAre(0, 1, 1, 0));
  const Scratch scratch;
  for (const auto& values : {std::vector<float>{0, 1, 0.5, 2.5, 7.5, 1.5}, {2020, 2021, 3, 4, 5, 6}}) {
    write_array<float>(scratch.path("a.csv"), std::vector<Index>{3, 2}, values);
    EXPECT_EQ(parse(scratch.read("a.csv")).values, values);
  }
}

TEST(Arrays, TheHeadingsOfAnIndexAreKnown) {
  for (const char* heading : {"", "#", "index", "level_0", "unnamed: 0", "unnamed: 12", "unnamed: 0.1", "...1"})
    EXPECT_TRUE(heads_an_index(heading)) << heading;
  for (const char* heading : {"x", "id", "price index", "unnamed: ", "unnamed: 1st", "...", "# rooms"})
    EXPECT_FALSE(heads_an_index(heading)) << heading;
}

TEST(Arrays, AnIndexIsDroppedUnderItsHeading) {
  for (const char* text : {"Unnamed: 0,a,b\n0,5,6\n1,7,8\n", "...1;a;b\n;kg;m\n4;5;6\n2;7;8\n", "#,a,b\n1,5,6\n2,7,8\n",
                           ",Unnamed: 0,a,b\n0,0,5,6\n1,1,7,8\n", "level_0,index,0,1\n0,3,5,6\n1,9,7,8\n"})
    EXPECT_THAT(parse(text).values, ElementsAre(5, 6, 7, 8)) << text;
  EXPECT_THAT(parse("index,a\n0.5,6\n7,8\n").values, ElementsAre(0.5, 6, 7, 8));
  EXPECT_THAT(parse("# a\n0 6\n1 8\n").values, ElementsAre(0, 6, 1, 8));
}

TEST(Arrays, RowsAreDataWhateverTheirLabelsStartWith) {
  for (const char* text : {"tag,a,b\n#cats,1,2\n# a, b, c\ndogs,3,4\n", "%fat,1,2\n#f00,3,4\n", "1,2\n#5,6\n3,4\n",
                           "\"a\",\"b\"\n\"1\",1,2\n\"2\",3,4\n"})
    EXPECT_THAT(parse(text).values, ElementsAre(1, 2, 3, 4)) << text;
}

TEST(Arrays, ARowOfEmptyCellsIsSkippedWithAWarning) {
  EXPECT_THAT(parse("1,2\n,\n3,4\n").warnings, ElementsAre(HasSubstr("file:3: a row of empty cells")));
  EXPECT_THAT(parse("a,b\n1,2\n\n3,4\n,\n").warnings, IsEmpty());
}

TEST(Arrays, ReadBackExactlyFromEveryOutputFormat) {
  const Scratch scratch;
  const std::vector<float> values{0.1F, -1e-30F, 3e38F, 16777216, 1.0F / 3, 0};
  for (const char* name : {"a.npy", "a.csv", "a.TSV", "a.txt"}) {
    write_array<float>(scratch.path(name), std::vector<Index>{3, 2}, values);
    const Array<float> array = parse(scratch.read(name));
    EXPECT_THAT(array.shape, ElementsAre(3, 2)) << name;
    EXPECT_EQ(array.values, values) << name;
  }
}

}  // namespace
}  // namespace libgpu::io
