#include <array>
#include <cmath>

#include "tests/bindings/cpp/support.hpp"
#include "tests/support/files.hpp"

namespace {

using namespace testing;
using gpu::Index;
using gpu::Tensor;
namespace ising = gpu::ising;

using Cpp = Wrapped;
RUN_ON_BOTH(Cpp);

TEST_P(Cpp, ErrorsCarryTheirStatusAndAMovedHandleThrows) {
  try {
    (void)ising::Problem::read("no such file");
    FAIL();
  } catch (const gpu::Error& error) {
    EXPECT_EQ(error.status(), gpu::Status::io);
    EXPECT_THAT(error.what(), HasSubstr("no such file"));
  }
  const gpu::Context taken = std::move(context_);
  EXPECT_THAT([&] { context_.synchronize(); }, Refuses("context is NULL"));
  EXPECT_EQ(taken.info().device, GetParam() == "cpu" ? std::string("cpu") : "cuda:0");
  EXPECT_THAT([] { gpu::check_writable(std::string("a\0b", 3)); }, Refuses("zero byte"));
  EXPECT_THAT([] { gpu::Context({.device = ""}); }, Refuses("device is ''"));
}

TEST_P(Cpp, BuffersAndArraysRoundTrip) {
  const gpu::Buffer<float> buffer(context_, 3);
  std::vector<float> back(3);
  context_.copy(buffer.span(), std::vector<float>{1, 2, 3});
  context_.order_before(nullptr);
  context_.order_after(nullptr);
  context_.copy(std::span(back), buffer.span());
  const Scratch scratch;
  gpu::Array{.shape = {1, 3}, .values = back}.write(scratch.path("a.csv"));
  EXPECT_THAT(gpu::Array::read(scratch.path("a.csv")).values, ElementsAre(1, 2, 3));
  EXPECT_THAT([&] { (gpu::Array{.shape = {4}, .values = back}.write(scratch.path("b"))); }, Refuses("do not fill"));
}

TEST_P(Cpp, IsingSolvesStopsAndPassesOnWhatACallbackThrows) {
  const std::vector<Index> from{0, 1, 2, 3, 4};
  const std::vector<Index> to{1, 2, 3, 4, 0};
  const auto ring = ising::Problem::sparse(ising::Kind::maxcut, 5, from, to);
  const ising::Result result = solve(context_, ring, {.top = 2});
  EXPECT_EQ(result.objective(), 4);
  EXPECT_EQ(ring.evaluate(result.solution(1).values), 4);
  const Scratch scratch;
  ring.write(scratch.path("ring"));
  ring.write_solution(scratch.path("cut"), result.solution().values);
  EXPECT_EQ(ising::Problem::read(scratch.path("ring")).read_solution(scratch.path("cut")), result.solution().values);

  const auto large = ising::Problem::generate("maxcut", 500);
  std::stop_source stop;
  const auto request = [&](const gpu::Progress&) { stop.request_stop(); };
  const auto stopped = solve(context_, large, {.time_limit = 600, .monitor = {request, stop.get_token()}});
  EXPECT_EQ(stopped.ending(), ising::Ending::cancelled);
  EXPECT_EQ(large.evaluate(stopped.solution().values), stopped.objective());
  const auto complain = [](const gpu::Progress&) { throw std::domain_error("mine"); };
  EXPECT_THROW(solve(context_, large, {.time_limit = 600, .monitor = {complain}}), std::domain_error);
  EXPECT_THAT([&] { ising::Problem::dense(ising::Kind::qubo, 3, std::vector(8, 1.0)); }, Refuses("square"));
}

TEST_P(Cpp, IsingSamplesFromItsStartsAndStops) {
  const auto pair = ising::Problem::dense(ising::Kind::ising, 2, std::vector{0.0, 3.0, 3.0, 0.0});
  const ising::Values starts{1, 1, -1, -1};
  const ising::Samples cold = sample(context_, pair, 2, {.betas = {50}, .starts = starts});
  EXPECT_EQ(cold.values, starts);
  EXPECT_EQ(cold.objectives, std::vector(2, -3.0));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(sample(context_, pair, 2, {.monitor = {.stop = stop.get_token()}}).objectives.empty());
}

TEST_P(Cpp, ExpressionsMeanWhatTheySay) {
  ising::Model model(ising::Sense::maximize);
  const ising::Variable x = model.add_variable(-3, 9);
  const ising::Variable y = model.add_variable(0, 7);
  ising::Expression objective = ((x + 1) * (2 - y)) - (0.5 * x * x) + (9 * y);
  objective += objective;
  model.add_objective(objective);
  model.add_constraint((2 * x) + 1 >= y);
  model.add_constraint(x + y == 8);
  double best = -1e9;
  for (int whole = -3; whole <= 9; ++whole) {
    const double a = whole;
    const double b = 8 - a;
    if (b >= 0 && b <= 7 && (2 * a) + 1 >= b) best = std::max(best, 2 * (((a + 1) * (2 - b)) - (a * a / 2) + (9 * b)));
  }
  const ising::Answer answer = solve(context_, model).answer();
  EXPECT_TRUE(answer.feasible());
  EXPECT_EQ(answer.objective, best);
  EXPECT_EQ(answer[x] + answer[y], 8);
  EXPECT_EQ(model.decode(solve(context_, model.to_problem()).solution().values).objective, best);
  EXPECT_THAT(model.evaluate({0, 3}).violations, ElementsAre(2, 5));
  model.add_constraint(x * y * x <= 1);
  EXPECT_THAT(model.evaluate({5, 3}).violations, ElementsAre(0, 0, 74));
}

TEST_P(Cpp, GemmTakesLayoutsAndBatchesAndChecksItsSpans) {
  const std::vector<float> a{1, 2, 3, 4, 5, 6, 7, 8};
  const std::vector<float> b{1, 10, 100, 1000};
  std::vector<float> c(8, 1);
  gpu::gemm::multiply(context_, {.values = a, .rows = 2, .columns = 2, .stride = 4},
                      gpu::gemm::Matrix<const float>{b, 2, 2}.transposed(),
                      {.values = c, .rows = 2, .columns = 2, .stride = 4}, {.beta = 1, .batches = 2});
  EXPECT_THAT(c, ElementsAre(22, 2101, 44, 4301, 66, 6501, 88, 8701));
  EXPECT_THAT([&] { gpu::gemm::multiply(context_, {a, 5, 2}, {b, 2, 1}, {c, 5, 1}); }, Refuses("beyond its values"));
  EXPECT_EQ(name_of(gpu::gemm::Algorithm::tuned), "tuned");
}

TEST_P(Cpp, GemmBroadcastsAndTakesListsAndComplexValues) {
  namespace gemm = gpu::gemm;
  const std::vector<float> a{1, 2, 3, 4};
  const std::vector<float> b{1, 10, 100, 1000, 0, -1};
  std::vector<float> c(6);
  const gemm::Matrix<const float> rows{.values = a, .rows = 1, .columns = 2, .batches = {2, 1}};
  const gemm::Matrix<const float> columns{.values = b, .rows = 2, .columns = 1, .batches = {3}};
  gemm::multiply(context_, rows, columns, {.values = c, .rows = 1, .columns = 1, .batches = {2, 3}});
  EXPECT_THAT(c, ElementsAre(21, 2100, -2, 43, 4300, -4));
  EXPECT_THAT(
      [&] { gemm::multiply(context_, rows, columns, {.values = c, .rows = 1, .columns = 1, .batches = {3, 2}}); },
      Refuses("cannot be broadcast"));

  const std::span<float> results(c);
  const std::vector<gemm::Matrix<const float>> left{{a, 1, 2}, {std::span(b).subspan(4), 1, 2}};
  gemm::multiply_each<float>(context_, left, {{b, 2, 1}, {a, 2, 1}}, {{results.subspan(5), 1, 1}, {results, 1, 1}});
  EXPECT_THAT(c, ElementsAre(-2, 2100, -2, 43, 4300, 21));
  EXPECT_FALSE(gemm::beats_cublas<float>(context_, {a, 1, 2}, {b, 2, 1}, {c, 1, 1}));

  const std::vector<std::complex<float>> z{{1, 2}, {3, -1}};
  std::vector<std::complex<float>> norm(1);
  const gemm::Matrix<const std::complex<float>> column{z, 2, 1};
  gemm::multiply(context_, column.adjoint(), column, {norm, 1, 1}, {.alpha = 0, .alpha_imaginary = 2});
  EXPECT_EQ(norm[0], std::complex<float>(0, 30));
}

TEST_P(Cpp, GemmWeightsOutliveTheirMatrix) {
  std::vector<float> b{1, -10, 100, -1000};
  const gpu::gemm::Weights weights(context_, {b, 2, 2});
  b.assign(4, 0);
  const std::vector<float> a{1, 2};
  const std::vector<float> bias{0.5, 7};
  std::vector<float> c(2);
  gpu::gemm::multiply(context_, {a, 1, 2}, weights, {c, 1, 2},
                      {.bias = bias, .activation = gpu::gemm::Activation::relu});
  EXPECT_THAT(c, ElementsAre(201.5, 0));
  EXPECT_THAT([&] { gpu::gemm::Weights(context_, {b, 3, 2}); }, Refuses("beyond its values"));
}

static_assert(std::is_assignable_v<Tensor&, Tensor> && !std::is_assignable_v<Tensor, Tensor>);

TEST_P(Cpp, TensorOperatorsMatchTheirFormulas) {
  const Tensor a(context_, {2}, std::vector<float>{1, 4});
  const Tensor b(context_, {2}, std::vector<float>{2, -1});
  const auto expect = [](const Tensor& tensor, float first, float second) {
    EXPECT_THAT(tensor.values(), ElementsAre(FloatNear(first, 1e-5F), FloatNear(second, 1e-5F)));
  };
  expect((a + b) * (a - b) / b, -1.5, -15);
  expect((1 + (2 * a) - 4) / 2, -0.5, 2.5);
  expect(1 - (8 / -a), 9, 3);
  expect(pow(a, b) + pow(b, 2) + sqrt(a) + abs(b) + relu(b), 10, 4.25);
  expect(log(exp(b)) + tanh(b) + sigmoid(b), 3.844825F, -1.492653F);
  expect(exp(log_softmax(b)) + softmax(b), 1.905148F, 0.094852F);
  const Tensor square = gpu::concatenate({a, b}).reshape({2, 2});
  expect(matmul(square.transpose(), a), 9, 0);
  expect(square.sum({0}) + square.max({1}) + square.mean() + square.argmax({1}), 9.5, 6.5);
  expect(square.slice(1, 1).reshape({-1}), 4, -1);
  const Tensor image = Tensor::full(context_, {1, 3, 4}, 1);
  expect(max_pool2d(conv2d(image, Tensor::full(context_, {1, 1, 2, 1}, 3)), {2}).reshape({2}), 6, 6);
  Tensor out = a.clone();
  out -= b;
  gpu::div(out, b, out);
  expect(out, -0.5, -5);
  expect(Tensor::from_dlpack(context_, out.to_dlpack()), -0.5, -5);
  EXPECT_THAT([&] { Tensor(context_, {3}, std::vector<float>{1}); }, Refuses("do not fill"));
}

TEST_P(Cpp, ARecordedStepDescendsAndAFailedRecordingEnds) {
  Tensor x = Tensor::full(context_, {}, 0).set_requires_grad();
  EXPECT_FALSE(x.grad());
  gpu::Optimizer optimizer({x}, {.learning_rate = 0.25});
  EXPECT_THROW(gpu::Recording(context_, [] { throw std::domain_error("mine"); }), std::domain_error);
  gpu::Recording step(context_, [&] {
    optimizer.zero_grad();
    pow(x - 8, 2).backward();
    optimizer.step();
  });
  step.replay();
  EXPECT_EQ(x.item(), 6);
  {
    const gpu::NoGrad no_grad(context_);
    EXPECT_EQ((x * 2).info().requires_grad, 0);
  }
  EXPECT_NE((x * 2).info().requires_grad, 0);
  const Scratch scratch;
  gpu::TensorFile::write(scratch.path("x"), {"x"}, {x});
  EXPECT_EQ(gpu::TensorFile(scratch.path("x")).tensor(context_, "x").item(), 6);
}

TEST_P(Cpp, AnMlpTakesWideNumbersAndTables) {
  using gpu::mlp::ColumnKind;
  const std::vector<Index> labels{0, 0, 1, 1};
  const std::vector<Index> times{1'700'000'000, 1'700'000'001, 1'700'000'002, 1'700'000'003};
  const std::vector<double> doubles(times.begin(), times.end());
  const std::vector<double> places{0, 0, 1, 1};
  const auto accuracy = [&](const gpu::mlp::Data& data) {
    const gpu::mlp::Model model =
        train(context_, data, {.hidden = std::vector<Index>{}, .epochs = 50, .learning_rate = 1, .holdout = 0});
    return predict(context_, model, data).info().accuracy;
  };
  EXPECT_EQ(accuracy({4, 1, times, labels}), 1);
  EXPECT_EQ(accuracy({4, 1, doubles, labels}), 1);
  EXPECT_EQ(accuracy(gpu::mlp::Data::from_table(
                {.kinds = {ColumnKind::category}, .values = places, .words = {"0451", "451"}, .labels = labels})),
            1);
}

TEST_P(Cpp, AnMlpLearnsResumesAndReportsEpochs) {
  const gpu::mlp::Data data(4, 2, std::vector<float>{0, 0, 0, 1, 1, 0, 1, 1}, std::vector<Index>{5, 7, 7, 5});
  std::vector<Index> seen;
  const gpu::mlp::Model begun =
      train(context_, data, {.hidden = {{500}}, .epochs = 2, .holdout = 0, .on_epoch = [&](const auto& epoch) {
                               seen.push_back(epoch.number);
                             }});
  EXPECT_THAT(seen, ElementsAre(1, 2));
  const gpu::mlp::Model model = train(context_, data, {.epochs = 100, .resume = &begun});
  EXPECT_EQ(model.layer(0).weights.size(), 1000);
  EXPECT_EQ(model.epoch(1).loss, begun.epoch(1).loss);
  EXPECT_THAT(model.classes(), ElementsAre("5", "7"));
  EXPECT_THAT(predict(context_, model, data).predicted(), ElementsAre(0, 1, 1, 0));
  EXPECT_THROW(train(context_, data, {.holdout = 0, .on_epoch = [](const auto&) { throw std::domain_error("mine"); }}),
               std::domain_error);
}

TEST_P(Cpp, CiphersAreSolvedTranslatedAndMatched) {
  namespace cipher = gpu::cipher;
  const std::string plain =
      "the only way to read a secret letter well is to count how often each of its signs will come after another";
  std::string hidden = plain;
  for (char& letter : hidden) letter = letter == ' ' ? ' ' : static_cast<char>(letter + 1);
  const cipher::Text text(hidden);
  const cipher::Solution best =
      solve(context_, text, cipher::Model::english(), {.cribs = {{"the", 0}}, .fixed = {{"p", "o"}}}).solution();
  EXPECT_EQ(best.plaintext, plain);
  EXPECT_EQ(text.translate(best.key).plaintext, plain);

  const cipher::Text shifted("uiftijqxjmmmfbwfuifibscpvsbuebxo");
  const cipher::Solutions read = solve(context_, shifted);
  const auto [letters, key, score] = read.solution();
  EXPECT_EQ(letters, "theshipwillleavetheharbouratdawn");
  EXPECT_EQ(read.words(), "the ship will leave the harbour at dawn");
  EXPECT_EQ(read.description(), "shift 1");
  EXPECT_EQ(read.family(), cipher::Family::caesar);
  EXPECT_EQ(read.language(), cipher::Language::en);
  EXPECT_EQ(analyze(shifted).families().at(0), cipher::Family::caesar);

  const cipher::Words words("ab\nbc\n");
  const std::array<std::uint8_t, 6> keys{0, 2, 1, 0, 1, 2};
  const cipher::Match found = match(context_, words, cipher::Words("xy\nyz\n"), {.controls = 0, .keys = keys}).match();
  EXPECT_EQ(found.index, 1);
  EXPECT_THAT(found.translations, ElementsAre("xy", "yz"));
  std::array<cipher::LetterSet, 1> result{};
  cipher::translate_sets(context_, 3, cipher::pack_sets(3, std::vector<std::uint8_t>{1, 0, 1}),
                         std::vector<cipher::LetterSet>{2, 1, 4}, result);
  EXPECT_THAT(cipher::unpack_sets(3, result), ElementsAre(0, 1, 1));
}

}  // namespace
