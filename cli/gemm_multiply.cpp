// gpucli gemm multiply
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "gemm.hpp"
#include "numbers.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

/// A matrix, or with rank 3 a batch of them. A vector is one row or one column.
struct Matrix {
  Matrix(Session& session, const std::string& file, bool is_transposed, bool vector_is_column)
      : path(file),
        array(create<gpu_array>(gpu_array_read, file.c_str())),
        info(filled<gpu_array_info>(gpu_array_get_info, array.get())),
        transposed(is_transposed) {
    session.warn(info.warnings);
    const std::vector shape(info.shape, info.shape + info.rank);
    if (shape.empty() || shape.size() > 3) {
      throw std::runtime_error(
          fmt::format("{}: its shape is {}; a vector, a matrix or a batch of matrices is needed", path, shape));
    }
    if (info.rank == 3) batches = shape[0];
    rows = info.rank == 1 ? 1 : shape.end()[-2];
    columns = shape.back();
    if (info.rank == 1 && vector_is_column) std::swap(rows, columns);
    leading = columns;
    if (transposed) std::swap(rows, columns);
  }

  [[nodiscard]] std::string describe() const {
    return fmt::format("{} is {}{} by {}{}", path, batches ? fmt::format("{} times ", *batches) : "", rows, columns,
                       transposed ? " once transposed" : "");
  }
  [[nodiscard]] gpu_transpose transpose() const { return transposed ? GPU_TRANSPOSE_YES : GPU_TRANSPOSE_NO; }
  [[nodiscard]] std::int64_t stride() const { return batches ? rows * columns : 0; }

  std::string path;
  Handle<gpu_array> array;
  gpu_array_info info;
  bool transposed;
  std::optional<std::int64_t> batches;
  std::int64_t rows = 0;  ///< After any transposing, as is `columns`.
  std::int64_t columns = 0;
  std::int64_t leading = 0;
};

struct Multiply {
  std::string a_path;
  std::string b_path;
  std::string c_path;
  double alpha = 1;
  std::optional<double> beta;
  bool transpose_a = false;
  bool transpose_b = false;
  GemmFlags how;
  std::string out;

  std::vector<Option> options() {
    std::vector<Option> all{{"A", &a_path, "A matrix, or a batch of them, as .npy or delimited text"},
                            {"B", &b_path, "The other factor"},
                            {"--c", &c_path, "The matrix that beta scales"},
                            {"--alpha", &alpha, "Scales the product (default: 1)"},
                            {"--beta", &beta, "Scales C (default: 1 with --c)"},
                            {"--transpose-a", &transpose_a, "Use the transpose of A"},
                            {"--transpose-b", &transpose_b, "Use the transpose of B"},
                            {"--out", &out, "Write the result: .npy, .csv, .tsv or text"}};
    how.add_options(all, "The algorithm, by number or name (default: auto)");
    return all;
  }

  void operator()(Session& session) const {
    if (c_path.empty() && beta.value_or(0) != 0) throw UsageError("--beta scales C, so it needs --c");
    if (std::max(std::abs(alpha), std::abs(beta.value_or(0))) > std::numeric_limits<float>::max()) {
      throw UsageError("--alpha and --beta must be within the range of float32");
    }
    const gpu_gemm_options settings = how.settings(how.algorithm);
    check_outputs({array_output(out)});
    const Matrix a(session, a_path, transpose_a, transpose_a);
    const Matrix b(session, b_path, transpose_b, !transpose_b);
    if (a.columns != b.rows || (a.batches && b.batches && a.batches != b.batches)) {
      throw std::runtime_error(fmt::format("the shapes do not match: A, {}, and B, {}", a.describe(), b.describe()));
    }
    const std::optional<std::int64_t> batches = a.batches ? a.batches : b.batches;
    std::vector<std::int64_t> shape;
    if (batches) shape.push_back(*batches);
    if (a.info.rank > 1) shape.push_back(a.rows);
    if (b.info.rank > 1) shape.push_back(b.columns);
    const double count =
        static_cast<double>(batches.value_or(1)) * static_cast<double>(a.rows) * static_cast<double>(b.columns);
    const auto size = static_cast<std::int64_t>(std::min(count, 0x1p58));
    const Memory result(session, GPU_MEMORY_HOST, size);

    if (!c_path.empty()) {
      const Matrix c(session, c_path, false, b.columns == 1);
      if (c.rows != a.rows || c.columns != b.columns || c.batches != batches) {
        throw std::runtime_error(
            fmt::format("the shapes do not match: C, {}, and the product is {}", c.describe(), shape));
      }
      std::copy_n(c.info.values, size, result.data);
    }
    session.timed([&] {
      check(gpu_sgemm_strided_batched(session.context(), GPU_LAYOUT_ROW_MAJOR, a.transpose(), b.transpose(), a.rows,
                                      b.columns, a.columns, static_cast<float>(alpha), a.info.values, a.leading,
                                      a.stride(), b.info.values, b.leading, b.stride(),
                                      static_cast<float>(beta.value_or(c_path.empty() ? 0 : 1)), result.data, b.columns,
                                      a.rows * b.columns, batches.value_or(1), &settings));
    });

    if (!out.empty()) check(gpu_array_write(out.c_str(), std::ssize(shape), shape.data(), result.data));
    session.json()["shape"] = shape;
    session.detail("shape", fmt::format("{}", shape));
    if (!out.empty()) return session.detail("written", out);
    if (size > most_shown) return session.warn("the result is too large to print; --out writes it");
    show_values<float>(session, {result.data, static_cast<std::size_t>(size)}, b.columns);
  }
};

}  // namespace

Command gemm_multiply_command() {
  return make_command<Multiply>("gemm", "multiply", "Compute alpha A B + beta C",
                                "gpucli gemm multiply a.npy b.csv --transpose-b --out c.npy");
}

}  // namespace gpucli
