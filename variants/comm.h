/* A communicator: this process alone, or all MPI ranks. Buffers are host memory, of any size.
 * Every rank makes each call, in the same order. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

typedef struct {
    int rank, ranks;
    int host_rank, host_ranks; /* among the ranks on this host */
    bool mpi;
} hb_comm;

/* A process can open an MPI communicator once. */
hb_status hb_comm_open(bool mpi, hb_comm *comm);
void hb_comm_close(const hb_comm *comm);

/* After a failure on this rank, ends every rank with this exit status. Returns if it is the only one. */
void hb_comm_abort(const hb_comm *comm, int exit_status);

void hb_comm_barrier(const hb_comm *comm);
void hb_comm_broadcast(const hb_comm *comm, void *data, int64_t bytes, int root);
void hb_comm_sum(const hb_comm *comm, double *values, int64_t count);
void hb_comm_bitwise_or(const hb_comm *comm, void *data, int64_t bytes);

/* `all` receives each rank's `bytes`, in the order of the ranks. */
void hb_comm_allgather(const hb_comm *comm, const void *mine, int64_t bytes, void *all);

/* Sends to one other rank while receiving from one. Only those ranks take part; 0 bytes skips a side. */
void hb_comm_exchange(const hb_comm *comm, const void *out, int64_t out_bytes, int to, void *in,
                      int64_t in_bytes, int from);

/* The MPI library's name and version, or NULL in a build without one. Needs no communicator. */
const char *hb_comm_library(void);

HB_END_C
