/** @file
 * One search or training run across several processes. core.h states the conventions.
 *
 * Each process, or rank, makes a context and joins. Rank 0 then goes on as a program of its own would: it alone has the
 * inputs, gets the callbacks and the results, and touches files. Its calls of gpu_ising_solve, gpu_ising_model_solve,
 * gpu_cipher_solve, gpu_cipher_match and gpu_mlp_train are divided among all ranks, and any other runs on rank 0. A
 * failure on any rank is the failure of rank 0's call, and the ranks can be used again after it. */
#ifndef GPU_RANKS_H
#define GPU_RANKS_H

#include "gpu/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Copies the bytes of rank `root` to all others. */
typedef int32_t (*gpu_broadcast_callback)(void* data, int64_t bytes, int32_t root, void* user_data);
/** Fills `all` with the `bytes` of each rank's `own`, in the order of the ranks. */
typedef int32_t (*gpu_all_gather_callback)(const void* own, void* all, int64_t bytes, void* user_data);
/** Replaces each value by its sum over the ranks, which is the same to the bit on all. */
typedef int32_t (*gpu_all_reduce_callback)(float* values, int64_t count, void* user_data);

/** The collective operations, which gpu/mpi.h implements with MPI. All ranks make the same calls in the same order, on
 * host memory and on the thread that called libgpu, with at most 2^30 bytes for each rank. A call returns 0, or else
 * the context fails with GPU_ERROR_IO until its ranks are released. The transport must then end the job, as it must if
 * a rank dies.
 */
typedef struct gpu_collectives {
  int64_t struct_size;
  int32_t rank; /**< From 0. */
  int32_t ranks;
  gpu_broadcast_callback broadcast;
  gpu_all_gather_callback all_gather;
  gpu_all_reduce_callback all_reduce;
  void* user_data;
} gpu_collectives;

/** Fills the table for a job of one rank, with every callback NULL. */
GPU_API gpu_status gpu_collectives_init(gpu_collectives* collectives, int64_t struct_size);

/** Every rank calls it, all with a GPU or all with a CPU. Rank 0 returns once all have. The others work for it, and
 * return when it releases them. A rank that could not create its context passes NULL, and all then fail with
 * GPU_ERROR_NO_DEVICE and that rank's last error. The table is copied. */
GPU_API gpu_status gpu_context_join_ranks(GPU_OPTIONAL gpu_context* context, const gpu_collectives* collectives);
/** Rank 0 calls this to let the other ranks return, and its context then works alone. Destroying the context does
 * this too. It does nothing to a context without ranks. */
GPU_API gpu_status gpu_context_release_ranks(gpu_context* context);

#ifdef __cplusplus
}
#endif
#endif
