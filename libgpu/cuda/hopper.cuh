// Named wrappers for the sm_90a instructions that the Hopper kernels share.
#pragma once

#include <cstdint>
#include <utility>

namespace libgpu::cuda {

constexpr int warpgroup_size = 128;

/// The shuffle tells the compiler that the result is uniform across the warp.
__device__ inline int warpgroup_index() {
  return __shfl_sync(0xffffffffU, static_cast<int>(threadIdx.x) / warpgroup_size, 0);
}

__device__ inline std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

/// Spins until ready() holds. A wait of seconds can only be a fault, which ends the kernel with an error and never
/// hangs the GPU.
template <class Ready>
__device__ inline void spin_until(const Ready& ready) {
  if (ready()) [[likely]]
    return;
  constexpr long long timeout = 40'000'000'000;  // Cycles: about twenty seconds.
  const long long start = clock64();
  while (!ready()) {
    if (clock64() - start > timeout) __trap();
  }
}

/// An mbarrier: a barrier in shared memory that counts arrivals and the bytes of bulk copies.
class Barrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
  }
  __device__ void arrive() { asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory"); }
  /// A whole warp calls it, and counts as `arrivals`. It has no branch, after which the compiler might no longer know
  /// that the warp runs together.
  __device__ void arrive_as_warp(int arrivals = 1) {
    __syncwarp();
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; @p mbarrier.arrive.shared::cta.b64 _, [%0], %1; }" ::"r"(
                     address()),
                 "r"(arrivals)
                 : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes) : "memory");
  }
  /// Waits for the phase of this parity to end. On a new barrier, parity 1 counts as ended.
  __device__ void wait(int parity) {
    spin_until([&] {
      int ended = 0;
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.s32 %0, 1, 0, p; }"
                   : "=r"(ended)
                   : "r"(address()), "r"(parity)
                   : "memory");
      return ended != 0;
    });
  }
  [[nodiscard]] __device__ std::uint32_t address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

/// A position in a ring buffer of shared-memory slots. `lap` is the phase parity that the slot's barrier waits on.
struct RingCursor {
  int slot = 0;
  int lap = 0;

  __device__ void advance(int slots, int step = 1) {
    slot += step;
    if (slot == slots) {
      slot = 0;
      lap ^= 1;
    }
  }
};

// These order ordinary accesses to one kind of memory with those of the async proxy: bulk copies (TMA) and wgmma.
__device__ inline void fence_async_shared() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ inline void fence_async_global() { asm volatile("fence.proxy.async.global;" ::: "memory"); }

/// Starts a copy from global to shared memory that completes on `barrier`. Everything is a multiple of 16 bytes.
__device__ inline void bulk_load(void* to, const void* from, int bytes, Barrier& barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   shared_address(to)),
               "l"(from), "r"(bytes), "r"(barrier.address())
               : "memory");
}

/// Starts a copy of 16 bytes from global to shared memory, by this thread alone.
__device__ inline void copy_async(void* to, const void* from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from) : "memory");
}
__device__ inline void wait_for_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

// Named barriers, which `threads` threads reach in all. The first function waits, and the second only arrives.
__device__ inline void wait_at_barrier(int number, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(number), "r"(threads) : "memory");
}
__device__ inline void pass_barrier(int number, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(number), "r"(threads) : "memory");
}

/// Makes a block's first `Groups` warpgroups use the tensor cores in turn (ping-pong). Left alone they fall into step,
/// and all wait for the tensor cores at one time and leave them idle at another. It takes the named barriers from 2 on.
template <int Groups>
class Turns {
 public:
  __device__ explicit Turns(int own) : own_(own) {
    if (own_ == Groups - 1) pass();
  }
  __device__ void take() const { wait_at_barrier(2 + own_, 2 * warpgroup_size); }
  __device__ void pass() const { pass_barrier(own_ == Groups - 1 ? 2 : 3 + own_, 2 * warpgroup_size); }

 private:
  int own_;
};

/// Programmatic dependent launch: a kernel that is launched early calls this before it touches global memory. It lets
/// the next kernel start early too. Before sm_90 no kernel starts early.
__device__ inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/// It reads nothing, so a kernel may call it before the earlier ones have ended.
__device__ inline void prefetch_to_l2(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

/// A barrier for all threads of a cluster.
__device__ inline void cluster_sync() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
/// The same, but it orders no memory, and so does not wait for earlier stores.
__device__ inline void cluster_meet() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

/// Stores through distributed shared memory to the address `to` in block `rank` of the cluster, and signals that
/// block's `barrier`.
__device__ inline void store_in_block(int rank, float* to, float value, Barrier& barrier) {
  asm volatile(
      "{ .reg .b32 to, done; mapa.shared::cluster.u32 to, %0, %3; mapa.shared::cluster.u32 done, %2, %3;"
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [to], %1, [done]; }" ::"r"(shared_address(to)),
      "r"(__float_as_uint(value)), "r"(barrier.address()), "r"(rank)
      : "memory");
}

/// Adds to a counter once this thread's earlier writes, and those it has synchronised with, are visible to the GPU.
__device__ inline void add_release(unsigned* counter, unsigned amount) {
  asm volatile("red.release.gpu.global.add.u32 [%0], %1;" ::"l"(counter), "r"(amount) : "memory");
}

__device__ inline unsigned load_acquire(const unsigned* counter) {
  unsigned value = 0;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
  return value;
}

// Moves registers between the warpgroups of a block.
template <int Registers>
__device__ inline void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}
template <int Registers>
__device__ inline void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int Pending>
__device__ inline void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Keeps the compiler from moving uses of these values across a wgmma_wait or another of the instructions above. It has
// no loop, since one that is unrolled too late leaves the whole array in local memory.
__device__ inline void pin_register(int& value) { asm volatile("" : "+r"(value)::"memory"); }
__device__ inline void pin_register(unsigned& value) { asm volatile("" : "+r"(value)::"memory"); }
__device__ inline void pin_register(float& value) { asm volatile("" : "+f"(value)::"memory"); }
template <class T, int Count>
__device__ inline void pin_registers(T (&values)[Count]) {
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (pin_register(values[I]), ...);
  }(std::make_integer_sequence<int, Count>());
}

/// Describes an unswizzled operand of core matrices of 8 rows by 16 bytes. The strides are in units of 16 bytes: to the
/// next core matrix along k, and to the next along the lines.
__device__ inline std::uint64_t plain_operand(const void* tile, std::uint64_t k_stride, std::uint64_t line_stride = 8) {
  return ((shared_address(tile) & 0x3ffffU) >> 4) | (k_stride << 16) | (line_stride << 32);
}

/// The same operand, `units` of 16 bytes further on. The address never carries into the descriptor's upper half.
__device__ inline std::uint64_t moved_operand(std::uint64_t operand, std::uint32_t units) {
  return (operand & 0xffffffff00000000U) | (static_cast<std::uint32_t>(operand) + units);
}

// The 64 accumulator operands of a 64 x 128 product.
#define GPU_OPERANDS_4(kind, d, i) kind((d)[i]), kind((d)[(i) + 1]), kind((d)[(i) + 2]), kind((d)[(i) + 3])
#define GPU_OPERANDS_16(kind, d, i)                                                               \
  GPU_OPERANDS_4(kind, d, i), GPU_OPERANDS_4(kind, d, (i) + 4), GPU_OPERANDS_4(kind, d, (i) + 8), \
      GPU_OPERANDS_4(kind, d, (i) + 12)
#define GPU_OPERANDS_32(kind, d, i) GPU_OPERANDS_16(kind, d, i), GPU_OPERANDS_16(kind, d, (i) + 16)
#define GPU_OPERANDS_64(kind, d) GPU_OPERANDS_32(kind, d, 0), GPU_OPERANDS_32(kind, d, 32)
#define GPU_REGISTERS_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define GPU_REGISTERS_32 \
  GPU_REGISTERS_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define GPU_REGISTERS_64                                                               \
  "{" GPU_REGISTERS_32                                                                 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}"

/// sums (64 x 128) += the number of common set bits in each pair of 256-bit rows of a and b.
__device__ inline void wgmma_and_popc(int (&sums)[64], std::uint64_t a, std::uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k256.s32.b1.b1.and.popc " GPU_REGISTERS_64 ", %64, %65, 1;"
               : GPU_OPERANDS_64("+r", sums)
               : "l"(a), "l"(b));
}

/// sums (64 x 128) = or += a (64 x 16) times the transpose of b (128 x 16), both in half precision. In a transposed
/// operand, the 16 bytes of a core matrix's row hold 8 lines, and not 8 values of k.
template <bool Bfloat, bool TransposeA, bool TransposeB>
  requires(!Bfloat)
__device__ inline void wgmma_half(float (&sums)[64], bool accumulate, std::uint64_t a, std::uint64_t b) {
  asm volatile(
      "{ .reg .pred p; setp.ne.s32 p, %66, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 " GPU_REGISTERS_64
      ", %64, %65, p, 1, 1, %67, %68; }"
      : GPU_OPERANDS_64("+f", sums)
      : "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{TransposeA}), "n"(int{TransposeB}));
}

/// `rest` is the instruction's operands after the sums, and `flag` the one that says whether it accumulates.
#define GPU_WGMMA_OF(type, count, columns, flag, rest, ...)                                                            \
  asm volatile("{ .reg .pred p; setp.ne.s32 p, " flag ", 0; wgmma.mma_async.sync.aligned.m64n" columns "k16.f32." type \
               "." type " {" GPU_REGISTERS_##count "}, " rest "; }"                                                    \
               : GPU_OPERANDS_##count("+f", sums, 0)                                                                   \
               : __VA_ARGS__)
#define GPU_WGMMA(...)                 \
  if constexpr (Bfloat) {              \
    GPU_WGMMA_OF("bf16", __VA_ARGS__); \
  } else {                             \
    GPU_WGMMA_OF("f16", __VA_ARGS__);  \
  }

// NOLINTBEGIN(bugprone-branch-clone): the instructions differ.
/// The same for 64 or 32 columns, in half precision or bfloat16.
template <bool Bfloat, bool TransposeA, bool TransposeB>
__device__ inline void wgmma_half(float (&sums)[32], bool accumulate, std::uint64_t a, std::uint64_t b) {
  GPU_WGMMA(32, "64", "%34", "%32, %33, p, 1, 1, %35, %36", "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{TransposeA}),
            "n"(int{TransposeB}))
}
template <bool Bfloat, bool TransposeA, bool TransposeB>
__device__ inline void wgmma_half(float (&sums)[16], bool accumulate, std::uint64_t a, std::uint64_t b) {
  GPU_WGMMA(16, "32", "%18", "%16, %17, p, 1, 1, %19, %20", "l"(a), "l"(b), "r"(int{accumulate}), "n"(int{TransposeA}),
            "n"(int{TransposeB}))
}

/// The same where a is four registers in the order of mma_half. They must stay unchanged until the product has ended.
template <bool Bfloat, bool TransposeB>
__device__ inline void wgmma_half(float (&sums)[32], bool accumulate, const unsigned* a, std::uint64_t b) {
  GPU_WGMMA(32, "64", "%37", "{%32, %33, %34, %35}, %36, p, 1, 1, %38", GPU_OPERANDS_4("r", a, 0), "l"(b),
            "r"(int{accumulate}), "n"(int{TransposeB}))
}
template <bool Bfloat, bool TransposeB>
__device__ inline void wgmma_half(float (&sums)[16], bool accumulate, const unsigned* a, std::uint64_t b) {
  GPU_WGMMA(16, "32", "%21", "{%16, %17, %18, %19}, %20, p, 1, 1, %22", GPU_OPERANDS_4("r", a, 0), "l"(b),
            "r"(int{accumulate}), "n"(int{TransposeB}))
}
// NOLINTEND(bugprone-branch-clone)

#undef GPU_WGMMA
#undef GPU_WGMMA_OF

}  // namespace libgpu::cuda
