// gpucli demo: each engine on generated input whose answer is known.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <random>

#include "gpu/gpu.hpp"
#include "session.hpp"

namespace gpucli {
namespace {

struct Outcome {
  std::string engine;
  std::string summary;
  bool correct = false;
  double seconds = 0;
};

/// Edges across a hidden partition are positive and the rest negative, so no cut beats the sum of the positive ones.
Outcome cut_a_planted_graph(Session& session) {
  constexpr std::int64_t vertices = 2000;
  constexpr std::int64_t edges = 20000;
  std::mt19937_64 random(session.flags().seed);
  std::vector<std::uint64_t> side(vertices);
  std::ranges::generate(side, [&] { return random() % 2; });
  std::vector<std::int64_t> rows(edges);
  std::vector<std::int64_t> columns(edges);
  std::vector<double> weights(edges);
  for (std::int64_t edge = 0; edge < edges; ++edge) {
    rows[edge] = static_cast<std::int64_t>(random() % vertices);
    columns[edge] = static_cast<std::int64_t>(random() % vertices);
    weights[edge] = side[rows[edge]] != side[columns[edge]] ? 1 : -1;
  }
  const auto optimum = static_cast<double>(std::ranges::count(weights, 1));

  const auto problem = gpu::ising::Problem::sparse(gpu::ising::Kind::maxcut, vertices, rows, columns, weights);
  const auto result = gpu::ising::solve(session.context(), problem, {.seed = session.flags().seed});
  const auto info = result.info();
  return {.engine = "ising",
          .summary = fmt::format("a graph of {} vertices and {} edges: cut {}, planted optimum {}", vertices, edges,
                                 format_number(info.objective), format_number(optimum)),
          .correct = info.objective == optimum,
          .seconds = info.seconds};
}

/// Sums of small integers are exact in float32, and the row sums of A B must be A times the row sums of B.
Outcome multiply_integers(Session& session) {
  constexpr std::int64_t n = 1024;
  std::mt19937_64 random(session.flags().seed);
  std::vector<float> a(n * n);
  std::vector<float> b(n * n);
  std::vector<float> c(n * n);
  for (auto* matrix : {&a, &b}) std::ranges::generate(*matrix, [&] { return static_cast<float>(random() % 19) - 9; });
  const auto multiply = [&] { gpu::gemm::multiply(session.context(), {a, n, n}, {b, n, n}, {c, n, n}); };
  multiply();  // Loads the libraries that it needs.
  const double seconds = seconds_of(multiply);

  std::vector<double> b_sums(n);
  std::vector<double> differences(n);
  for (std::int64_t at = 0; at < n * n; ++at) b_sums[at / n] += b[at];
  for (std::int64_t at = 0; at < n * n; ++at) differences[at / n] += c[at] - (a[at] * b_sums[at % n]);
  return {.engine = "gemm",
          .summary = fmt::format("a product of {0} by {0} integers from host memory, checked by its row sums", n),
          .correct = std::ranges::count(differences, 0) == n,
          .seconds = seconds};
}

/// The gradient of sum(tanh(x)) is 1 - tanh(x)^2.
Outcome differentiate(Session& session) {
  constexpr std::int64_t count = 1 << 20;
  gpu::Tensor x = gpu::Tensor::normal(session.context(), {count}, session.flags().seed);
  x.set_requires_grad();
  const double seconds = seconds_of([&] {
    gpu::tanh(x).sum().backward();
    session.context().synchronize();
  });
  const std::vector<float> values = x.values<float>();
  const std::vector<float> slopes = x.grad().values<float>();
  const auto agree = [](double value, double slope) { return std::abs(slope - std::pow(std::cosh(value), -2)) < 1e-5; };
  return {.engine = "tensor",
          .summary = fmt::format("the gradient of tanh at {} points, checked against calculus", count),
          .correct = std::ranges::equal(values, slopes, agree),
          .seconds = seconds};
}

/// No line separates the inside of a circle from the outside, so the hidden layer has to work.
Outcome learn_a_circle(Session& session) {
  constexpr std::int64_t count = 5000;
  std::mt19937_64 random(session.flags().seed);
  std::vector<float> points(2 * count);
  std::vector<std::int64_t> inside(count);
  std::ranges::generate(points, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  for (std::int64_t i = 0; i < count; ++i) inside[i] = std::hypot(points[2 * i], points[(2 * i) + 1]) < 0.8 ? 1 : 0;
  const auto model = gpu::mlp::train(session.context(), gpu::mlp::Data(count, 2, points, inside),
                                     {.optimizer = gpu::mlp::Optimizer::momentum,
                                      .schedule = gpu::mlp::Schedule::cosine,
                                      .seed = session.flags().seed});
  const auto info = model.info();
  const double accuracy = model.epoch(info.epochs - 1).test_accuracy;
  return {
      .engine = "mlp",
      .summary = fmt::format("inside or outside a circle: {:.1f}% of {} unseen points", 100 * accuracy, info.test_rows),
      .correct = accuracy > 0.95,
      .seconds = info.seconds};
}

Outcome break_a_cipher(Session& session) {
  const std::string plaintext =
      "Whoever hides a message by changing each letter for another should know that the habits of the language show "
      "through, and that a patient reader needs only a few lines to find the key.";
  std::string key = "abcdefghijklmnopqrstuvwxyz";
  std::ranges::shuffle(key, std::mt19937_64(session.flags().seed));
  std::string hidden = plaintext;
  for (char& c : hidden) {
    if (std::isalpha(c) != 0) c = static_cast<char>(key[std::tolower(c) - 'a'] + (c - std::tolower(c)));
  }
  const auto solutions =
      gpu::cipher::solve(session.context(), gpu::cipher::Text(hidden), gpu::cipher::Model::english());
  const std::string found = solutions.solution().plaintext;
  return {.engine = "cipher",
          .summary = fmt::format(R"("{:.24}..." read as "{:.24}...")", hidden, found),
          .correct = found == plaintext,
          .seconds = solutions.info().seconds};
}

void run_demo(Session& session) {
  session.context().start();
  const gpu_context_info context = session.context_info();
  session.detail("device", fmt::format("{} ({})", context.device, context.device_name));
  bool all_correct = true;
  for (const auto& show : {cut_a_planted_graph, multiply_integers, differentiate, learn_a_circle, break_a_cipher}) {
    const auto [engine, summary, correct, seconds] = show(session);
    session.line(engine, fmt::format("{} in {:.3f} s: {}", summary, seconds, correct ? "correct" : "WRONG"));
    session.json()["checks"].push_back(
        {{"engine", engine}, {"summary", summary}, {"correct", correct}, {"seconds", seconds}});
    session.add_seconds(seconds);
    all_correct = all_correct && correct;
  }
  if (!all_correct) throw std::runtime_error("the demo gave a wrong answer");
}

}  // namespace

Command demo_command() {
  return {.group = "",
          .name = "demo",
          .help = "Run every engine on generated input and check the answers",
          .example = "gpucli demo --device cpu",
          .options = {},
          .run = run_demo};
}

}  // namespace gpucli
