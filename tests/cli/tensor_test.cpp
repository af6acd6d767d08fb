#include "tests/support/process.hpp"

namespace {

using namespace testing;

TEST_F(Cli, TensorAppliesOperationsToFilesOfAnyFormat) {
  scratch_.write("a.csv", "x,y,z\n1,2,3\n4,5,-6\n");
  scratch_.write("labels.txt", "2\n0\n");
  const auto apply = [&](const std::string& arguments) {
    return shell("gpucli tensor apply --quiet " + arguments).out;
  };
  EXPECT_EQ(json("gpucli tensor apply transpose a.csv --out t.npy")["shape"], (std::vector{3, 2}));
  EXPECT_EQ(apply("matmul a.csv t.npy"), "14 -4\n-4 77\n");
  EXPECT_EQ(apply("sum --axis -1 a.csv"), "6 3\n");
  EXPECT_EQ(apply("sum a.csv --axis 0,1"), "9\n");
  EXPECT_EQ(apply("argmax a.csv --axis 0"), "1 1 0\n");
  EXPECT_EQ(apply("add a.csv --value -1"), "0 1 2\n3 4 -7\n");
  EXPECT_EQ(apply("select a.csv labels.txt"), "3\n4\n");
  EXPECT_EQ(apply("reshape a.csv --shape -1,6"), "1 2 3 4 5 -6\n");
  EXPECT_EQ(apply("slice a.csv --axis 1 --start -1"), "3\n-6\n");
  EXPECT_EQ(apply("max_pool2d a.csv --stride 1"), "5 5\n");
  EXPECT_NEAR(json("gpucli tensor apply cross_entropy a.csv labels.txt")["values"][0], 0.860440, 1e-5);
}

TEST_F(Cli, TensorAppliesMasksOrdersAndLayers) {
  scratch_.write("a.csv", "3,-1\n0,2\n");
  scratch_.write("soft.csv", "0.5,0.5\n0.5,0.5\n");
  const auto apply = [&](const std::string& arguments) {
    return shell("gpucli tensor apply --quiet " + arguments).out;
  };
  EXPECT_EQ(json("gpucli tensor apply greater a.csv --value 0 --out mask.npy")["type"], "bool");
  EXPECT_EQ(apply("where mask.npy a.csv soft.csv"), "3 0.5\n0.5 2\n");
  EXPECT_EQ(apply("masked_fill a.csv mask.npy --value 7"), "7 -1\n0 7\n");
  EXPECT_EQ(apply("clamp a.csv --low 0"), "3 0\n0 2\n");
  EXPECT_EQ(apply("sort a.csv --descending"), "3 -1\n2 0\n");
  EXPECT_EQ(apply("top_k a.csv --k 1 --smallest"), "-1\n0\n");
  EXPECT_EQ(apply("pad a.csv --amounts 1,0 --mode circular"), "-1 3 -1\n2 0 2\n");
  EXPECT_EQ(apply("layer_norm a.csv --epsilon 0"), "1 -1\n-1 1\n");
  EXPECT_EQ(apply("attention a.csv a.csv a.csv mask.npy"), "3 -1\n0 2\n");
  EXPECT_NEAR(json("gpucli tensor apply cross_entropy a.csv soft.csv --reduction sum")["values"][0], 3.145078, 1e-5);
  EXPECT_NE(apply("dropout soft.csv --seed 1"), apply("dropout soft.csv --seed 2"));
}

TEST_F(Cli, TensorSaysThatAVectorInTextIsAColumn) {
  scratch_.write("a.csv", "1,2\n3,4\n");
  EXPECT_EQ(shell("gpucli tensor apply sum a.csv --axis 0 --out s.npy").err, "");
  EXPECT_THAT(shell("gpucli tensor apply sum a.csv --axis 0 --out s.csv").err, HasSubstr("as a column, [2, 1]"));
  EXPECT_THAT(shell("gpucli tensor apply softmax s.csv"), FieldsAre(2, "", HasSubstr("--axis 0")));
  EXPECT_EQ(shell("gpucli tensor apply softmax s.csv --axis 0").err, "");
}

TEST_F(Cli, TensorKeepsIntegersExact) {
  scratch_.write("days.csv", "20240101,4097\n");
  scratch_.write("small.csv", "4097\n");
  scratch_.write("mixed.csv", "20240101,0.5\n");
  const auto apply = [&](const std::string& arguments) {
    return shell("gpucli tensor apply --quiet " + arguments).out;
  };
  EXPECT_EQ(apply("transpose days.csv"), "20240101\n4097\n");
  EXPECT_EQ(apply("sum days.csv"), "20244198\n");
  EXPECT_EQ(apply("mul small.csv small.csv"), "16785409\n");
  EXPECT_EQ(apply("add small.csv --value 9007199254740993"), "9007199254745090\n");
  EXPECT_EQ(apply("mul small.csv --value 0.5"), "2048.5\n");
  EXPECT_EQ(apply("convert mixed.csv --type int64"), "20240101 0\n");
  EXPECT_EQ(apply("transpose mixed.csv --type float32"), "20240100\n0.5\n");
  const auto shown = json("gpucli tensor show days.csv");
  EXPECT_EQ(shown["values"], (std::vector{20240101, 4097}));
  EXPECT_EQ(shown["max"], 20240101);
  EXPECT_THAT(shell("gpucli tensor show mixed.csv"), FieldsAre(1, "", HasSubstr("--type")));
}

TEST_F(Cli, TensorShowsOneArrayOrSaysWhatIsWrong) {
  scratch_.write("a.txt", "1 2 3\n4 5 -6\n");
  scratch_.write("kept.npy", "precious");
  ASSERT_EQ(shell("gpucli tensor apply relu a.txt --out r.safetensors").status, 0);
  const auto shown = json("gpucli tensor show r.safetensors:tensor");
  EXPECT_EQ(shown["values"], (std::vector{1, 2, 3, 4, 5, 0}));
  EXPECT_EQ(shown["mean"], 2.5);
  EXPECT_THAT(shell("gpucli tensor show r.safetensors:other"), FieldsAre(1, "", HasSubstr("no array named 'other'")));
  EXPECT_THAT(shell("gpucli tensor apply matmul a.txt a.txt --out kept.npy"),
              FieldsAre(1, "", HasSubstr("[2, 3] and [2, 3]")));
  for (const char* wrong : {"add a.txt", "cube a.txt", "reshape a.txt", "relu a.txt --value 1", "sum a.txt --axis x"}) {
    EXPECT_EQ(shell(std::string("gpucli tensor apply ") + wrong).status, 2) << wrong;
  }
  EXPECT_EQ(scratch_.read("kept.npy"), "precious");
}

}  // namespace
