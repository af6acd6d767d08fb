// gpucli gemm multiply
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "gemm.hpp"
#include "numbers.hpp"
#include "outputs.hpp"
#include "tensor.hpp"

namespace gpucli {
namespace {

using Axes = std::vector<std::int64_t>;

/// As in NumPy. Empty if they do not fit.
std::optional<Axes> broadcast(Axes longer, Axes shorter) {
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  auto place = longer.end() - std::ssize(shorter);
  for (const std::int64_t size : shorter) {
    if (*place == 1) *place = size;
    if (*place++ != size && size != 1) return std::nullopt;
  }
  return longer;
}

/// A matrix, or with a higher rank a batch of them. A vector is one row or one column.
struct Matrix {
  Matrix(Session& session, const std::string& file, const HeaderFlag& header, bool is_transposed, bool vector_is_column)
      : path(file), source(session, file, header), info(source.array()), transposed(is_transposed) {
    const std::vector shape(info.shape, info.shape + info.rank);
    if (shape.empty()) {
      throw std::runtime_error(
          fmt::format("{}: its shape is {}; a vector, a matrix or a batch of matrices is needed", path, shape));
    }
    if (info.rank > 2) batches.assign(shape.begin(), shape.end() - 2);
    rows = info.rank == 1 ? 1 : shape.end()[-2];
    columns = shape.back();
    if (info.rank == 1 && vector_is_column) std::swap(rows, columns);
    leading = columns;
    if (transposed) std::swap(rows, columns);
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("{} is {}{} by {}{}", path,
                       batches.empty() ? "" : fmt::format("{} times ", fmt::join(batches, " by ")), rows, columns,
                       transposed ? " once transposed" : "");
  }
  /// Whether float32 holds every value of its stored type.
  [[nodiscard]] bool is_narrow() const {
    const std::string_view stored = info.stored_type;
    return stored == "float32" || stored.ends_with("16") || stored.ends_with("int8");
  }

  template <class T>
  [[nodiscard]] std::vector<T> values() const {
    std::vector<double> doubles = source.doubles();
    if constexpr (std::is_same_v<T, double>) {
      return doubles;
    } else {
      const auto overflows = [](double value) { return std::isfinite(value) && std::isinf(static_cast<float>(value)); };
      if (const auto found = std::ranges::find_if(doubles, overflows); found != doubles.end())
        throw std::runtime_error(fmt::format("{}: {} is too large for float32", path, *found));
      return {doubles.begin(), doubles.end()};
    }
  }

  /// The operand of the product, over `stored`, which holds its values().
  template <class T>
  [[nodiscard]] gpu::gemm::Matrix<const T> view(const std::vector<T>& stored) const {
    using gpu::gemm::Layout;
    return {.values = stored,
            .rows = rows,
            .columns = columns,
            .layout = transposed ? Layout::column_major : Layout::row_major,
            .batches = batches};
  }

  /// As an int64 tensor in which a vector is a matrix.
  [[nodiscard]] Tensor integers(Session& session) const {
    Axes shape = batches;
    shape.insert(shape.end(), {transposed ? columns : rows, leading});
    const Tensor stored = source.load(session, gpu::Type::int64).reshape(shape);
    return transposed ? stored.transpose() : stored;
  }

  std::string path;
  TensorSource source;
  gpu_tensor_file_array info;
  bool transposed;
  Axes batches;
  std::int64_t rows = 0;  ///< After any transposing, as is `columns`.
  std::int64_t columns = 0;
  std::int64_t leading = 0;
};

/// The operands, once their shapes are known to match.
struct Operands {
  const Matrix& a;
  const Matrix& b;
  const std::optional<Matrix>& c;
  Axes batches;
  Axes shape;  ///< Of the result.

  void report(Session& session, const char* type) const {
    session.json().update({{"shape", shape}, {"type", type}});
    session.detail("shape", fmt::format("{}", shape));
    session.detail("type", type);
  }
};

struct Multiply {
  std::string a_path;
  std::string b_path;
  std::string c_path;
  double alpha = 1;
  std::optional<double> beta;
  bool transpose_a = false;
  bool transpose_b = false;
  std::string type;
  HeaderFlag header;
  GemmFlags how;
  std::string out;

  std::vector<Option> options() {
    std::vector<Option> all{
        {"A", &a_path, "A matrix, or a batch of them, as .npy or delimited text"},
        {"B", &b_path, "The other factor"},
        {"--c", &c_path, "The matrix that beta scales"},
        {"--alpha", &alpha, "Scales the product (default: 1)"},
        {"--beta", &beta, "Scales C (default: 1 with --c)"},
        {"--transpose-a", &transpose_a, "Use the transpose of A"},
        {"--transpose-b", &transpose_b, "Use the transpose of B"},
        header.option(),
        {"--type", &type, "Of the arithmetic (default: int64 for integers, float32 for its files, else float64)",
         std::vector<std::string>{"float32", "float64", "int64"}},
        {"--out", &out, "Write the result: .npy, .csv, .tsv or text"}};
    how.add_options(all, "The algorithm, by number or name (default: auto)");
    return all;
  }

  void operator()(Session& session) const {
    if (c_path.empty() && beta.value_or(0) != 0) throw UsageError("--beta scales C, so it needs --c");
    const gpu::gemm::Options settings = how.settings(how.algorithm);
    check_outputs({array_output(out)});
    const Matrix a(session, a_path, header, transpose_a, transpose_a);
    const Matrix b(session, b_path, header, transpose_b, !transpose_b);
    const std::optional<Axes> batches = broadcast(a.batches, b.batches);
    if (a.columns != b.rows || !batches) {
      throw std::runtime_error(fmt::format("the shapes do not match: A, {}, and B, {}", a.describe(), b.describe()));
    }
    Axes shape = *batches;
    if (a.info.rank > 1) shape.push_back(a.rows);
    if (b.info.rank > 1) shape.push_back(b.columns);
    std::optional<Matrix> c;
    if (!c_path.empty()) c.emplace(session, c_path, header, false, b.columns == 1);
    if (c && (c->rows != a.rows || c->columns != b.columns || c->batches != *batches)) {
      throw std::runtime_error(
          fmt::format("the shapes do not match: C, {}, and the product is {}", c->describe(), shape));
    }

    for (const Matrix* each : {&a, &b, c ? &*std::as_const(c) : &a}) {
      if (each->source.name) check_outputs({{out}}, {each->source.path});  // Its other arrays would be lost.
    }
    const Operands operands{a, b, c, *batches, shape};
    const std::string chosen = type.empty() ? type_for(operands, settings, session.flags()) : type;
    bool shown = false;
    if (chosen == "int64") shown = multiply_integers(session, operands);
    if (chosen == "float32") shown = multiply<float>(session, operands, settings, gpu::write_array);
    if (chosen == "float64") shown = multiply<double>(session, operands, settings, gpu::write_array_float64);
    if (!out.empty()) return session.detail("written", out);
    if (!shown) session.warn("the result is too large to print; --out writes it");
  }

  [[nodiscard]] double scale_of_c() const { return beta.value_or(c_path.empty() ? 0 : 1); }

  [[nodiscard]] bool has_whole_scalars() const {
    return std::ranges::all_of(std::array{alpha, scale_of_c()},
                               [](double each) { return each == std::trunc(each) && std::abs(each) < 0x1p53; });
  }

  /// The narrowest that rounds no operand, unless a flag asks for one of the float32 methods.
  [[nodiscard]] std::string type_for(const Operands& operands, const gpu::gemm::Options& settings,
                                     const CommonFlags& flags) const {
    const bool has_float64 = settings.algorithm == Algorithm::automatic || settings.algorithm == Algorithm::cublas;
    if (!has_float64 || std::ranges::count(flags.given, "--precision") > 0) return "float32";
    const auto all = [&](auto holds) {
      return holds(operands.a) && holds(operands.b) && (!operands.c || holds(*operands.c));
    };
    if (all([](const Matrix& each) { return each.info.of_integers != 0; }))
      return has_whole_scalars() ? "int64" : "float64";
    return all([](const Matrix& each) { return each.is_narrow(); }) ? "float32" : "float64";
  }

  /// Writes or prints the result, and returns whether it could.
  template <class T, class Write>
  bool multiply(Session& session, const Operands& operands, gpu::gemm::Options settings, Write write) const {
    if (std::max(std::abs(alpha), std::abs(scale_of_c())) > std::numeric_limits<T>::max())
      throw UsageError("--alpha and --beta must be within the range of float32");
    const Matrix& a = operands.a;
    const Matrix& b = operands.b;
    const double count = std::accumulate(operands.shape.begin(), operands.shape.end(), 1.0, std::multiplies<double>());
    const auto size = static_cast<std::int64_t>(std::min(count, 0x1p58));
    // Pinned memory would start CUDA.
    constexpr std::int64_t most_unpinned = 1 << 20;
    std::vector<T> unpinned(size <= most_unpinned ? size : 0);
    std::optional<gpu::Buffer<T>> pinned;
    if (size > most_unpinned) pinned.emplace(session.context(), size, gpu::Memory::host);
    const std::span<T> result = pinned ? pinned->span() : unpinned;
    if (operands.c) std::ranges::copy(operands.c->values<T>(), result.begin());
    const std::vector<T> left = a.values<T>();
    const std::vector<T> right = b.values<T>();
    const gpu::gemm::Matrix<T> c{.values = result, .rows = a.rows, .columns = b.columns, .batches = operands.batches};
    settings.alpha = alpha;
    settings.beta = scale_of_c();
    session.timed([&] { gpu::gemm::multiply(session.context(), a.view(left), b.view(right), c, settings); });
    if (!out.empty()) write(out, operands.shape, result);
    operands.report(session, std::is_same_v<T, float> ? "float32" : "float64");
    if (out.empty() && size <= most_shown) show_values<T>(session, result, b.columns);
    return size <= most_shown;
  }

  /// The same with int64 tensors, which are exact or refuse.
  bool multiply_integers(Session& session, const Operands& operands) const {
    if (!has_whole_scalars()) throw UsageError("with --type int64, --alpha and --beta must be whole numbers");
    const auto scaled = [](const Tensor& tensor, double factor) {
      return factor == 1 ? tensor : tensor * static_cast<std::int64_t>(factor);
    };
    session.expect_tensors({operands.a.info, operands.b.info});
    const Tensor a = operands.a.integers(session);
    const Tensor b = operands.b.integers(session);
    const Tensor c = operands.c ? scaled(operands.c->integers(session), scale_of_c()) : Tensor();
    Tensor result;
    session.timed([&] {
      result = scaled(matmul(a, b), alpha);
      if (c) result = result + c;
      session.context().synchronize();
    });
    if (!out.empty()) result.reshape(operands.shape).write(out);
    operands.report(session, "int64");
    return !out.empty() || show_tensor(session, result);
  }
};

}  // namespace

Command gemm_multiply_command() {
  return make_command<Multiply>("gemm", "multiply", "Compute alpha A B + beta C",
                                "gpucli gemm multiply a.npy b.csv --transpose-b --out c.npy");
}

}  // namespace gpucli
