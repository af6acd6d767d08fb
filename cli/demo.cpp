// gpucli demo: each engine on generated input whose answer is known.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <random>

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

  const auto problem =
      create<gpu_ising_problem>(gpu_ising_problem_create_sparse, GPU_ISING_KIND_MAXCUT, GPU_ISING_SENSE_AUTO, vertices,
                                edges, rows.data(), columns.data(), weights.data(), nullptr, 0.0);
  auto options = filled<gpu_ising_options>(gpu_ising_options_init);
  options.seed = session.flags().seed;
  const auto result = create<gpu_ising_result>(gpu_ising_solve, session.context().get(), problem.get(), &options);
  const auto info = filled<gpu_ising_result_info>(gpu_ising_result_get_info, result.get());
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
  const auto multiply = [&] {
    check(gpu_sgemm(session.context().get(), GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, n, n, n, 1,
                    a.data(), n, b.data(), n, 0, c.data(), n, nullptr));
  };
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
  const auto x = create<gpu_tensor>(gpu_tensor_random_normal, session.context().get(), 1, &count, 0.0F, 1.0F,
                                    session.flags().seed);
  check(gpu_tensor_set_requires_grad(x.get(), 1));
  const double seconds = seconds_of([&] {
    const auto y = create<gpu_tensor>(gpu_tensor_tanh, x.get());
    check(gpu_tensor_backward(create<gpu_tensor>(gpu_tensor_sum, y.get(), 0, nullptr, 0).get(), nullptr, 0));
    check(gpu_context_synchronize(session.context().get()));
  });
  std::vector<float> values(count);
  std::vector<float> slopes(count);
  check(gpu_tensor_get_values(x.get(), GPU_TENSOR_TYPE_FLOAT32, values.data(), count));
  check(gpu_tensor_get_values(create<gpu_tensor>(gpu_tensor_get_grad, x.get()).get(), GPU_TENSOR_TYPE_FLOAT32,
                              slopes.data(), count));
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
  const auto data = create<gpu_mlp_data>(gpu_mlp_data_create, count, 2, points.data(), inside.data(), nullptr);
  auto options = filled<gpu_mlp_options>(gpu_mlp_options_init);
  options.optimizer = GPU_MLP_OPTIMIZER_MOMENTUM;
  options.schedule = GPU_MLP_SCHEDULE_COSINE;
  options.seed = session.flags().seed;
  const auto model = create<gpu_mlp_model>(gpu_mlp_train, session.context().get(), data.get(), &options);
  const auto info = filled<gpu_mlp_model_info>(gpu_mlp_model_get_info, model.get());
  const double accuracy = filled<gpu_mlp_epoch>(gpu_mlp_model_get_epoch, model.get(), info.epochs - 1).test_accuracy;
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
  const auto text =
      create<gpu_cipher_text>(gpu_cipher_text_create, hidden.c_str(), GPU_CIPHER_SYMBOLS_AUTO, GPU_CIPHER_SPACES_AUTO);
  const auto model = create<gpu_cipher_model>(gpu_cipher_model_create_english);
  const auto solutions =
      create<gpu_cipher_solutions>(gpu_cipher_solve, session.context().get(), text.get(), model.get(), nullptr);
  const std::string found =
      filled<gpu_cipher_solution>(gpu_cipher_solutions_get_solution, solutions.get(), 0).plaintext;
  return {.engine = "cipher",
          .summary = fmt::format(R"("{:.24}..." read as "{:.24}...")", hidden, found),
          .correct = found == plaintext,
          .seconds = filled<gpu_cipher_solutions_info>(gpu_cipher_solutions_get_info, solutions.get()).seconds};
}

void run_demo(Session& session) {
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
