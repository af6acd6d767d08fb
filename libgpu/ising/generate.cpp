#include "libgpu/ising/generate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/random.hpp"

namespace libgpu::ising {
namespace {

class Generator {
 public:
  Generator(Index size, std::uint64_t seed) : size_(static_cast<std::int32_t>(size)), random_(seed, 0) {}

  double sign() { return random_.below(drawn_++, 2) == 0 ? -1 : 1; }
  double integer(Index largest) { return static_cast<double>(random_.below(drawn_++, (2 * largest) + 1) - largest); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - random_.uniform(drawn_++)));
    return radius * std::cos(2 * std::numbers::pi * random_.uniform(drawn_++));
  }

  /// Each pair with probability `chance`. It jumps from one chosen pair to the next, so time grows with the edges.
  template <class Weight>
  std::vector<Term> pairs(double chance, const Weight& weight) {
    const double expected = std::min(chance, 1.0) * size_ * (size_ - 1.0) / 2;
    require_host_memory(expected * 3 * sizeof(Term), "the generated problem");
    std::vector<Term> terms;
    terms.reserve(static_cast<std::size_t>((1.01 * expected) + 64));
    double column = -1;
    for (std::int32_t row = 1; row < size_;) {
      column += 1 + (chance >= 1 ? 0 : std::floor(std::log(1 - random_.uniform(drawn_++)) / std::log1p(-chance)));
      for (; row < size_ && column >= row; ++row) column -= row;
      if (row < size_) terms.push_back({static_cast<std::int32_t>(column), row, weight()});
    }
    return terms;
  }

  /// Every pair, with a sign. It is made in bytes, since a list of its terms would take sixteen times as much.
  [[nodiscard]] Couplings signs() const {
    const Index size = size_;
    require_host_memory(static_cast<double>(size) * static_cast<double>(size), "the generated problem");
    std::vector<std::int8_t> matrix(size * size);
    for (Index row = 0; row < size; ++row) {
      for (Index column = 0; column < size; ++column) {
        const auto [low, high] = std::minmax(row, column);
        const int sign = (2 * static_cast<int>(random_.below((high * (high - 1) / 2) + low, 2))) - 1;
        matrix[(row * size) + column] = static_cast<std::int8_t>(row == column ? 0 : sign);
      }
    }
    return {size, std::move(matrix)};
  }

  std::vector<Term> torus() {
    const auto side = static_cast<std::int32_t>(std::lround(std::sqrt(size_)));
    require(Index{side} * side == size_ && side >= 3, "size is {}; a torus needs a square number from 9, such as {}",
            size_, std::max(9, side * side));
    std::vector<Term> terms;
    for (std::int32_t at = 0; at < size_; ++at) {
      terms.push_back({at, (at / side * side) + ((at + 1) % side), sign()});
      terms.push_back({at, (at + side) % size_, sign()});
    }
    return terms;
  }

  template <class Value>
  std::vector<double> linear(const Value& value) {
    std::vector<double> terms(size_);
    for (double& term : terms) term = value();
    return terms;
  }

 private:
  std::int32_t size_;
  RandomStream random_;
  std::uint64_t drawn_ = 0;
};

}  // namespace

Problem generate_problem(std::string_view family, Index size, double degree, std::uint64_t seed) {
  check_variable_count(size);
  require(degree >= 0 && std::isfinite(degree), "degree is {}; it must be positive", degree);
  const double chance = (degree > 0 ? degree : 10) / static_cast<double>(std::max<Index>(size - 1, 1));
  Generator draw(size, seed);
  const auto normal = [&] { return draw.normal(); };
  const auto integer = [&] { return draw.integer(100); };
  const auto make = [&](Kind kind, std::vector<Term> terms, std::vector<double> linear = {}) {
    return problem_from_terms(kind, usual_sense(kind), size, std::move(terms), std::move(linear));
  };

  if (family == "maxcut") return make(Kind::maxcut, draw.pairs(chance, [] { return 1.0; }));
  if (family == "complete") return make_problem(Kind::maxcut, Sense::maximize, draw.signs(), {}, 0);
  if (family == "gaussian") return make(Kind::maxcut, draw.pairs(1, normal));
  if (family == "torus") return make(Kind::maxcut, draw.torus());
  if (family == "qubo") {
    std::vector<double> diagonal = draw.linear(integer);
    return make(Kind::qubo, draw.pairs(chance, integer), std::move(diagonal));
  }
  require(family == "ising", "the family is '{}'; it must be maxcut, complete, gaussian, torus, qubo or ising", family);
  std::vector<double> fields = draw.linear(normal);
  return make(Kind::ising, draw.pairs(chance, normal), std::move(fields));
}

}  // namespace libgpu::ising
