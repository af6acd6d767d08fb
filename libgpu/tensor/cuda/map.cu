// Elementwise kernels. One interpreter serves every formula, layout and chain: a thread holds up to sixteen elements,
// so choosing a step's formula and operands at run time costs little beside the traffic to memory.
#include "libgpu/tensor/cuda/launch.cuh"
#include "libgpu/tensor/cuda/program.hpp"
#include "libgpu/tensor/cuda/vectors.cuh"
#include "libgpu/tensor/kernels/dispatch.hpp"

namespace libgpu::tensor::gpu {
namespace {

using Place = Program::Place;
constexpr int threads = Program::threads;

template <class Call, class... Operations>
constexpr bool is_among = (std::is_same_v<typename Call::Operation, Operations> || ...);

/// These take a few instructions, and are inlined for every element. The code of any other exists once.
template <class Call>
constexpr bool is_short = is_among<Call, formulas::Add, formulas::Sub, formulas::Mul, formulas::Square, formulas::Neg,
                                   formulas::Abs, formulas::Relu, formulas::Copy, formulas::Minimum, formulas::Maximum,
                                   formulas::Clamp, formulas::MultiplyAdd, formulas::ScaledDifference>;

/// Stops the compiler from computing both sides of a branch and selecting for each element.
__device__ void keep_branch() { asm volatile(""); }

template <class Call>
__device__ __noinline__ float4 evaluate_long(float4 a, float4 b, float4 g) {
  const Call formula;
  return {formula(a.x, b.x, g.x), formula(a.y, b.y, g.y), formula(a.z, b.z, g.z), formula(a.w, b.w, g.w)};
}

/// The result replaces `a`. A constant, if there is one, stands for all of `b`.
template <bool ReadsG, int Count>
__device__ __forceinline__ void evaluate(int number, float (&a)[Count], const float (&b)[Count],
                                         const float (&g)[Count], bool has_constant = false, float constant = 0) {
  with_formula(number, [&]<class Call>(Call formula) {
    if constexpr (!ReadsG && (Call::slots >> formulas::G::slot) != 0) {
      return;
    } else if constexpr (is_short<Call>) {
      if (has_constant) {
        unrolled<Count>([&](int i) { a[i] = formula(a[i], constant, g[i]); });
        keep_branch();
      } else {
        unrolled<Count>([&](int i) { a[i] = formula(a[i], b[i], g[i]); });
      }
    } else {
      unrolled<Count, 4>([&](int i) {
        const auto four = [&](const float (&x)[Count]) { return float4{x[i], x[i + 1], x[i + 2], x[i + 3]}; };
        const float4 result = evaluate_long<Call>(
            four(a), has_constant ? float4{constant, constant, constant, constant} : four(b), four(g));
        a[i] = result.x;
        a[i + 1] = result.y;
        a[i + 2] = result.z;
        a[i + 3] = result.w;
      });
    }
  });
}

/// One thread's elements of a job. Neighbouring threads have neighbouring vectors, or else neighbouring elements.
template <int Count>
class Elements {
 public:
  __device__ Elements(const Program& program, const Program::Job& job) : program_(program) {
    const int start = (static_cast<int>(blockIdx.x) - job.first_block) * threads * Count;
    in_vectors_ = job.in_vectors && job.size - start >= threads * Count;
    first_ = start + (static_cast<int>(threadIdx.x) * (in_vectors_ ? 4 : 1));
    left_ = job.size - first_;
  }

  __device__ __forceinline__ void read(Place place, const Program::Operand& from, float (&values)[Count]) const {
    if (place == Place::constant) {
      unrolled<Count>([&](int i) { values[i] = from.constant; });
    } else if (place == Place::slot) {
      unrolled<Count, 4>([&](int i) { load<4>(values + i, in_slot(from, i)); });
    } else if (!in_vectors_) {
      visit<1>(from, [&](int i, const float* address) { values[i] = *address; });
    } else if (from.stride != 0) {
      visit<4>(from, [&](int i, const float* address) { load<4>(values + i, address); });
    } else {
      visit<4>(from, [&](int i, const float* address) { values[i] = *address; });
      unrolled<Count>([&](int i) { values[i] = values[i / 4 * 4]; });
    }
  }

  __device__ __forceinline__ void write(Place place, const Program::Operand& to, const float (&values)[Count]) const {
    if (place == Place::slot) {
      unrolled<Count, 4>([&](int i) { store<4>(in_slot(to, i), values + i); });
    } else if (in_vectors_) {
      visit<4>(to, [&](int i, float* address) { store<4>(address, values + i); });
    } else {
      visit<1>(to, [&](int i, float* address) { *address = values[i]; });
    }
  }

 private:
  __device__ static float* in_slot(const Program::Operand& operand, int i) {
    return shared_floats() + (((operand.slot * Count) + i) * threads) + (4 * threadIdx.x);
  }

  /// Calls move(i, address) for each of the thread's elements or vectors. Offsets wrap around until they are complete.
  template <int Width, class Move>
  __device__ __forceinline__ void visit(const Program::Operand& operand, const Move& move) const {
    unsigned offsets[Count];
    unrolled<Count, Width>([&](int i) { offsets[i] = (first_ + (i * threads)) * operand.stride; });
#pragma unroll 1
    for (int at = operand.first_axis; at < operand.last_axis; ++at) {
      const Program::OuterAxis& axis = program_.axes[at];
      unrolled<Count, Width>(
          [&](int i) { offsets[i] += axis.span.narrow_quotient(first_ + (i * threads)) * axis.carry; });
    }
    unrolled<Count, Width>([&](int i) {
      if (Width == 4 || i * threads < left_) move(i, operand.address + static_cast<int>(offsets[i]));
    });
  }

  const Program& program_;
  bool in_vectors_;
  int first_;
  int left_;
};

/// Without the registers for a third input, more blocks are resident to hide the latency of each step.
template <int Count, bool ReadsG>
__global__ void __launch_bounds__(threads, ReadsG ? 5 : 6) program_kernel(const __grid_constant__ Program program) {
  int number = 0;
  while (number + 1 < program.job_count && program.jobs[number + 1].first_block <= static_cast<int>(blockIdx.x))
    ++number;
  const Program::Job& job = program.jobs[number];
  const Elements<Count> elements(program, job);
  cuda::wait_for_earlier_kernels();
  float a[Count] = {};
  float b[Count] = {};
  float g[Count] = {};
#pragma unroll 1
  for (int at = job.first_step; at < job.last_step; ++at) {
    const Program::Step& step = program.steps[at];
    const auto [places, formula, has_tail] = step.header;
    const bool has_constant = places[2] == Place::constant;
    if (ReadsG && places[3] != Place::nowhere) elements.read(places[3], step.operands[3], g);
    if (places[2] > Place::constant) elements.read(places[2], step.operands[2], b);
    if (places[1] != Place::nowhere) elements.read(places[1], step.operands[1], a);
    evaluate<ReadsG>(formula, a, b, g, has_constant, step.operands[2].constant);
    if (has_tail) {
      unrolled<Count>([&](int i) { a[i] = fmaf(a[i], step.factor, step.addend); });
      keep_branch();
    }
    if (places[0] != Place::nowhere) elements.write(places[0], step.operands[0], a);
  }
}

struct Batch {
  int count;
  SmallMap maps[SmallMap::most_in_a_batch];
};
static_assert(sizeof(Batch) <= 4096, "older drivers take no larger arguments");

/// It runs as a single block, so a barrier is enough for each map to see the results of the one before.
__global__ void __launch_bounds__(SmallMap::most_elements / 4) batch_kernel(const __grid_constant__ Batch batch) {
  cuda::wait_for_earlier_kernels();
  const int thread = static_cast<int>(threadIdx.x);
  for (int at = 0; at < batch.count; ++at) {
    const SmallMap& map = batch.maps[at];
    const int step = (map.size + 3) / 4;
    if (thread < step) {
      float values[MapData::slots][4];
      float* out[4];
      unrolled<4>([&](int i) {
        const bool real = thread + (i * step) < map.size;
        const int position = real ? thread + (i * step) : thread;
        const int row = map.width == map.size ? 0 : position / map.width;
        const auto offset = [&](int operand) {
          return ((position - (row * map.width)) * map.strides[0][operand]) + (row * map.strides[1][operand]);
        };
        out[i] = real ? map.data.out + offset(0) : nullptr;
        unrolled<MapData::slots>([&](int slot) {
          const float* input = map.data.inputs[slot];
          values[slot][i] = input == nullptr ? map.data.constants[slot] : input[offset(slot + 1)];
        });
      });
      evaluate<true>(map.data.formula, values[0], values[1], values[2]);
      unrolled<4>([&](int i) {
        if (out[i] != nullptr) *out[i] = values[0][i];
      });
    }
    __syncthreads();
  }
}

}  // namespace

void launch(const Queue& queue, const Program& program, int elements, Index blocks, int slots) {
  bool reads_g = false;
  for (int at = 0; at < program.jobs[program.job_count - 1].last_step; ++at)
    reads_g = reads_g || program.steps[at].header.places[3] != Place::nowhere;
  const auto for_many = reads_g ? program_kernel<many_elements, true> : program_kernel<many_elements, false>;
  Launch{queue, "running an elementwise operation", blocks, threads, sizeof(float) * slots * elements * threads}(
      elements == many_elements ? for_many : program_kernel<few_elements, true>, program);
}

void launch(const Queue& queue, std::span<const SmallMap> maps) {
  Batch batch{};
  Index largest = 1;
  for (const SmallMap& map : maps) {
    batch.maps[batch.count++] = map;
    largest = greater_of(largest, map.size);
  }
  Launch{queue, "running elementwise operations", 1, dim3(round_up(ceil_div(largest, 4), cuda::warp_size))}(
      batch_kernel, batch);
}

}  // namespace libgpu::tensor::gpu
