// The forms of training data, what is learnt from them, and model files.
#include <fmt/core.h>

#include <cmath>
#include <regex>

#include "tests/mlp/support.hpp"

namespace {

using namespace testing;
using namespace std::string_literals;

/// Twelve rows of a number, a category, a constant and a class, through a format of {0} to {3}, and {4} for the row.
std::string rows_as(const std::string& format) {
  std::string text;
  for (int row = 0; row < 12; ++row) {
    text += fmt::format(fmt::runtime(format), row == 5 ? "" : fmt::format("{}", row * 1.5),
                        row % 3 == 0 ? "dark red" : "blue", 7, row < 6 ? "cat" : "dog", row);
  }
  return text;
}

template <class T>
std::string raw(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string idx(const std::vector<char>& shape, const std::string& values) {
  std::string bytes{0, 0, 8, static_cast<char>(shape.size())};
  for (const char length : shape) bytes += std::string{0, 0, 0, length};
  return bytes + values;
}

class MlpData : public WithTables {
 protected:
  const std::string clean_ = "size,colour,legs,kind\n" + rows_as("{0},{1},{2},{3}\n");
};

INSTANTIATE_TEST_SUITE_P(On, MlpData, Values("cpu"), [](const auto& target) { return target.param; });

TEST_P(MlpData, EverySpellingOfATableTrainsAlike) {
  const std::vector<double> expected = weights_from(table(clean_));
  EXPECT_EQ(expected.size(), 16 * 4);
  const auto replaced = [](const std::string& text, const char* from, const char* to) {
    return std::regex_replace(text, std::regex(from), to);
  };
  for (const std::string& text :
       {rows_as("{0},{1},{2},{3}\r\n"), "kind,size,colour,legs\n" + rows_as("{3},{0},{1},{2}\n"),
        rows_as("{3},{0},{1},{2}\n"), "size,label,colour,legs\n" + rows_as("{0},{3},{1},{2}\n"),
        "\xef\xbb\xbfMy four small pets\n\n# kept in 2020\n" + clean_, "Pets,,,\n" + clean_,
        ",size,colour,legs,kind\n" + rows_as("{4},{0},{1},{2},{3}\n"), "0,1,2,3\n" + rows_as("{0},{1},{2},{3}\n"),
        "size\tcolour\tlegs\tkind\n" + rows_as("{0}\t{1}\t{2}\t{3}\n"),
        "\"size\";\"colour\";\"legs\";\"kind\"\n" + replaced(rows_as("{0};\"{1}\";{2};\"{3}\";\n"), "\\.", ","),
        replaced(clean_, "\n,", "\nNA,"), "400,colour,410,kind\n" + rows_as("{0},{1},{2},{3}\n"),
        "#size,colour,legs,kind\n" + replaced(rows_as("{0},\"{1}\",{2},{3}\n"), "dark red", "dark;\nred"),
        "\"size\" \"colour\" \"legs\" \"kind\"\n" +
            replaced(rows_as("\"{4}\" {0} \"{1}\" {2} {3}\n"), "\"  ", "\" NA "),
        "id,size,colour,legs,kind\n" + rows_as("{4}7,{0},{1},{2},{3}\n"), replaced(clean_, "\n,", "\n-,"),
        clean_ + "3,blue,7,\n"}) {
    EXPECT_EQ(weights_from(table(text)), expected) << text;
  }
}

TEST_P(MlpData, InputsAreStandardisedByTheTrainingRowsAlone) {
  options_.limit = 4;
  const Model model = train(table("x,c,k,label\n1,a,5,p\n,b,5,q\n3,a,5,p\n8,,5,q\n1000,z,6,r\n"));
  const double deviation = std::sqrt(26.0 / 3);
  const Answers answers = predict(model, table("K,c,x\n9,B,6\n5,z,\n"));
  std::vector<double> expected =
      reference::probabilities(network_of(model), std::vector{static_cast<float>(2 / deviation), 0.0F, 1.0F, 0.0F});
  for (const double value : reference::probabilities(network_of(model), std::vector<float>(4)))
    expected.push_back(value);
  EXPECT_THAT(answers.probabilities(), Pointwise(FloatNear(1e-6), expected));
  EXPECT_THAT(answers.info.warnings, HasSubstr("column 'c' has values that training saw seldom or never"));
  EXPECT_EQ(answers.info.labelled, 0);
}

TEST_P(MlpData, ClassesAreSortedByValueAndThenByName) {
  EXPECT_THAT(classes_from("0.5,10\n1.5,3\n2.5,8\n3.5,3.0\n4.5,-1\n"), ElementsAre("-1", "3", "8", "10"));
  EXPECT_THAT(classes_from("cap,class\nflat,yes\nbell,None\nflat,yes\nbell,None\n"), ElementsAre("None", "yes"));
  EXPECT_THAT(classes_from("0.5,#f00,007\n1.5,#0f0,10\n"), ElementsAre("007", "10"));
  EXPECT_THAT(classes_from("tag,x,label\n#f00,0.5,a\nred,1.5,b\n#f00,2.5,c\nred,3.5,a\n"), ElementsAre("a", "b", "c"));
  std::string dark_pixels;
  for (int pixel = 0; pixel < 40; ++pixel) dark_pixels += ",0";
  EXPECT_THAT(
      classes_from(rows_as("{3}" + dark_pixels + ",0\n") + "cat" + dark_pixels + ",2\ndog" + dark_pixels + ",9\n"),
      ElementsAre("cat", "dog"));
  reading_.label_column = "1";
  EXPECT_THAT(classes_from(clean_), ElementsAre("blue", "dark red"));
}

TEST_P(MlpData, InfinityAmongWordsIsAWord) {
  EXPECT_THAT(classes_from("x,class\n1,CAV\n2,INF\n3,CAV\n4,INF\n"), ElementsAre("CAV", "INF"));
}

TEST_P(MlpData, AHeldBackShareTakesFromEachClassAndLeavesItARow) {
  options_.holdout = 0.5;
  const Model model = train(table(clean_ + "1,blue,7,owl\n"));
  EXPECT_EQ(info_of(model).training_rows, 7);
  EXPECT_EQ(info_of(model).test_rows, 6);
  EXPECT_EQ(info_of(model).classes, 3);
}

TEST_P(MlpData, NewTablesAreMatchedByNameOrPosition) {
  const Model model = train(table(clean_));
  const std::vector<float> expected = predict(model, table(clean_)).probabilities();
  for (const std::string& text : {rows_as("{0},{1},{2},{3}\n"), rows_as("{0},{1},{2}\n"),
                                  "note,legs,Colour,size\n" + rows_as("{3},{2},{1},{0}\n")}) {
    EXPECT_EQ(predict(model, table(text)).probabilities(), expected) << text;
  }
  EXPECT_EQ(predict(model, table("3,blue,7\n")).info.rows, 1);
  const Answers strange = predict(model, table("0,blue,7,owl\n"));
  EXPECT_EQ(strange.info.accuracy, 0);
  EXPECT_THAT(strange.info.warnings, HasSubstr("no class 'owl'"));
  const auto on = [&](const char* text) { return [=, this] { return predict(model, table(text)); }; };
  EXPECT_THAT(on("1,2\n3,4\n"), FailsWith("has 2 columns, but the model takes 3 features"));
  EXPECT_THAT(on("size,legs\n1,2\n"), FailsWith("no column 'colour'"));
  EXPECT_THAT(on("size,colour,legs\n1,blue,7\nbig,blue,7\n"), FailsWith("t.csv:3: column 'size' is 'big'"));
}

TEST_P(MlpData, ABadTableIsRefusedWithItsLineAndRemedy) {
  const auto on = [&](const std::string& text) { return [=, this] { return train(table(text)); }; };
  EXPECT_THAT(on(""), FailsWith("no rows"));
  EXPECT_THAT(on(clean_ + "3,blue"), FailsWith("t.csv:14: this row has 2 cells, but the table has 4"));
  EXPECT_THAT(on(clean_ + "3 kg,blue,7,cat\n"),
              FailsWith("t.csv:14: column 'size' holds numbers, but here it has '3 kg'.*--category-columns"));
  EXPECT_THAT(on(clean_ + "inf,blue,7,cat\n"), FailsWith("t.csv:14: .*it has 'inf'"));
  EXPECT_THAT(on("0.5,1.5\n2.5,3.5\n"), FailsWith("give --label-column"));
  reading_.label_column = "legs";
  EXPECT_THAT(on(clean_), FailsWith("a classifier needs two"));
  reading_.label_column = "breed";
  EXPECT_THAT(on(clean_), FailsWith("no column 'breed'.*'size', 'colour'"));
}

TEST_P(MlpData, EveryFormOfImagesTrainsAlike) {
  const std::vector<float> pixels{0, 9, 200, 4, 255, 3, 0, 1, 7, 7, 90, 2};
  const std::string bytes(pixels.begin(), pixels.end());
  options_.scaling = GPU_MLP_SCALING_SHARED;
  const std::vector<double> expected = weights_from(owned(
      gpu_mlp_data_destroy, gpu_mlp_data_create, 3, 4, pixels.data(), std::vector<int64_t>{3, 8, 3}.data(), nullptr));
  const auto folder = [&](const char* samples, const std::string& content, const char* labels,
                          const std::string& classes) {
    const Scratch own;
    own.write(samples, content);
    own.write(labels, classes);
    return read_data(own.path());
  };
  const std::string images = idx({3, 2, 2}, bytes);
  const std::string labels = idx({3}, "\3\10\3");
  EXPECT_EQ(weights_from(folder("train-images-idx3-ubyte", images, "train-labels-idx1-ubyte", labels)), expected);
  EXPECT_EQ(weights_from(folder("train-images.idx3-ubyte.gz", images, "train-labels.idx1-ubyte", labels)), expected);
  EXPECT_EQ(weights_from(folder("X_train.bin", raw(pixels), "y_train.bin", raw<int32_t>({3, 8, 3}))), expected);
  EXPECT_THAT([&] { folder("X_train.bin", raw(pixels).substr(4), "y_train.bin", raw<int32_t>({3, 8, 3})); },
              FailsWith("cut short"));
  EXPECT_THAT([&] { folder("train-images-idx3-ubyte", images, "train-labels-idx1-ubyte", idx({2}, "\3\10")); },
              FailsWith("has 3 samples, but .* has 2 labels"));
  EXPECT_THAT([&] { folder("X_train.bin", raw(pixels), "y_train.bin", raw<float>({3, 8, 3})); },
              FailsWith("must be int32"));
  EXPECT_THAT([&] { folder("a", "", "b", ""); }, FailsWith("holds no train-images"));

  const std::string array = scratch_.path("x.npy");
  ASSERT_OK(gpu_array_write(array.c_str(), 2, std::vector<int64_t>{3, 4}.data(), pixels.data()));
  EXPECT_THAT([&] { return train(read_data(array)); }, FailsWith("give --labels"));
  for (const std::string& content : {"3\n8\n3\n"s, "3 8 3"s, "id,y\n0,3\n1,8\n2,3\n"s,
                                     "ankle boot\nt shirt\nankle boot"s, idx({3, 2}, "\1\0\0\1\1\0"s)}) {
    const std::string path = scratch_.write("y", content);
    reading_.labels_path = path.c_str();
    EXPECT_EQ(weights_from(read_data(array, &reading_)), expected) << content;
  }
}

TEST_P(MlpData, AModelFileHoldsLinearLayersAndReadsBackWhole) {
  options_.optimizer = GPU_MLP_OPTIMIZER_ADAM;
  const Model model = train(table(clean_));
  const std::string bytes = bytes_of(model);
  EXPECT_THAT(bytes.substr(8),
              ContainsRegex(R"("0.weight":\{[^}]*"F32","shape":\[16,4\]\}.*"2.bias":\{[^}]*"shape":\[2\]\})"));
  const Model loaded = read_model(scratch_.path("model"));
  EXPECT_TRUE(bytes_of(loaded) == bytes);
  EXPECT_EQ(predict(loaded, table(clean_)).probabilities(), predict(model, table(clean_)).probabilities());

  const auto with = [&](const std::string& from, const std::string& to) {
    return
        [=, this] { read_model(scratch_.write("bad", std::string(bytes).replace(bytes.find(from), from.size(), to))); };
  };
  EXPECT_THAT(with(R"(version\":3)", R"(version\":4)"), FailsWith("version 4"));
  EXPECT_THAT(with(R"(column\":0)", R"(column\":9)"), FailsWith("out of range"));
  EXPECT_THAT(with(R"(\"classes)", R"(\"glasses)"), FailsWith("description is damaged"));
  EXPECT_THAT(with("[16,4]", "[4,16]"), FailsWith("no linear layer"));
  EXPECT_THAT([&] { read_model(scratch_.write("bad", bytes.substr(0, bytes.size() - 1))); }, FailsWith("cut short"));
}

TEST_P(MlpData, ABareStateDictionaryIsAModel) {
  const std::vector<float> values{1, 0, 0, 2};
  const std::vector<int64_t> shape{2, 2};
  const auto tensor = [&](int64_t rank) {
    return owned(gpu_tensor_destroy, gpu_tensor_create, context_, GPU_TENSOR_TYPE_FLOAT32, rank, shape.data(),
                 values.data());
  };
  const std::string path = scratch_.path("bare.safetensors");
  ASSERT_OK(gpu_tensor_file_write(path.c_str(), 2, std::vector{"weight", "bias"}.data(),
                                  std::vector{tensor(2).get(), tensor(1).get()}.data()));
  EXPECT_THAT(predict(read_model(path), table("2,1\n")).probabilities(),
              ElementsAre(FloatNear(0.731059, 1e-6), FloatNear(0.268941, 1e-6)));
}

}  // namespace
