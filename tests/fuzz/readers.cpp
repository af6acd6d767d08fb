#include "tests/fuzz/readers.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <fstream>
#include <stdexcept>

#include "gpu/gpu.hpp"
#include "tests/support/files.hpp"

namespace testing {
namespace {

using gpu::Index;
namespace cipher = gpu::cipher;
namespace ising = gpu::ising;
namespace mlp = gpu::mlp;

/// Larger things are read, but not used.
constexpr Index small = 300;

void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// What the files are read for. tests/stored has checkpoints and a network of these.
struct Fixtures {
  gpu::Context context{{.device = "cpu", .threads = 1}};
  std::array<Index, 5> from{0, 1, 2, 3, 4};
  std::array<Index, 5> to{1, 2, 3, 4, 0};
  ising::Problem ring = ising::Problem::sparse(ising::Kind::maxcut, 5, from, to, {});
  cipher::Words words{"xy yx xxy"};
  cipher::Words lexicon{"ab bba c"};
  cipher::Text text{"abc abd"};
  cipher::Model language = cipher::Model::from_texts({"ab ba aab cab dab"}, 3);
  Scratch scratch;
  mlp::Data table =
      mlp::Data::read(scratch.write("table", "size,colour,class\n1,red,small\n,blue,large\n3,red,small\n"));
};

const Fixtures& fixtures() {
  static const Fixtures made;
  return made;
}

/// Takes one of `count` choices out of a number.
template <class T = unsigned>
T take(unsigned& choice, unsigned count) {
  return static_cast<T>(std::exchange(choice, choice / count) % count);
}

void read_problem(const std::string& path, unsigned choice) {
  constexpr std::array formats{"",    "gset",   "biqmac", "orlib", "qbsolv", "coo",
                               "mtx", "dimacs", "edges",  "table", "npy"};
  const auto kind = take<ising::Kind>(choice, 4);
  const unsigned format = take(choice, 2 * formats.size());
  const auto problem =
      ising::Problem::read(path, {.kind = kind, .format = format < formats.size() ? formats.at(format) : ""});
  if (problem.info().variables > small) return;
  const auto result = solve(fixtures().context, problem, {.replicas = 2, .steps = 2, .exact_up_to = 4});
  expect(std::isfinite(result.objective()) && problem.evaluate(result.solution().values) == result.objective(),
         "a solution's objective is not its own");
}

void read_solution(const std::string& path, unsigned /*choice*/) {
  const ising::Values values = fixtures().ring.read_solution(path);
  expect(std::ranges::all_of(values, [](int value) { return std::abs(value) == 1; }), "a spin is not 1 or -1");
}

/// Evaluates it, and holds its bytes and its files to being the same model.
void use_model(const ising::Model& model, unsigned choice) {
  if (model.info().variables + model.info().constraints + model.info().terms > small) return;
  const std::vector<std::uint8_t> bytes = model.serialize();
  expect(ising::Model::deserialize(bytes).serialize() == bytes, "a model's bytes do not read back");
  std::vector<double> values;
  for (const auto& [lower, upper, integer] : model.domains()) {
    // Counting round and round gives any permutation one of each value.
    values.push_back(std::clamp(std::fmod(static_cast<double>(values.size()), std::abs(upper) + 1), lower, upper));
  }
  (void)model.evaluate_real(values);
  const std::string path = fixtures().scratch.path(choice % 2 == 0 ? "model.lp" : "model.mps");
  if (gpu_ising_model_write(model.get(), path.c_str()) == GPU_ERROR_BAD_ARGUMENT) return;
  gpu::Strings names;
  try {
    names = ising::Model::read(path).variable_names();
  } catch (const gpu::Error& error) {
    // Products and sums of coefficients can leave the range that a file may have.
    expect(std::string_view(error.what()).find("1e100") != std::string_view::npos, error.what());
    return;
  }
  names.resize(values.size());
  expect(names == model.variable_names(), "a written model has other variables");
}

/// Each choice reads it in one of the `formats`, of which an empty one is found from the content.
auto model_reader(const gpu::Strings& formats) {
  return [formats](const std::string& path, unsigned choice) {
    const std::string& format = formats.at(take(choice, formats.size()));
    use_model(ising::Model::read(path, format), choice);
  };
}

void read_model_bytes(const std::string& path, unsigned choice) {
  std::ifstream file(path, std::ios::binary);
  use_model(ising::Model::deserialize(std::vector<std::uint8_t>(std::istreambuf_iterator(file), {})), choice);
}

void read_model_solution(const std::string& path, unsigned choice) {
  ising::Model model;
  take(choice, 2) == 0 ? (void)model.add_permutation(3) : (void)model.add_variables(3, 0, 2);
  const std::vector<double> values = choice % 2 == 0 ? model.read_solution(path) : model.read_start(path);
  expect(std::ranges::none_of(values, [](double value) { return value < 0 || value > 2; }), "a value is out of bounds");
}

void read_array(const std::string& path, unsigned choice) {
  if (take(choice, 2) == 0) return (void)gpu::Array::read(path);
  const auto file = gpu::detail::create<gpu_tensor_file>(gpu_tensor_file_read, path.c_str());
  const auto info = gpu::detail::filled<gpu_tensor_file_info>(gpu_tensor_file_get_info, file.get());
  for (const char* name : std::span(info.names, info.count)) {
    gpu::detail::create<gpu_tensor>(gpu_tensor_file_get_tensor, file.get(), fixtures().context.get(), name,
                                    static_cast<gpu_tensor_type>(choice % 3));
  }
}

void read_data(const std::string& path, unsigned choice) {
  const mlp::Data data = mlp::Data::read(path, {.label_column = std::array{"", "first", "last"}.at(take(choice, 3))});
  if (std::max(data.info().rows, data.info().columns) > small) return;
  (void)predict(fixtures().context, train(fixtures().context, data, {.hidden = {{2}}, .epochs = 1}), data);
  if (take(choice, 8) == 0)
    (void)predict(fixtures().context, train(fixtures().context, data, {.time_limit = 1e-6}), data);
}

void read_network(const std::string& path, unsigned /*choice*/) {
  const mlp::Model model = mlp::Model::read(path);
  const mlp::Data& data = fixtures().table;
  (void)predict(fixtures().context, model, data);
  if (model.info().members > 0) {
    (void)train(fixtures().context, data, {.resume = &model, .time_limit = 0.01});
    return;
  }
  (void)train(fixtures().context, data, {.epochs = model.info().epochs + 1, .resume = &model});
}

void read_cipher_text(const std::string& path, unsigned choice) {
  const auto symbols = take<cipher::Symbols>(choice, 4);
  (void)cipher::Text::read(path, symbols, take<cipher::Spaces>(choice, 4)).translate({{"A", "b"}});
}

void read_key(const std::string& path, unsigned /*choice*/) { (void)fixtures().text.translate(cipher::read_key(path)); }

void read_words(const std::string& path, unsigned choice) {
  const auto words =
      cipher::Words::read(path, {.symbols = take<cipher::Symbols>(choice, 3), .merge_finals = choice % 2 == 1});
  expect(std::ssize(words.words()) == words.info().count && words.info().letter_count <= 64, "a word list is unsound");
}

void read_ngrams(const std::string& path, unsigned /*choice*/) {
  const auto model = cipher::Model::read(path);
  if (model.info().letter_count < 8)
    (void)solve(fixtures().context, fixtures().text, model, {.chains = 1, .rounds = 1});
}

void match(const cipher::MatchOptions& options) {
  (void)cipher::match(fixtures().context, fixtures().words, fixtures().lexicon, options).match();
}

void read_key_batch(const std::string& path, unsigned /*choice*/) { match({.controls = 0, .keys_file = path}); }

/// A checkpoint is replaced, so it must be a file in a folder.
template <class Resume>
void resume_a_copy(const std::string& path, const Resume& resume) {
  const Scratch& scratch = fixtures().scratch;
  std::filesystem::copy_file(path, scratch.path("state"), std::filesystem::copy_options::overwrite_existing);
  resume(scratch.path("state"));
}

void read_ising_checkpoint(const std::string& path, unsigned /*choice*/) {
  resume_a_copy(path, [](const std::string& copy) {
    (void)solve(fixtures().context, fixtures().ring,
                {.replicas = 1, .steps = 1, .top = 2, .exact_up_to = 0, .checkpoint = copy});
  });
}

void read_match_checkpoint(const std::string& path, unsigned /*choice*/) {
  resume_a_copy(path,
                [](const std::string& copy) { match({.controls = 3, .chains = 1, .rounds = 2, .checkpoint = copy}); });
}

void read_solve_checkpoint(const std::string& path, unsigned /*choice*/) {
  resume_a_copy(path, [](const std::string& copy) {
    (void)solve(fixtures().context, fixtures().text, fixtures().language,
                {.chains = 1, .rounds = 1, .checkpoint = copy});
  });
}

}  // namespace

const std::map<std::string, std::function<void(const std::string&, unsigned)>>& readers() {
  static const std::map<std::string, std::function<void(const std::string&, unsigned)>> all{
      {"array", read_array},
      {"cipher_text", read_cipher_text},
      {"data", read_data},
      {"ising_checkpoint", read_ising_checkpoint},
      {"key", read_key},
      {"key_batch", read_key_batch},
      {"network", read_network},
      {"match_checkpoint", read_match_checkpoint},
      {"ngrams", read_ngrams},
      {"problem", read_problem},
      {"solve_checkpoint", read_solve_checkpoint},
      {"words", read_words},
      {"solution", read_solution},
      {"lp", model_reader({"lp", ""})},
      {"mps", model_reader({"mps", ""})},
      {"qplib", model_reader({"qplib", ""})},
      {"opb", model_reader({"opb", ""})},
      {"clauses", model_reader({"wcnf", "cnf", ""})},
      {"qaplib", model_reader({"qaplib", ""})},
      {"tsplib", model_reader({"tsplib", ""})},
      {"graph", model_reader({"colouring", "colouring:2", "clique", "independent-set"})},
      {"model_bytes", read_model_bytes},
      {"model_solution", read_model_solution}};
  return all;
}

bool feed(const std::string& reader, std::string_view bytes, unsigned choice) {
  static const int file = memfd_create("input", 0);
  expect(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
         "no scratch file");
  try {
    readers().at(reader)("/proc/self/fd/" + std::to_string(file), choice);
    return true;
  } catch (const gpu::Error& error) {
    const gpu::Status status = error.status();
    const bool clear =
        status == gpu::Status::bad_file || status == gpu::Status::bad_argument || status == gpu::Status::out_of_memory;
    expect(clear && error.what()[0] != '\0', error.what());
    return false;
  }
}

void cap_memory(long bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_RSS, &limit);
  limit.rlim_cur = std::min<rlim_t>(bytes, limit.rlim_max);
  setrlimit(RLIMIT_RSS, &limit);
}

}  // namespace testing
