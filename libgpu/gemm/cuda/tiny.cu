// The kernel for large batches of tiny matrices, which are bound by memory even without tensor cores. A team of `Side`
// lanes computes one product, and each lane one column of it.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/gemm/cuda/kernels.hpp"

namespace libgpu::gemm {
namespace {

constexpr int threads = 64;

/// `Side` values of k of each line. The padding spreads the rows, and the teams, over the banks.
template <int Side>
struct alignas(16) Square {
  float values[Side][Side + (Side > 4 ? 4 : 0)];
  float padding[4];
};

/// A lane's values of one square, with the lanes along the operand's contiguous dimension.
template <int Side>
struct Share {
  float values[Side];

  __device__ Share(const Operand& operand, const float* matrix, int lines, int first, int terms, int lane) {
    const float* from = matrix + lane + (operand.along_k ? first : first * operand.leading);
    const int runs = lane < (operand.along_k ? terms : lines) ? (operand.along_k ? lines : terms) : 0;
#pragma unroll
    for (int i = 0; i < Side; ++i, from += operand.leading) values[i] = i < runs ? __ldg(from) : 0;
  }

  __device__ void store(Square<Side>& square, bool along_k, int lane) const {
    if (along_k) {
#pragma unroll
      for (int i = 0; i < Side; i += 4)
        reinterpret_cast<float4&>(square.values[lane][i]) = {values[i], values[i + 1], values[i + 2], values[i + 3]};
    } else {
#pragma unroll
      for (int i = 0; i < Side; ++i) square.values[i][lane] = values[i];
    }
  }
};

template <int Side>
__global__ void __launch_bounds__(threads) tiny_kernel(const __grid_constant__ Product product) {
  constexpr int teams = threads / Side;
  __shared__ Square<Side> squares[2][teams];
  const int lane = static_cast<int>(threadIdx.x % Side);
  Square<Side>& a = squares[0][threadIdx.x / Side];
  Square<Side>& b = squares[1][threadIdx.x / Side];
  const Index own = cuda::thread_index() / Side;
  // A team past the last batch repeats it and writes nothing, so that whole warps reach each __syncwarp.
  const Index batch = min(own, product.batches - 1);
  const float* a_matrix = product.a.matrix(batch);
  const float* b_matrix = product.b.matrix(batch);
  const auto m = static_cast<int>(product.m);
  const auto n = static_cast<int>(product.n);

  float sums[Side] = {};
  for (int first = 0; first < product.k; first += Side) {
    const int terms = static_cast<int>(product.k) - first;
    const Share<Side> of_a(product.a, a_matrix, m, first, terms, lane);
    const Share<Side> of_b(product.b, b_matrix, n, first, terms, lane);
    __syncwarp();
    of_a.store(a, product.a.along_k, lane);
    of_b.store(b, product.b.along_k, lane);
    __syncwarp();
#pragma unroll 4
    for (int k = 0; k < min(terms, Side); ++k) {
      const float factor = b.values[k][lane];
#pragma unroll
      for (int row = 0; row < Side; ++row) sums[row] = fmaf(a.values[k][row], factor, sums[row]);
    }
  }
  if (own != batch || lane >= n) return;
  float* column = product.c_at(batch, 0, lane);
#pragma unroll
  for (int row = 0; row < Side; ++row) {
    if (row < m) product.write(column + (row * product.ldc), sums[row]);
  }
}

template <int Side>
void launch(const Product& product, cudaStream_t stream) {
  tiny_kernel<Side><<<static_cast<unsigned>(ceil_div(product.batches * Side, threads)), threads, 0, stream>>>(product);
  cuda::check_launch("multiplying matrices");
}

}  // namespace

void launch_tiny(const Product& product, cudaStream_t stream) {
  const Index side = greater_of(product.m, product.n);
  (side <= 4 ? launch<4> : (side <= 8 ? launch<8> : (side <= 16 ? launch<16> : launch<tiny_side>)))(product, stream);
}

}  // namespace libgpu::gemm
