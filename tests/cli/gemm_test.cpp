#include "tests/support/process.hpp"

namespace {

using namespace testing;

TEST_F(Cli, GemmMultipliesFilesOfAnyFormat) {
  scratch_.write("a.csv", "x;y;z\r\n1;2;3\r\n4;5;6,5\r\n");
  scratch_.write("b.txt", "1 0 2\n0 1 2\n");
  scratch_.write("c.tsv", "10\t20\n30\t40\n");
  EXPECT_EQ(json("gpucli gemm multiply a.csv b.txt --transpose-b --out p.npy")["shape"], (std::vector{2, 2}));
  EXPECT_EQ(shell("gpucli gemm multiply p.npy c.tsv --transpose-a --quiet").out, "580 820\n620 880\n");
  ASSERT_EQ(shell("gpucli gemm multiply a.csv b.txt --transpose-b --c c.tsv --alpha 2 --out c.tsv").status, 0);
  EXPECT_EQ(scratch_.read("c.tsv"), "24\t36\n64\t76\n");
}

TEST_F(Cli, GemmRoundsNoOperand) {
  scratch_.write("small.csv", "4097\n");
  scratch_.write("large.csv", "1000000001\n");
  scratch_.write("half.csv", "4097.5\n");
  const auto product = [&](const std::string& arguments) {
    return shell("gpucli gemm multiply --quiet " + arguments).out;
  };
  EXPECT_EQ(product("small.csv small.csv"), "16785409\n");
  EXPECT_EQ(product("large.csv large.csv --c small.csv --alpha 2 --beta -1"), "2000000003999995905\n");
  EXPECT_EQ(product("half.csv half.csv"), "16789506.25\n");
  EXPECT_EQ(product("small.csv small.csv --type float32"), "16785408\n");
  EXPECT_EQ(json("gpucli gemm multiply half.csv half.csv --out p.safetensors")["type"], "float64");
  EXPECT_EQ(product("p.safetensors small.csv"), "68786607106.25\n");
  EXPECT_THAT(shell("gpucli gemm multiply large.csv large.csv --alpha 10"), FieldsAre(1, "", HasSubstr("int64 holds")));
}

TEST_F(Cli, GemmNamesBothShapesWhenTheyDoNotMatch) {
  scratch_.write("a.txt", "1 2 3\n4 5 6\n");
  scratch_.write("kept.txt", "precious");
  EXPECT_THAT(shell("gpucli gemm multiply a.txt a.txt --out kept.txt"),
              FieldsAre(1, "", HasSubstr("A, a.txt is 2 by 3, and B, a.txt is 2 by 3")));
  EXPECT_THAT(shell("gpucli gemm multiply a.txt a.txt --transpose-b --c a.txt"),
              FieldsAre(1, "", HasSubstr("C, a.txt is 2 by 3")));
  EXPECT_EQ(shell("gpucli gemm multiply a.txt a.txt --transpose-b --beta 2").status, 2);
  EXPECT_EQ(shell("gpucli gemm multiply a.txt a.txt --transpose-b --type float32 --alpha 1e40").status, 2);
  EXPECT_THAT(shell("gpucli gemm multiply a.txt a.txt --transpose-b --out c.mtx"), FieldsAre(1, "", HasSubstr(".mtx")));
  EXPECT_EQ(scratch_.read("kept.txt"), "precious");
}

TEST_F(Cli, GemmBenchValidatesEveryAlgorithmOfTheDevice) {
  const auto report = json("gpucli gemm bench --size 100 --reps 2 --algo all --rngseed 5 --streams 3");
  EXPECT_GE(report["results"].size(), report["device"] == "cpu" ? 1 : 9);
  for (const auto& result : report["results"]) {
    EXPECT_GT(result["gflops"], 0) << result;
    EXPECT_THAT(result["error"].get<double>(), AllOf(Gt(0), Lt(2e-6))) << result;
  }
  EXPECT_TRUE(json("gpucli gemm bench --validate=false")["results"][0]["error"].is_null());
  EXPECT_THAT(shell("gpucli gemm bench --algo 3 --device cpu"), FieldsAre(1, "", HasSubstr("needs a CUDA device")));
  EXPECT_EQ(shell("gpucli gemm bench --algo 12").status, 2);
}

TEST_F(Cli, GemmBenchWritesItsMismatchesAndFails) {
  const Outcome outcome = shell("gpucli gemm bench --tolerance 1e-12");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("gemmValidationFailure.txt"));
  EXPECT_THAT(scratch_.read("gemmValidationFailure.txt"), ContainsRegex("(float64|cuBLAS) gives"));
}

}  // namespace
