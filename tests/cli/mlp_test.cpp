#include <fmt/core.h>

#include "tests/support/process.hpp"

namespace {

using namespace testing;

/// The class is the side of a line, and one of them is named as a formula.
std::string sides() {
  std::string text = "x,y,side\n";
  for (int row = 0; row < 200; ++row) {
    const int x = row * 37 % 101;
    const int y = row * 53 % 97;
    text += std::to_string(x) + ".5," + std::to_string(y) + (x > y ? ",=below\n" : ",above\n");
  }
  return text;
}

TEST_F(Cli, MlpTrainsEvaluatesAndPredicts) {
  scratch_.write("t.csv", sides());
  scratch_.write("new.csv", "y,x\n90,5\n5,90\n");
  const auto trained =
      json("gpucli mlp train t.csv --hidden 16,8 --optimizer adam --lr 0.02 --epochs 20 --out m --plot c.svg");
  EXPECT_EQ(trained["losses"].size(), 20);
  EXPECT_EQ(trained["widths"], (std::vector{2, 16, 8, 2}));
  EXPECT_GT(trained["test_accuracy"], 0.9);
  EXPECT_THAT(scratch_.read("c.svg"), HasSubstr("Test accuracy"));
  const auto judged = json("gpucli mlp eval m t.csv");
  EXPECT_EQ(judged["accuracy"],
            (judged["confusion"][0][0].get<double>() + judged["confusion"][1][1].get<double>()) / 200);
  EXPECT_EQ(json("gpucli mlp predict m new.csv --out p.csv")["predictions"],
            (std::vector<std::string>{"above", "=below"}));
  EXPECT_THAT(scratch_.read("p.csv"), MatchesRegex("prediction,p_=below,p_above\nabove,.*\n\"'=below\",.*\n"));
  EXPECT_THAT(shell("gpucli mlp eval m new.csv"), FieldsAre(1, "", HasSubstr("no labels")));
  EXPECT_THAT(shell("gpucli mlp train t.csv --epochs 2 --timing").out,
              ContainsRegex("epoch 2 .*test accuracy.*samples/s.*transfers"));
}

TEST_F(Cli, MlpPredictsNumbersAndKeepsIdentifiers) {
  std::string text = "id,x,note,double,shifted\n";
  for (int row = 0; row < 48; ++row) {
    const int x = row * 37 % 101;
    text += fmt::format("0{},{},=a,{}.5,{}.25\n", row + 100, x, 2 * x, 1000 - x);
  }
  scratch_.write("t.csv", text);
  scratch_.write("new.csv", "x,id,note\n50,0451,\"=1,2\"\n,,\n20,7.0,b\n");
  const auto trained = json("gpucli mlp train t.csv --label-column double,shifted --out m --plot c.svg");
  EXPECT_EQ(trained["task"], "regression");
  EXPECT_EQ(trained["recipe"], "auto");
  EXPECT_GT(trained["test_r2"], 0.98);
  EXPECT_LT(trained["test_rmse"], trained["baseline"].get<double>() / 5);
  EXPECT_EQ(trained["importances"][0]["column"], "x");
  EXPECT_THAT(scratch_.read("c.svg"), HasSubstr("Test R²"));
  EXPECT_THAT(shell("gpucli mlp eval m t.csv").out, ContainsRegex("R2 .*baseline.*target +shifted: R2"));

  const auto predicted = json("gpucli mlp predict m new.csv --keep id,note --out p.csv");
  EXPECT_NEAR(predicted["predictions"][0][0], 100.5, 5);
  EXPECT_NEAR(predicted["predictions"][2][1], 980.25, 3);
  EXPECT_EQ(predicted["kept"]["id"], (std::vector<std::string>{"0451", "", "7.0"}));
  EXPECT_THAT(scratch_.read("p.csv"), MatchesRegex("prediction_double,prediction_shifted,id,note\n"
                                                   "[0-9.,]*,0451,\"'=1,2\"\n[0-9.]*,[0-9.]*,,\n[0-9.,]*,7.0,b\n"));
  EXPECT_THAT(shell("gpucli mlp predict m new.csv --keep name"), FieldsAre(1, "", HasSubstr("no column 'name'")));
  EXPECT_THAT(shell("gpucli mlp train t.csv --resume m --epochs 20"), FieldsAre(1, "", HasSubstr("is an ensemble")));
}

TEST_F(Cli, MlpTrainsOneNetworkForAnyOfItsFlagsAndSaysWhenItHasLearntNothing) {
  std::string text = "x,label\n";
  for (int row = 0; row < 100; ++row) text += row % 4 == 0 ? "1,rare\n" : "1,common\n";
  scratch_.write("t.csv", text);
  for (const std::string flags : {"--recipe original", "--epochs 10", "--hidden 1024", "--optimizer sgd"}) {
    const auto trained = json("gpucli mlp train t.csv " + flags);
    EXPECT_EQ(trained["widths"], (std::vector{1, 1024, 2})) << flags;
    EXPECT_EQ(trained["baseline"], 0.75);
    EXPECT_EQ(trained["beats_baseline"], false);
  }
  EXPECT_THAT(shell("gpucli mlp train t.csv --epochs 1").out, HasSubstr("no better than the baseline"));
  EXPECT_THAT(shell("gpucli mlp train t.csv --epochs 1 --class-weights big=2"),
              FieldsAre(1, "", HasSubstr("no class")));
  EXPECT_THAT(shell("gpucli mlp train t.csv --epochs 100000000 --time-limit 0.05 --quiet").err,
              HasSubstr("time limit"));
}

TEST_F(Cli, MlpNeverTakesAKeptOrADroppedColumnForAFeature) {
  scratch_.write("t.csv", "a,b,target\n1,2,5.5\n0,3,3.5\n2,0,6.5\n");
  scratch_.write("named.csv", "a,b,target\n1,2,TBD\n");
  scratch_.write("bare.csv", "55,1,2\n");
  const std::string train = "gpucli mlp train t.csv --task regression --hidden 4 --holdout 0 --checkpoint m";
  ASSERT_EQ(shell(train).status, 0);
  EXPECT_THAT(shell("gpucli mlp predict m bare.csv --keep 0"), FieldsAre(1, "", HasSubstr("--ignore-columns")));
  EXPECT_EQ(json("gpucli mlp predict m bare.csv --keep 0 --ignore-columns 0")["predictions"],
            json("gpucli mlp predict m named.csv")["predictions"]);
  EXPECT_THAT(shell(train + " --ignore-columns b"), FieldsAre(1, "", HasSubstr("other columns")));
}

TEST_F(Cli, MlpJudgesOnAGpuWithoutStartingCublas) {
  if (json("gpucli info")["devices"].size() < 2) GTEST_SKIP() << "no CUDA GPU";
  scratch_.write("t.csv", sides());
  ASSERT_EQ(shell("(cat t.csv; for _ in $(seq 9); do tail -n +2 t.csv; done) >many.csv").status, 0);
  (void)json("gpucli mlp train t.csv --hidden 1024 --epochs 5 --device cpu --out m");
  const Outcome judged = shell("LD_DEBUG=files gpucli mlp eval m many.csv --device cuda --json");
  ASSERT_EQ(judged.status, 0) << judged.err;
  EXPECT_THAT(judged.err, AllOf(HasSubstr("libcuda.so"), Not(HasSubstr("libcublas.so"))));
  EXPECT_NEAR(nlohmann::json::parse(judged.out)["loss"], json("gpucli mlp eval m t.csv --device cpu")["loss"], 1e-5);
}

TEST_F(Cli, MlpResumesWithTheModelsOwnSettings) {
  scratch_.write("t.csv", sides());
  const std::string start = "gpucli mlp train t.csv --hidden 9 --momentum 0.8 --batch 7 --seed 3 ";
  ASSERT_EQ(shell(start + "--epochs 4 --out whole && " + start + "--epochs 2 --out half").status, 0);
  EXPECT_EQ(json("gpucli mlp train t.csv --resume half --epochs 4 --out half")["losses"].size(), 4);
  EXPECT_TRUE(scratch_.read("half") == scratch_.read("whole"));
  EXPECT_THAT(shell("gpucli mlp train t.csv --resume half --hidden 10"), FieldsAre(1, "", HasSubstr("has [9]")));
  EXPECT_THAT(shell("gpucli mlp train t.csv --resume half --plot half"), FieldsAre(2, "", HasSubstr("is an input")));
  EXPECT_THAT(shell("gpucli tensor apply relu half:0.weight --out half"), FieldsAre(2, "", HasSubstr("is an input")));
  EXPECT_THAT(shell("gpucli gemm multiply half half"), FieldsAre(1, "", HasSubstr("one array must be named")));
  EXPECT_TRUE(scratch_.read("half") == scratch_.read("whole"));
}

TEST_F(Cli, MlpIsNeverTestedOnRowsThatItMayHaveSeen) {
  scratch_.write("t.csv", sides());
  ASSERT_EQ(shell("(head -1 t.csv; tail -n +2 t.csv | tac) >reversed.csv").status, 0);
  EXPECT_EQ(json("gpucli mlp train t.csv --hidden 4 --epochs 1 --out m")["ending"], "finished");
  EXPECT_THAT(shell("gpucli mlp train t.csv --resume m --epochs 2").err, Not(HasSubstr("held back")));
  EXPECT_THAT(shell("gpucli mlp train reversed.csv --resume m --epochs 2"), FieldsAre(1, "", HasSubstr("--holdout 0")));
  EXPECT_EQ(json("gpucli mlp train reversed.csv --resume m --epochs 2 --holdout 0")["training_rows"], 200);
  EXPECT_THAT(shell("gpucli mlp train t.csv --test reversed.csv --holdout 0.5 --hidden 4").err,
              HasSubstr("rows held back are not used"));
}

TEST_F(Cli, MlpFlagsSettleAmbiguousTables) {
  scratch_.write("t.csv", "day,size,label\n01/02/2024,\"1,200\",a\n03/04/2024,7,b\n");
  scratch_.write("new.csv", "d,s\n05/06/2024,\"2,400\"\n");
  EXPECT_THAT(shell("gpucli mlp train t.csv"), FieldsAre(1, "", HasSubstr("--date-order")));
  EXPECT_THAT(shell("gpucli mlp train t.csv --date-order dmy"), FieldsAre(1, "", HasSubstr("--decimal")));
  EXPECT_EQ(
      json("gpucli mlp train t.csv --date-order dmy --decimal point --epochs 1 --test t.csv --out m")["test_rows"], 2);
  EXPECT_EQ(json("gpucli mlp predict m new.csv --header skip")["predictions"].size(), 1);
}

TEST_F(Cli, MlpGoesOnFromACheckpointAndLeavesAnyOtherFileAlone) {
  scratch_.write("xor.csv", "a,b,class\n0,0,n\n0,1,y\n1,0,y\n1,1,n\n");
  const std::string train = "gpucli mlp train xor.csv --hidden 8 --holdout 0 --optimizer adam --epochs ";
  EXPECT_EQ(json(train + "3 --checkpoint state")["steps"], 3);
  EXPECT_EQ(json(train + "5 --checkpoint state")["steps"], 2);
  EXPECT_EQ(json(train + "5 --out unbroken")["steps"], 5);
  EXPECT_EQ(scratch_.read("state"), scratch_.read("unbroken"));
  EXPECT_THAT(shell(train + "9 --checkpoint state --lr 0.5"), FieldsAre(1, "", HasSubstr("other settings")));
  scratch_.write("xor.csv", "a,b,class\n0,0,y\n0,1,y\n1,0,n\n1,1,n\n");
  EXPECT_THAT(shell(train + "9 --checkpoint state"), FieldsAre(1, "", HasSubstr("other training rows")));
  EXPECT_EQ(scratch_.read("state"), scratch_.read("unbroken"));
  scratch_.write("notes", "mine");
  EXPECT_THAT(shell(train + "5 --checkpoint notes"), FieldsAre(1, "", HasSubstr("notes")));
  EXPECT_EQ(scratch_.read("notes"), "mine");
  EXPECT_THAT(shell(train + "5 --out ./xor.csv"), FieldsAre(2, "", HasSubstr("is an input")));
  EXPECT_THAT(shell(train + "5 --out new --plot ./new"), FieldsAre(2, "", HasSubstr("two outputs")));
  EXPECT_THAT(shell("gpucli mlp train - --out xor.csv <xor.csv"), FieldsAre(2, "", HasSubstr("is an input")));
  EXPECT_THAT(shell("gpucli mlp train . --out notes"), FieldsAre(2, "", HasSubstr("is in the input folder")));
  EXPECT_THAT(scratch_.read("xor.csv"), StartsWith("a,b,class"));
}

TEST_F(Cli, MlpSavesOnCtrlCAndKeepsTheOldModelOnDivergence) {
  scratch_.write("t.csv", sides());
  scratch_.write("kept", "precious");
  EXPECT_THAT(shell("gpucli mlp train t.csv --lr 1e20 --out kept"), FieldsAre(1, "", HasSubstr("learning rate")));
  EXPECT_EQ(scratch_.read("kept"), "precious");
  // The signal follows the first epoch's line, however long the start takes.
  EXPECT_EQ(shell("gpucli mlp train t.csv --epochs 100000000 >log & for i in $(seq 600); do [ -s log ] && break; sleep "
                  "0.1; done; kill -INT $!; wait $!")
                .status,
            130);
  EXPECT_THAT(scratch_.read("log"), HasSubstr("--resume interrupted.safetensors"));
  EXPECT_GT(json("gpucli mlp eval interrupted.safetensors t.csv")["accuracy"], 0.6);
}

TEST_F(Cli, MlpKeepsAFinishedModelBesideAnInterruptedOne) {
  scratch_.write("t.csv", sides());
  ASSERT_EQ(shell("gpucli mlp train t.csv --epochs 2 --out m.safetensors --plot c.svg").status, 0);
  const std::string model = scratch_.read("m.safetensors");
  const std::string plot = scratch_.read("c.svg");
  for (const auto& [signal, name] : {std::pair<std::string, std::string>{"INT", "m.interrupted.safetensors"},
                                     {"TERM", "m.interrupted-2.safetensors"}}) {
    EXPECT_GT(shell("rm -f log; gpucli mlp train t.csv --epochs 100000000 --out m.safetensors --plot c.svg >log & for "
                    "i in $(seq 600); do "
                    "[ -s log ] && break; sleep 0.1; done; kill -" +
                    signal + " $!; wait $!")
                  .status,
              128);
    EXPECT_THAT(scratch_.read("log"), HasSubstr("--resume " + name));
    EXPECT_GT(json("gpucli mlp eval " + name + " t.csv")["accuracy"], 0.6);
  }
  EXPECT_TRUE(scratch_.read("m.safetensors") == model);
  EXPECT_EQ(scratch_.read("c.svg"), plot);
}

}  // namespace
