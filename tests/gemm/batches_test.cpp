// Complex products, and batches with several axes or from arrays of pointers. Small whole numbers make them exact.
#include <complex>
#include <random>

#include "libgpu/gemm/gemm.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::gemm {
namespace {

using Exact = std::complex<double>;

Exact exact_of(Complex value) { return {value.real, value.imaginary}; }
Exact exact_of(double value) { return value; }

enum class Batching : std::uint8_t { strided, broadcast, host_pointers, device_pointers };

struct Case {
  Index m;
  Index n;
  Index k;
  unsigned form;  ///< Its digits choose the layout, the two operations, the scalars and the memory.
  Batching batching;
  Algorithm algorithm;
};

class GemmBatches : public testing::OnTarget {
 protected:
  /// There are 2 by 3 products. With broadcasting, A varies along the first axis and B along the second.
  template <class T>
  void check(const Case& given) {
    constexpr Index batches = 6;
    const auto [m, n, k, form, batching, algorithm] = given;
    const Index leading = std::max({m, n, k}) + 1;
    const Index stride = leading * leading;
    std::array<std::vector<T>, 3> host{drawn<T>(batches * stride), drawn<T>(batches * stride),
                                       drawn<T>(batches * stride)};
    const std::vector<T> before = host[2];
    const bool on_host = form % 5 == 0 && batching != Batching::device_pointers;
    std::array<Buffer<T>, 3> buffers;
    std::array<T*, 3> data{};
    for (int i = 0; i < 3; ++i) {
      buffers[i] = context().upload(host[i], "a test");
      data[i] = on_host ? host[i].data() : buffers[i].data();
    }
    // Pointers take the matrices of A backwards.
    const auto index_of = [&](int matrix, Index batch) {
      if (batching == Batching::broadcast && matrix < 2) return matrix == 0 ? batch / 3 : batch % 3;
      return batching != Batching::strided && matrix == 0 ? batches - 1 - batch : batch;
    };
    std::vector<T*> pointers(3 * batches);
    for (Index at = 0; at < 3 * batches; ++at)
      pointers[at] = data[at / batches] + (stride * index_of(static_cast<int>(at / batches), at % batches));
    const Buffer<T*> tables = context().upload(pointers, "a test");
    const bool indirect = batching == Batching::host_pointers || batching == Batching::device_pointers;
    const auto argument = [&](int matrix) {
      T** table = (batching == Batching::host_pointers ? pointers.data() : tables.data()) + (matrix * batches);
      return indirect ? reinterpret_cast<T*>(table) : data[matrix];
    };
    const std::array axes{BatchAxes::Axis{2, stride, 0, 3 * stride}, BatchAxes::Axis{3, 0, stride, stride}};
    const CallOf<T> call{.column_major = form % 2 == 1,
                         .m = m,
                         .n = n,
                         .k = k,
                         .batches = batches,
                         .alpha = form % 7 < 3 ? T(2) : drawn<T>(1)[0],
                         .beta = form % 4 == 0 ? T(0) : drawn<T>(1)[0],
                         .a = {argument(0), leading, stride, form / 2 % 3 > 0, form / 2 % 3 == 2},
                         .b = {argument(1), leading, stride, form / 6 % 3 > 0, form / 6 % 3 == 2},
                         .c = argument(2),
                         .ldc = leading,
                         .stride_c = stride,
                         .axes = std::span(axes).first(batching == Batching::broadcast ? 2 : 0),
                         .indirect = indirect};
    multiply(context(), call, {.algorithm = algorithm});
    const std::vector<T> found = on_host ? host[2] : context().download(buffers[2]);

    const auto place = [&](Index row, Index column, bool transposed) {
      return transposed != call.column_major ? (column * leading) + row : (row * leading) + column;
    };
    const auto factor = [&](int matrix, Index batch, Index row, Index column) {
      const auto& described = matrix == 0 ? call.a : call.b;
      const Exact value =
          exact_of(host[matrix][(index_of(matrix, batch) * stride) + place(row, column, described.transposed)]);
      return described.conjugated ? std::conj(value) : value;
    };
    std::vector<Exact> expected(before.size());
    std::ranges::transform(before, expected.begin(), [](T value) { return exact_of(value); });
    for (Index at = 0; at < batches * m * n; ++at) {
      Exact sum = 0;
      for (Index term = 0; term < k; ++term)
        sum += factor(0, at / n / m, at / n % m, term) * factor(1, at / n / m, term, at % n);
      Exact& entry = expected[(at / n / m * stride) + place(at / n % m, at % n, false)];
      entry = (exact_of(call.alpha) * sum) + (exact_of(call.beta) * entry);
    }
    EXPECT_TRUE(std::ranges::equal(found, expected, {}, [](T value) { return exact_of(value); }))
        << m << " by " << n << " by " << k << ", form " << form << ", batching " << static_cast<int>(batching) << ", "
        << name_of(algorithm);
  }

  template <class T>
  void sweep(std::vector<Algorithm> algorithms) {
    if (GetParam() == "cpu") algorithms.clear();
    if (context().device().features == "sm_75") std::erase(algorithms, Algorithm::split);
    algorithms.push_back(Algorithm::automatic);
    for (unsigned form = 0; form < 72; ++form) {
      const auto size = [&] { return std::array<Index, 5>{1, 3, 8, 21, 40}[random_() % 5]; };
      for (const Algorithm algorithm : algorithms)
        check<T>({size(), size(), form % 11 == 10 ? 0 : size(), form, static_cast<Batching>(form / 18), algorithm});
    }
  }

 private:
  template <class T>
  std::vector<T> drawn(Index count) {
    const auto whole = [&] { return static_cast<float>(random_() % 9) - 4; };
    std::vector<T> values(count);
    for (T& value : values) {
      value = whole();
      if constexpr (std::is_same_v<T, Complex>) value.imaginary = whole();
    }
    return values;
  }

  std::mt19937 random_{1};
};
RUN_ON(GemmBatches, (std::vector<std::string>{"cpu", "cuda", "cuda_portable"}));

TEST_P(GemmBatches, Float32) { sweep<float>({Algorithm::cublas, Algorithm::tuned, Algorithm::split}); }
TEST_P(GemmBatches, Float64) { sweep<double>({Algorithm::basic}); }
TEST_P(GemmBatches, Complex64) { sweep<Complex>({Algorithm::tuned, Algorithm::split}); }

}  // namespace
}  // namespace libgpu::gemm
