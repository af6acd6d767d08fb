// Amounts and dates.
#include <cmath>

#include "libgpu/io/amounts.hpp"
#include "libgpu/io/dates.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::io {
namespace {

TEST(Amounts, ReadCurrenciesPercentagesAndAccountingSigns) {
  for (const auto& [text, value, unit] :
       std::vector<std::tuple<const char*, double, const char*>>{{"$1,200.50", 1200.5, "$"},
                                                                 {"-$5", -5, "$"},
                                                                 {"$-5", -5, "$"},
                                                                 {"($5)", -5, "$"},
                                                                 {"$ (5)", -5, "$"},
                                                                 {"(2.25)", -2.25, ""},
                                                                 {"2.25-", -2.25, ""},
                                                                 {"1.200,5\u00a0€", 1200.5, "€"},
                                                                 {"EUR 3", 3, "€"},
                                                                 {"R$ 3,5", 3.5, "R$"},
                                                                 {"CHF 1'200", 1200, "CHF"},
                                                                 {"₹12,34,567", 1234567, "₹"},
                                                                 {"£1.5M", 1.5e6, "£"},
                                                                 {"$ -", 0, "$"},
                                                                 {"12.5%", 0.125, "%"},
                                                                 {"12,5 %", 0.125, "%"},
                                                                 {"(50%)", -0.5, "%"},
                                                                 {"+50%", 0.5, "%"}}) {
    const auto amount = parse_amount(text);
    ASSERT_TRUE(amount) << text;
    EXPECT_EQ(amount->by_point.value_or(amount->by_comma.value_or(NAN)), value) << text;
    EXPECT_EQ(amount->unit, unit) << text;
  }
  for (const char* text :
       {"", "$", "%", "-", "(-)", "--5", "(-5)", "$5%", "$5-$9", "1-2", "5k", "R12", "(a)", "$inf", "1,2,345"})
    EXPECT_FALSE(parse_amount(text)) << text;
}

// The seconds are those that GNU date gives.
TEST(Dates, EverySpellingGivesTheSameTime) {
  const std::vector<std::pair<double, std::vector<const char*>>> cases{
      {1709164800,
       {"2024-02-29", "2024/2/29", "2024.02.29", "20240229", "29 Feb 2024", "February 29th, 2024", "29-FEB-24",
        "29FEB2024", "Thursday, 29 February 2024", "2024年2月29日", "2024-02-29 12:00 AM"}},
      {1709217000,
       {"2024-02-29T14:30", "2024-02-29 14:30:00.000Z", "2024-02-29T20:00:00+05:30", "20240229T143000Z",
        "Feb 29, 2024 at 2:30 p.m.", "Thu, 29 Feb 2024 09:30:00 -0500", "Thu Feb 29 09:30:00 EST 2024",
        "29/Feb/2024:14:30:00 +0000", "[29/Feb/2024:07:30:00 -0700]"}},
      {1706745600, {"2024-02", "02/2024", "Feb 2024"}},
      {1711929600, {"2024Q2", "2024-Q2", "Q2 2024", "2Q2024"}},
      {-86400, {"1969-12-31", "31 Dec 69"}},
      {52200.25, {"14:30:00.25", "2:30:00,25 PM"}}};
  for (const auto& [seconds, spellings] : cases) {
    for (const char* text : spellings)
      EXPECT_THAT(parse_date(text).value_or(Date{}).readings, testing::Each(seconds)) << text;
  }
  EXPECT_THAT(parse_date("01/02/03").value_or(Date{}).readings,
              testing::ElementsAre(1044057600, 1041465600, 981158400));
  for (const char* text : {"2023-02-29", "13/13/2024", "1.2.10", "May", "SEPT2", "2024Q5", "Q1-10", "2024", "7590-01",
                           "25:00", "1:2", "555-12-3456", "a 2024-01-02", "10.0.0.1"})
    EXPECT_FALSE(parse_date(text)) << text;
}

}  // namespace
}  // namespace libgpu::io
