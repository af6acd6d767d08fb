// libgpu's products beside cuBLAS's, as the tab-separated rows of gemm.py. Usage: gemm_bench PART...
#include <cublasXt.h>

#include <cmath>
#include <cstdio>
#include <map>

#include "gemm_rig.hpp"

namespace gemm_bench {
namespace {

void row(const std::string& name, const char* unit, double ours, double peer, const std::string& note) {
  fmt::print("{}\t{}\t{}\t{}\t{}\n", name, unit, ours, peer, note);
  std::fflush(stdout);
}

std::string rates(double operations, double our_seconds, double peer_seconds) {
  return fmt::format("{:.1f} and {:.1f} TFLOP/s", operations / our_seconds / 1e12, operations / peer_seconds / 1e12);
}

class Bench : public Rig {
 public:
  void square() {
    fill(normal);
    for (const Index n : {512, 1024, 2048, 4096, 8192}) {
      const Shape shape{n, n, n};
      const auto seconds = race({ours(shape), ours(shape, GPU_GEMM_ALGORITHM_TUNED), cublas(shape)});
      const double operations = 2 * std::pow(static_cast<double>(n), 3);
      row(fmt::format("Default, n = {}", n), "ms", seconds[0] * 1e3, seconds[2] * 1e3,
          fmt::format("{}; workspace {:.2f} of A and B", rates(operations, seconds[0], seconds[2]),
                      workspace(ours(shape)) / static_cast<double>(8 * n * n)));
      if (n == 4096)
        row("Plain float32 kernel, n = 4096", "ms", seconds[1] * 1e3, seconds[2] * 1e3,
            rates(operations, seconds[1], seconds[2]));
    }
  }

  void error() {
    const auto decades = [](Index line) {
      return static_cast<float>(std::pow(10.0, static_cast<double>((line * 7 % 25) - 12)));
    };
    const std::vector<std::pair<const char*, Source>> inputs{
        {"uniform(0, 1)", [](Random& random, int, Index) { return std::uniform_real_distribution<float>()(random); }},
        {"normal", normal},
        {"rows of A and columns of B scaled by 1e-12 to 1e12",
         [&](Random& random, int matrix, Index at) {
           return normal(random, 0, 0) * decades(matrix == 0 ? at / 4096 : at % 4096);
         }},
        {"each value scaled by 1e-6 to 1e6", [](Random& random, int, Index) {
           return normal(random, 0, 0) * std::pow(10.0F, std::uniform_real_distribution<float>(-6, 6)(random));
         }}};
    const Shape shape{4096, 4096, 4096};
    const Index count = shape.m * shape.n;
    auto* wide = allocate<double>(GPU_MEMORY_DEVICE, 3 * count);
    for (const auto& [name, source] : inputs) {
      fill(source);
      for (int i = 0; i < 2; ++i)
        copy(wide + (i * count), std::vector<double>(host_[i].begin(), host_[i].end()).data(), count);
      const double one = 1;
      const double zero = 0;
      check(cublasDgemm(blas_, CUBLAS_OP_N, CUBLAS_OP_N, shape.n, shape.m, shape.k, &one, wide + count, shape.n, wide,
                        shape.k, &zero, wide + (2 * count), shape.n));
      std::vector<double> exact(count);
      copy(exact.data(), wide + (2 * count), count);
      const auto error_of = [&](const Work& run) {
        run();
        copy(host_[2].data(), device_[2], count);
        double errors = 0;
        double values = 0;
        for (Index at = 0; at < count; ++at) {
          errors += (host_[2][at] - exact[at]) * (host_[2][at] - exact[at]);
          values += exact[at] * exact[at];
        }
        return std::sqrt(errors / values);
      };
      const auto seconds = race({ours(shape), cublas(shape)});
      row(fmt::format("Error, n = 4096, {}", name), "relative", error_of(ours(shape)), error_of(cublas(shape)),
          fmt::format("{:.2f} times as fast", seconds[1] / seconds[0]));
    }
  }

  void complex() {
    fill(normal);
    for (const Index n : {1024, 4096}) {
      const cuComplex one{1, 0};
      const cuComplex zero{0, 0};
      const auto values = [&](int matrix) { return reinterpret_cast<cuComplex*>(device_[matrix]); };
      const auto seconds =
          race({[&] {
                  check(gpu_cgemm(context_, GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, n, n, n, &one,
                                  values(0), n, values(1), n, &zero, values(2), n, nullptr));
                },
                [&] {
                  check(cublasCgemm_64(blas_, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, values(1), n, values(0), n,
                                       &zero, values(2), n));
                }});
      row(fmt::format("Complex64, n = {}", n), "ms", seconds[0] * 1e3, seconds[1] * 1e3,
          rates(8 * std::pow(static_cast<double>(n), 3), seconds[0], seconds[1]));
    }
  }

  /// Middling, skinny, long and batched products, first as they are and then with each length over 64 moved by up to a
  /// quarter.
  void ordinary() {
    fill(normal);
    const std::vector<Shape> usual{{1024, 1024, 1024}, {768, 768, 8192},    {8192, 128, 4096},   {8192, 768, 768},
                                   {4096, 4096, 128},  {100000, 256, 256},  {256, 256, 100000},  {1500, 1500, 1500},
                                   {64, 8192, 8192},   {512, 512, 64, 192}, {512, 64, 512, 192}, {256, 256, 256, 256}};
    for (const Shape& shape : usual) compare(shape);
    Random random(1);
    const auto move = [&](Index length) {
      const double factor = std::uniform_real_distribution(0.75, 1.25)(random);
      return length > 64 ? std::lround(static_cast<double>(length) * factor) : length;
    };
    const auto moved = [&](int i) {
      const Shape& shape = usual[i % usual.size()];
      return Shape{move(shape.m), move(shape.n), move(shape.k), move(shape.batches)};
    };
    survey("moved", 60, moved, 0.004);
  }

  void shapes() {
    fill(normal);
    for (const Shape& shape : std::vector<Shape>{{8, 8, 8},
                                                 {127, 129, 131},
                                                 {384, 384, 384},
                                                 {777, 777, 777},
                                                 {3001, 2999, 3003},
                                                 {32, 1024, 784},
                                                 {200, 200, 4000},
                                                 {1100, 1000, 64},
                                                 {4096, 4096, 32},
                                                 {5000, 3, 700},
                                                 {1, 4096, 4096},
                                                 {784, 1024, 1024, 1, true},
                                                 {4, 4, 4, 100000},
                                                 {16, 16, 16, 10000},
                                                 {64, 64, 64, 1000},
                                                 {1024, 1024, 1024, 16}})
      compare(shape);
  }

  /// Shapes that nobody picked: each side is drawn from 4 to 4,096, evenly in its logarithm.
  void drawn() {
    fill(normal);
    Random random(2);
    const auto side = [&] { return std::lround(std::exp2(std::uniform_real_distribution(2.0, 12.0)(random))); };
    survey("random", 300, [&](int) { return Shape{side(), side(), side()}; }, 0.002);
  }

  /// A layer with weights that were split once, a bias and GELU, beside cuBLAS's bare product.
  void layers() {
    fill(normal);
    for (const Shape& shape : std::vector<Shape>{{512, 3072, 768}, {16384, 1536, 384}}) {
      gpu_gemm_weights* weights = nullptr;
      check(gpu_gemm_weights_create(context_, GPU_LAYOUT_ROW_MAJOR, shape.k, shape.n, device_[1], shape.n, &weights));
      const std::unique_ptr<gpu_gemm_weights, void (*)(gpu_gemm_weights*)> owner(weights, gpu_gemm_weights_destroy);
      gpu_gemm_product product;
      check(gpu_gemm_product_init(&product, sizeof product));
      product.m = shape.m;
      product.n = product.ldc = shape.n;
      product.k = product.lda = shape.k;
      product.a = device_[0];
      product.c = device_[2];
      product.weights = weights;
      product.bias = device_[1];
      product.activation = GPU_GEMM_ACTIVATION_GELU;
      const auto seconds = race({[&] { check(gpu_gemm_multiply(context_, &product, nullptr)); }, cublas(shape)});
      row(shape.name() + " with weights, a bias and GELU", "µs", seconds[0] * 1e6, seconds[1] * 1e6,
          "cuBLAS makes only the product");
    }
  }

  void host() {
    fill(normal);
    cublasXtHandle_t xt = nullptr;
    int gpu = 0;
    check(cublasXtCreate(&xt));
    check(cublasXtDeviceSelect(xt, 1, &gpu));
    constexpr Index n = 8192;
    const float one = 1;
    std::array<std::vector<float>, 3> copies;
    Matrices locked{};
    for (int i = 0; i < 3; ++i) {
      locked[i] = allocate<float>(GPU_MEMORY_HOST, n * n);
      copy(locked[i], device_[i], n * n);
      copies[i].assign(locked[i], locked[i] + (n * n));
    }
    for (const bool pinned : {true, false}) {
      const Matrices matrices = pinned ? locked : Matrices{copies[0].data(), copies[1].data(), copies[2].data()};
      std::vector<Work> runners{ours({n, n, n}, GPU_GEMM_ALGORITHM_AUTO, matrices, 1)};
      for (const int tile : {1024, 2048, 4096}) {
        if (!pinned && tile != 4096) continue;
        runners.emplace_back([&, tile] {
          check(cublasXtSetBlockDim(xt, tile));
          check(cublasXtSgemm(xt, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, matrices[1], n, matrices[0], n, &one,
                              matrices[2], n));
        });
      }
      const auto seconds = race(runners);
      row(fmt::format("{} host to host, n = 8192, beta 1", pinned ? "Pinned" : "Pageable"), "ms", seconds[0] * 1e3,
          *std::min_element(seconds.begin() + 1, seconds.end()) * 1e3,
          pinned ? "cuBLASXt at its best tile" : "cuBLASXt, tile 4096");
    }
    check(cublasXtDestroy(xt));
  }

 private:
  /// Times many shapes, and reports their geometric mean and the worst.
  void survey(const std::string& kind, int count, const std::function<Shape(int)>& draw, double burst_seconds) {
    std::multimap<double, std::pair<Shape, std::vector<double>>> by_ratio;
    std::array<double, 2> logarithms{};
    for (int i = 0; i < count; ++i) {
      const Shape shape = draw(i);
      const auto seconds = race({ours(shape), cublas(shape)}, burst_seconds);
      by_ratio.insert({seconds[1] / seconds[0], {shape, seconds}});
      for (const int which : {0, 1}) logarithms[which] += std::log(seconds[which] * 1e6) / count;
    }
    row(fmt::format("Geometric mean of {} {} shapes", count, kind), "µs", std::exp(logarithms[0]),
        std::exp(logarithms[1]),
        fmt::format("{} are under 0.95", std::distance(by_ratio.begin(), by_ratio.lower_bound(0.95))));
    const auto& [shape, seconds] = by_ratio.begin()->second;
    row(fmt::format("The worst {} shape, {}", kind, shape.name()), "µs", seconds[0] * 1e6, seconds[1] * 1e6, "");
  }

  void compare(const Shape& shape) {
    const auto seconds = race({ours(shape), cublas(shape)});
    row(shape.name(), "µs", seconds[0] * 1e6, seconds[1] * 1e6, "");
  }
};

}  // namespace
}  // namespace gemm_bench

int main(int argc, char** argv) {
  using gemm_bench::Bench;
  try {
    const std::map<std::string, void (Bench::*)()> parts{{"square", &Bench::square},     {"complex", &Bench::complex},
                                                         {"error", &Bench::error},       {"host", &Bench::host},
                                                         {"ordinary", &Bench::ordinary}, {"shapes", &Bench::shapes},
                                                         {"drawn", &Bench::drawn},       {"layers", &Bench::layers}};
    Bench bench;
    for (const std::string& name : std::vector<std::string>(argv + 1, argv + argc)) {
      if (!parts.contains(name)) throw std::runtime_error("there is no part called " + name);
      (bench.*parts.at(name))();
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gemm_bench: %s\n", error.what());
    return 1;
  }
}
