/** @file
 * The table of gpu/ranks.h for MPI. It is compiled into your program, so libgpu.so itself needs no MPI. */
#ifndef GPU_MPI_H
#define GPU_MPI_H

#include <mpi.h>

#include "gpu/ranks.h"

static inline int32_t gpu_mpi_broadcast(void* data, int64_t bytes, int32_t root, void* communicator) {
  return MPI_Bcast(data, (int)bytes, MPI_BYTE, root, *(MPI_Comm*)communicator);
}

static inline int32_t gpu_mpi_all_gather(const void* own, void* all, int64_t bytes, void* communicator) {
  return MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, *(MPI_Comm*)communicator);
}

static inline int32_t gpu_mpi_all_reduce(float* values, int64_t count, void* communicator) {
  return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_FLOAT, MPI_SUM, *(MPI_Comm*)communicator);
}

/** *communicator must live until the ranks are released, which must be before MPI_Finalize. */
static inline gpu_collectives gpu_mpi_collectives(MPI_Comm* communicator) {
  gpu_collectives table = {sizeof table,       0, 1, gpu_mpi_broadcast, gpu_mpi_all_gather, gpu_mpi_all_reduce,
                           (void*)communicator};
  MPI_Comm_rank(*communicator, &table.rank);
  MPI_Comm_size(*communicator, &table.ranks);
  return table;
}

#endif
