// Tables as people write them: headers, labels, amounts, dates and empty rows.
#include <fmt/chrono.h>

#include <array>
#include <cmath>
#include <functional>

#include "tests/mlp/support.hpp"

namespace {

using namespace testing;
using Cell = std::function<std::string(int)>;

std::string lines(int rows, const Cell& line) {
  std::string text;
  for (int row = 0; row < rows; ++row) text += line(row) + "\n";
  return text;
}

/// A column, and a label that alternates.
std::string labelled(const Cell& cell, char separator = ',', int rows = 40) {
  return fmt::format("v{}label\n", separator) + lines(rows, [&](int row) {
           return fmt::format(fmt::runtime(separator == '\t' ? "{}{}{}" : "\"{}\"{}{}"), cell(row), separator, row % 2);
         });
}

Cell cycle(const std::vector<const char*>& cells) {
  return [=](int row) { return cells[row % cells.size()]; };
}

/// Times that are 11 days and 5 hours apart, from 3 January 2021, through strftime.
Cell dates(const std::string& format, std::time_t step = (11 * 86400) + (5 * 3600), std::time_t shift = 0) {
  return [=](int row) {
    const std::tm time = fmt::gmtime(1609632000 + shift + (row * step));
    std::array<char, 64> text{};
    std::strftime(text.data(), text.size(), format.c_str(), &time);
    return std::string(text.data());
  };
}

class MlpTable : public WithTables {
 protected:
  auto refusal_of(const std::string& text) {
    return [=, this] { return train(table(text)); };
  }
  std::vector<float> answers_for(const Model& model, const std::string& text) {
    return predict(model, table(text)).probabilities();
  }
};

INSTANTIATE_TEST_SUITE_P(On, MlpTable, Values("cpu"), [](const auto& target) { return target.param; });

TEST_P(MlpTable, AHeaderMayStartAsACommentDoes) {
  const auto rows = [](const char* format) {
    return lines(20,
                 [&](int row) { return fmt::format(fmt::runtime(format), row * 0.75, row * 7 % 5 * 1.5, row % 2); });
  };
  const std::vector<float> expected =
      answers_for(train(table("a,x,label\n" + rows("{},{},{}"))), "a,x\n" + rows("{},{}"));
  for (const std::string name : {"% fat", "# rooms", "#rooms", "%", "// note", "\"# of rooms\""}) {
    const Model model = train(table("# by Ann, Bob, Cy\n" + name + ",x,label\n# a remark\n" + rows("{},{},{}")));
    EXPECT_EQ(answers_for(model, "x," + name + "\n" + rows("{1},{0}")), expected) << name;
  }
  for (const std::string& numpy : {"# a,x,label\n" + rows("{},{},{}"), "# a x label\n" + rows("{} {} {}")})
    EXPECT_EQ(answers_for(train(table(numpy)), "x,a\n" + rows("{1},{0}")), expected) << numpy;
}

TEST_P(MlpTable, NamesKeepTheirSpacesAboveTabsAndBelowATitle) {
  const Model model = train(table("Report 2024\n% fat,body mass,label\n1,2,0\n3,5,1\n"));
  const std::string rows = lines(40, [](int row) { return fmt::format("{}\t{}", row, row * 0.5); });
  EXPECT_EQ(answers_for(model, "body mass\t% fat\n" + rows), answers_for(model, "\"body mass\" \"% fat\"\n" + rows));
}

TEST_P(MlpTable, ARowMayStartAsACommentDoes) {
  for (const char* text : {"tag,n,label\n#cats,1,a\ndogs,2,b\n# see, also, this\n% off,3,a\n//cdn,4,b\n",
                           "#f00,1,a\n#0f0,2,b\n#f00,3,a\n#0f0,4,b\n",
                           "n\ttag\tlabel\n1\t#f00\ta\n2\t#0f0\tb\n#5\tred\ta\n3\t#f00\ta\n4\t#0f0\tb\n"}) {
    reading_.label_column = "last";
    const Model model = train(table(text));
    EXPECT_EQ(info_of(model).training_rows, 4) << text;
    EXPECT_EQ(info_of(model).features, 2) << text;
  }
}

TEST_P(MlpTable, AHeaderOfNumbersIsProvedOrAskedFor) {
  const std::string floats = lines(20, [](int row) { return fmt::format("{:.1f},{}", row * 0.5, row % 2); });
  const std::string integers = lines(20, [](int row) { return fmt::format("{},{}", row * 3 % 14, row % 2); });
  reading_.label_column = "last";
  EXPECT_EQ(info_of(train(table("0,1\n" + floats))).training_rows, 20);
  EXPECT_EQ(info_of(train(table("400,label\n" + floats))).training_rows, 20);
  EXPECT_THAT(refusal_of("0,1\n" + integers), FailsWith("t.csv:1: .*--header"));
  reading_.header = GPU_MLP_HEADER_NO;
  EXPECT_EQ(info_of(train(table("0,1\n" + integers))).training_rows, 21);
}

TEST_P(MlpTable, AColumnNamedAsTheLabelsIsThem) {
  for (const std::string name : {"label", "LABEL", "Target", "class", "Class Label", "y"}) {
    EXPECT_THAT(classes_from("a," + name + ",b\n0,2,0\n1,2.1,1\n0,2.21,0\n1,2,1\n"), ElementsAre("2", "2.1", "2.21"))
        << name;
  }
  const Model regression =
      train(table("a,target,b\n" + lines(60, [](int row) { return fmt::format("0.5,{},{}", row * 1.1, row % 2); })));
  EXPECT_STREQ(info_of(regression).target_names[0], "target");
  EXPECT_THAT(refusal_of(labelled([](int row) { return std::to_string(row); }) + "7,oops\n"),
              FailsWith("t.csv:42: .*'oops'"));
  EXPECT_THAT(refusal_of("label,class\na,b\nb,a\na,b\nb,a\n"), FailsWith("both .*--label-column"));
  EXPECT_THAT(refusal_of("kind,size,sex\na,1,f\nb,2,m\na,3,m\n"),
              FailsWith("'kind' or in column 'sex'; give --label-column"));
}

TEST_P(MlpTable, ClassesAndCategoriesStayAsTyped) {
  const auto classes = [&](const std::vector<std::string>& cells) {
    return classes_from("x,label\n" + lines(2 * static_cast<int>(cells.size()), [&](int row) {
                          return fmt::format("{}.5,{}", row, cells[row % cells.size()]);
                        }));
  };
  for (const auto& names : std::vector<std::vector<std::string>>{{"2.1", "2.10"},
                                                                 {"0451", "451"},
                                                                 {"1000", "1e3"},
                                                                 {"9007199254740992", "9007199254740993"},
                                                                 {"EU", "NA"},
                                                                 {"?", "None", "nan", "null", "some"},
                                                                 {"5%", "10%"}}) {
    EXPECT_EQ(classes(names), names);
  }
  const auto drinks = [&](const char* sometimes) {
    return table("x,drink,label\n" + lines(24, [&](int row) {
                   const char* word = row % 4 == 0 ? sometimes : "caf\u00e9";
                   return fmt::format("{}.5,{},{}", row, row % 3 == 0 ? "tea" : word, row % 2 == 1 ? "tea" : word);
                 }));
  };
  EXPECT_EQ(weights_from(drinks("cafe\u0301")), weights_from(drinks("caf\u00e9")));
  EXPECT_THAT(classes({"0", "1.0", "1", "NA"}), ElementsAre("0", "1"));
  EXPECT_THAT(classes({"\"no\"", "\"yes\"", "NA"}), ElementsAre("no", "yes"));

  options_.learning_rate = 1;
  for (const auto& [even, odd] : {std::pair{"0451", "451"}, {"NA", ""}, {"NA", "EU"}}) {
    const std::string text = labelled([&, a = even, b = odd](int row) { return row % 2 == 0 ? a : b; });
    EXPECT_EQ(predict(train(table(text)), table(text)).info.accuracy, 1) << even;
  }
}

TEST_P(MlpTable, AQuantityIsNotTakenForClasses) {
  const auto with = [](int count, int step, int start) {
    return "x,label\n" +
           lines(2000, [=](int row) { return fmt::format("{}.5,{}", row, start + (row % count * step)); });
  };
  options_.epochs = 0;
  EXPECT_EQ(info_of(train(table(with(300, 100, 15000)))).targets, 1);
  EXPECT_EQ(info_of(train(table(with(120, 1, 1900)))).targets, 1);
  EXPECT_EQ(classes_from(with(40, 1, 1900)).size(), 40);
  EXPECT_EQ(classes_from(with(300, 1, 0)).size(), 300);
  reading_.category_columns = "label";
  EXPECT_EQ(classes_from(with(300, 100, 15000)).size(), 300);

  std::vector<int64_t> prices(2000);
  for (int row = 0; row < 2000; ++row) prices[row] = 100 * (row % 300);
  const Data apart =
      owned(gpu_mlp_data_destroy, gpu_mlp_data_create_int64, 2000, 1, prices.data(), prices.data(), nullptr);
  EXPECT_EQ(info_of(train(apart)).targets, 1);
  options_.task = GPU_MLP_TASK_CLASSIFICATION;
  EXPECT_EQ(info_of(train(apart)).classes, 300);
}

TEST_P(MlpTable, RoundingNoiseIsConstantAndSmallMeasurementsAreNot) {
  const auto counts = [&](const char* even, const char* odd) {
    const Model model = train(table(labelled([&](int row) { return row % 2 == 0 ? even : odd; })));
    return answers_for(model, std::string("v\n") + even) != answers_for(model, std::string("v\n") + odd);
  };
  for (const gpu_mlp_scaling scaling : {GPU_MLP_SCALING_COLUMNS, GPU_MLP_SCALING_SHARED}) {
    options_.scaling = scaling;
    EXPECT_FALSE(counts("0.3", "0.30000000000000004"));
    EXPECT_FALSE(counts("100", "99.9999999999998"));
    EXPECT_FALSE(counts("0", "5.551115123125783e-17"));
    EXPECT_FALSE(counts("0.3", "0.30000001192092896"));
    EXPECT_FALSE(counts("-0.1", "-0.100000001"));
    EXPECT_FALSE(counts("0.3333333333333333", "0.3333333432674408"));
    EXPECT_TRUE(counts("1700000000", "1700000002.5"));
    EXPECT_TRUE(counts("2460000.25", "2460000.3"));
    EXPECT_TRUE(counts("1.6e-19", "3.2e-19"));
    EXPECT_TRUE(counts("1700000000.001", "1700000000.002"));
    EXPECT_TRUE(counts("1000000000000000", "1000000000000001"));
  }
}

TEST_P(MlpTable, WideNumbersInMemoryTrainAsFromAFile) {
  std::vector<int64_t> times(40);
  std::vector<int64_t> labels(40);
  for (int row = 0; row < 40; ++row) {
    times[row] = 1'700'000'000 + row;
    labels[row] = row % 2;
  }
  const std::vector<double> doubles(times.begin(), times.end());
  const auto expected = weights_from(table(labelled([&](int row) { return std::to_string(times[row]); })));
  EXPECT_EQ(
      weights_from(owned(gpu_mlp_data_destroy, gpu_mlp_data_create_int64, 40, 1, times.data(), labels.data(), nullptr)),
      expected);
  EXPECT_EQ(weights_from(owned(gpu_mlp_data_destroy, gpu_mlp_data_create_float64, 40, 1, doubles.data(), labels.data(),
                               nullptr)),
            expected);
}

TEST_P(MlpTable, FormattedNumbersAreNumbers) {
  const auto expected = weights_from(table(labelled(cycle({"1200", "-25", "0"}))));
  for (const auto& cells : std::vector<std::vector<const char*>>{{"$1,200", "-$25", "$0"},
                                                                 {"$ 1,200.00", "($25.00)", "$ -"},
                                                                 {"1.200,00 €", "-25,00 €", "0,00 €"},
                                                                 {"1,200.0", "(25)", "0"},
                                                                 {"USD 1200", "25- USD", "$0"}}) {
    for (const char separator : {',', ';', '\t'})
      EXPECT_EQ(weights_from(table(labelled(cycle(cells), separator))), expected) << cells[0] << separator;
  }
  const std::string percentages = labelled(cycle({"12.5%", "50 %", "-25%"}));
  EXPECT_EQ(weights_from(table(percentages)), weights_from(table(labelled(cycle({"0.125", "0.5", "-0.25"})))));
  EXPECT_THAT([&] { return answers_for(train(table(percentages)), "v\n12.5\n"); },
              FailsWith("trained on numbers in %"));
  EXPECT_THAT(refusal_of(labelled(cycle({"$1", "€2"}))), FailsWith("t.csv:3: .*one unit"));
  EXPECT_THAT(refusal_of(labelled(cycle({"1%", "2"}))), FailsWith("t.csv:3: .*one unit"));
  EXPECT_THAT(refusal_of(labelled([](int row) { return row % 3 == 0 ? "unknown" : std::to_string(row); })),
              FailsWith("has 'unknown'"));

  const std::string open = labelled(cycle({"1,200", "-25", "0"}));
  EXPECT_THAT(refusal_of(open), FailsWith("decimals or thousands; give --decimal"));
  reading_.decimal_mark = GPU_MLP_DECIMAL_POINT;
  const Model model = train(table(open));
  EXPECT_EQ(network_of(model)[0].weights, expected);
  reading_.decimal_mark = GPU_MLP_DECIMAL_AUTO;
  EXPECT_EQ(answers_for(model, "v\n\"1,200\"\n"), answers_for(model, "v\n1200\n"));
}

TEST_P(MlpTable, ThousandsAreNotTakenForDecimals) {
  const auto expected = weights_from(table(labelled(cycle({"850", "1200", "2500"}))));
  const std::string commas = labelled(cycle({"850", "1,200", "2,500"}), ';');
  const std::string points = labelled(cycle({"850", "1.200", "2.500"}), '\t');
  for (const std::string& text :
       {commas, points, labelled(cycle({"85", "1,200"}), ';'), std::string("a;v;label\n0,5;850;p\n1,5;1,200;q\n")})
    EXPECT_THAT(refusal_of(text), FailsWith("give --decimal")) << text;
  EXPECT_EQ(weights_from(table(labelled(cycle({"850", "1.200"})))),
            weights_from(table(labelled(cycle({"850", "1.2"})))));
  EXPECT_EQ(weights_from(table(labelled(cycle({"1,200", "2,500", "0"}), ';'))),
            weights_from(table(labelled(cycle({"1.2", "2.5", "0"})))));
  for (const auto& [text, mark] : {std::pair{commas, GPU_MLP_DECIMAL_POINT}, {points, GPU_MLP_DECIMAL_COMMA}}) {
    reading_.decimal_mark = mark;
    const Model model = train(table(text));
    EXPECT_EQ(network_of(model)[0].weights, expected);
    reading_.decimal_mark = GPU_MLP_DECIMAL_AUTO;
    EXPECT_EQ(answers_for(model, text), answers_for(model, labelled(cycle({"850", "1200", "2500"}))));
  }
}

TEST_P(MlpTable, NoIndexIsTrainedOn) {
  const auto features = [&](const std::string& header, int rows, const Cell& start) {
    const auto line = [&](int row) { return fmt::format("{},{}.5,{}", start(row), row % 7, row % 2); };
    return info_of(train(table(header + ",label\n" + lines(rows, line)))).features;
  };
  const Cell filtered = [](int row) { return std::to_string((3 * row) + 1); };
  for (const std::string name : {"...1", "X", "Unnamed: 0", "level_0"}) {
    EXPECT_EQ(features(name + ",v", 6, [](int row) { return std::to_string(row + 1); }), 1) << name;
    EXPECT_EQ(features(name + ",v", 40, filtered), 1) << name;
    EXPECT_EQ(features("," + name + ",v", 40, [&](int row) { return fmt::format("{},{}", row, filtered(row)); }), 1);
  }
  EXPECT_EQ(features(",v", 40, [](int row) { return std::to_string(row % 20); }), 1);
  EXPECT_EQ(features("...1,v", 40, [](int row) { return row == 5 ? "" : std::to_string(row); }), 1);
  EXPECT_EQ(features("X,Y", 40, filtered), 2);
  EXPECT_EQ(features("index,v", 40, [](int row) { return std::to_string(row * 3 % 5); }), 2);
}

TEST_P(MlpTable, DottedCodesAreCategoriesAndMeasurementsAreNot) {
  const auto inputs = [&](const Cell& cell) { return weights_from(table(labelled(cell, ',', 120))).size() / 16; };
  EXPECT_EQ(inputs(cycle({"2.1", "2.10", "2.2"})), 3);
  EXPECT_EQ(inputs([](int row) { return fmt::format("{}.{}", 1 + (row % 2), 1 + (row / 2 % 12)); }), 24);
  EXPECT_EQ(inputs(cycle({"2,1", "2,10"})), 2);
  EXPECT_EQ(inputs(cycle({"2", "2.0", "2.5"})), 1);
  EXPECT_EQ(inputs([](int row) { return row == 0 ? "5.10" : fmt::format("{}.{}", 4 + (row % 3), row % 10); }), 1);
  EXPECT_EQ(inputs(cycle({"5.1", "5.10", "5.25", "4.9", "5.05", "6.3", "5.75", "4.8", "5.5", "6", "6.15", "4.45", "5.6",
                          "5.95"})),
            1);
}

TEST_P(MlpTable, AMonthWithOneNumberIsADate) {
  const auto months = [](const char* format) { return labelled(dates(format, 2629800, 10 * 86400)); };
  const auto expected = weights_from(table(months("%Y-%m")));
  EXPECT_EQ(weights_from(table(months("%b-%y"))), expected);
  EXPECT_THAT(refusal_of(months("%y-%b")), FailsWith("a day or a year; give --date-order"));

  const auto days = [](const char* format) { return labelled(dates(format, 7 * 86400)); };
  const Model model = train(table(days("%d-%b")));
  EXPECT_EQ(answers_for(model, "v\n28-May\n"), answers_for(model, "v\n\"May 28\"\n"));
  EXPECT_NE(answers_for(model, "v\n21-May\n"), answers_for(model, "v\n28-May\n"));
  EXPECT_THAT(refusal_of(days("%b-%d")), FailsWith("a day or a year; give --date-order"));
  EXPECT_THAT([&] { return answers_for(train(table(days("%F"))), "v\n28-May\n"); }, FailsWith("without a year"));

  reading_.date_order = GPU_MLP_DATE_ORDER_DMY;
  EXPECT_EQ(weights_from(table(days("%b-%d"))), network_of(model)[0].weights);
  EXPECT_EQ(weights_from(table(months("%b-%y"))), expected);
  reading_.date_order = GPU_MLP_DATE_ORDER_YMD;
  EXPECT_EQ(weights_from(table(months("%y-%b"))), expected);
}

TEST_P(MlpTable, EverySpellingOfADateTrainsAlike) {
  constexpr std::time_t days = 11 * 86400;
  const auto expected = weights_from(table(labelled(dates("%F", days))));
  EXPECT_EQ(expected.size(), 16 * (1 + 7 + 12));
  for (const char* format : {"%Y/%m/%d", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%y", "%m/%d/%y", "%d %b %Y", "%B %-d, %Y",
                             "%d-%b-%y", "%Y%m%d", "%FT00:00:00Z"}) {
    for (const char separator : {',', '\t'})
      EXPECT_EQ(weights_from(table(labelled(dates(format, days), separator))), expected) << format << separator;
  }
  const auto with_hours = weights_from(table(labelled(dates("%F %T"))));
  EXPECT_GT(with_hours.size(), expected.size());
  EXPECT_EQ(weights_from(table(labelled(dates("%m/%d/%Y %I:%M %p")))), with_hours);
  EXPECT_EQ(weights_from(table(labelled(dates("%FT%T+02:00", days + (5 * 3600), 7200)))), with_hours);
}

TEST_P(MlpTable, TheWeekdayOfALaterDateIsKnown) {
  const auto days = [](int first) {
    return "day,label\n" + lines(140, [=](int row) {
             return dates("%F", 86400)(first + row) + ((first + row) % 7 == 0 ? ",sunday" : ",other");
           });
  };
  options_.learning_rate = 0.5;
  options_.epochs = 30;
  (void)bytes_of(train(table(days(0))));
  EXPECT_EQ(predict(read_model(scratch_.path("model")), table(days(60))).info.accuracy, 1);
}

TEST_P(MlpTable, TheOrderOfDayAndMonthIsNeverGuessed) {
  const auto monthly = [](int row) { return fmt::format("01/{:02}/{}", (row % 12) + 1, 2020 + (row / 12)); };
  EXPECT_THAT(refusal_of(labelled(monthly)), FailsWith("t.csv:3: .*--date-order"));
  EXPECT_THAT(refusal_of(labelled(dates("%y-%m-%d"))), FailsWith("--date-order"));
  EXPECT_THAT(refusal_of(labelled([](int row) { return row < 9 ? "13/01/2024" : "01/13/2024"; })),
              FailsWith("t.csv:11: .*another order"));
  EXPECT_THAT(refusal_of(labelled([](int row) { return fmt::format("31 Jan {}", 35 + row); })),
              FailsWith("four digits"));
  EXPECT_THAT(refusal_of(labelled(dates("%F")) + "2023-02-30,1\n"),
              FailsWith("holds dates, but here it has '2023-02-30'"));
  EXPECT_THAT([&] { return answers_for(train(table(labelled(dates("%F")))), "v\n01/02/2021\n"); },
              FailsWith("--date-order"));

  reading_.date_order = GPU_MLP_DATE_ORDER_DMY;
  (void)bytes_of(train(table(labelled(monthly))));
  reading_.date_order = GPU_MLP_DATE_ORDER_AUTO;
  const Model model = read_model(scratch_.path("model"));
  EXPECT_EQ(answers_for(model, "v\n01/02/2021\n"), answers_for(model, "v\n2021-02-01\n"));
  EXPECT_EQ(answers_for(model, "v\n01/20/2021\n"), answers_for(model, "v\n2021-01-20\n"));
}

TEST_P(MlpTable, PredictionsStandInLineWithEmptyRows) {
  const std::string clean = "a,b,label\n1,2,p\n3,5,q\n2,1,p\n4,4,q\n";
  const Model model = train(table(clean));
  const std::vector<float> expected = answers_for(model, "a,b\n1,2\nNA,NA\n3,4\n");
  for (const char* text : {"a,b\n1,2\n,\n3,4\n", "a;b\n1;2\n;\n\n3;4\n\n", "a\tb\n1\t2\n\t\n3\t4\n",
                           "1,2\n\"\",\"\"\n3,4", "b,a\nkg,kg\n2,1\n,\n4,3\n"})
    EXPECT_EQ(answers_for(model, text), expected) << text;
  EXPECT_EQ(answers_for(model, "a,b\n,\n1,2\n,\n"), answers_for(model, "a,b\nNA,NA\n1,2\nNA,NA\n"));
  EXPECT_EQ(weights_from(table(clean + ",,\n,,\n")), weights_from(table(clean)));
  const Model single = train(table("a,label\n1,p\n3,q\n"));
  for (const char* text : {"a\n1\n\n3\n\n", "a\n1\n\"\"\n3\n"})
    EXPECT_EQ(answers_for(single, text), answers_for(single, "a\n1\nNA\n3\n"));
}

TEST_P(MlpTable, ColumnsWithOtherNamesAreNotMatchedUnasked) {
  const Model model = train(table("a,b,label\n1,2,p\n3,5,q\n"));
  const std::vector<float> expected = answers_for(model, "a,b\n7,4\n");
  EXPECT_THAT([&] { return answers_for(model, "u,v\n7,4\n"); }, FailsWith("--header skip"));
  EXPECT_EQ(answers_for(model, ",0,1\n0,7,4\n"), expected);
  reading_.header = GPU_MLP_HEADER_SKIP;
  EXPECT_EQ(answers_for(model, "u,v\n7,4\n"), expected);
}

}  // namespace
