// Compiles a loop once for each SIMD level and picks one at run time.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace libgpu {

enum class SimdLevel : std::uint8_t { baseline, avx2, avx512 };

/// The best level of this processor, lowered to GPU_SIMD (baseline, avx2 or avx512) where that is set.
SimdLevel detect_simd();
std::string_view name_of(SimdLevel level);

/// The width of a vector register in bytes, as a type.
template <int Bytes>
using VectorBytes = std::integral_constant<int, Bytes>;

/// `Count` values in one register. Only arithmetic is used on it: GCC compiles comparisons of such vectors for the
/// baseline before it inlines them, so formulas with branches go in `omp simd` loops.
template <class T, int Count>
struct Pack {
  using Vector [[gnu::vector_size(Count * sizeof(T))]] = T;
  Vector lanes{};

  static Pack load(const T* from) {
    Pack pack;
    std::memcpy(&pack.lanes, from, sizeof(Vector));
    return pack;
  }
  void store(T* to) const { std::memcpy(to, &lanes, sizeof(Vector)); }
};

/// While it lives, this thread treats subnormal floats as zero. Values that decay step by step pass through that range,
/// where many processors are a hundred times slower.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { __builtin_ia32_ldmxcsr(saved_ | flush_results | flush_inputs); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals() { __builtin_ia32_ldmxcsr(saved_); }

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_inputs = 0x40;
  unsigned saved_ = __builtin_ia32_stmxcsr();
#endif
};

namespace detail {

template <class Body>
[[gnu::flatten]] void run_baseline(const Body& body) {
  body(VectorBytes<16>{});
}

#ifdef __x86_64__
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2")]] void run_avx2(const Body& body) {
  body(VectorBytes<32>{});
}

template <class Body>
[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi,bmi2")]] void run_avx512(
    const Body& body) {
  body(VectorBytes<64>{});
}
#endif

}  // namespace detail

/// Calls body(VectorBytes<N>) with everything that it calls inlined and compiled for `level`. Use it inside a parallel
/// loop, never around one: OpenMP moves a loop's body to a function of its own, which would be baseline code.
template <class Body>
void with_simd([[maybe_unused]] SimdLevel level, const Body& body) {
#ifdef __x86_64__
  if (level == SimdLevel::avx512) return detail::run_avx512(body);
  if (level == SimdLevel::avx2) return detail::run_avx2(body);
#endif
  detail::run_baseline(body);
}

}  // namespace libgpu
