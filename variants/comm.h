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

/* `all` receives each rank's `bytes`, under 2 GiB, in the order of the ranks. */
void hb_comm_allgather(const hb_comm *comm, const void *mine, int64_t bytes, void *all);

/* The next three move items of `size` bytes, and fail where there are more than MPI can count. `starts` has
 * an entry for each rank and one more: rank r's items are those from starts[r] to before starts[r + 1]. */

/* Completes `items`, in which each rank has filled in its own, on every rank or else on rank 0. In that case
 * the others' arrays hold just their own. */
hb_status hb_comm_gather(const hb_comm *comm, void *items, size_t size, const int64_t *starts,
                         bool everywhere);

/* Sends each rank its items of `out`, and receives each one's into `in`, in any order. */
hb_status hb_comm_alltoallv(const hb_comm *comm, size_t size, const void *out, const int64_t *out_starts,
                            void *in, const int64_t *in_starts, const int64_t *in_ends);

/* Leaves the merge of all ranks' arrays on each. `merge` is associative, and is given whole arrays. */
hb_status hb_comm_merge(const hb_comm *comm, void *data, int64_t count, size_t size,
                        void (*merge)(void *into, const void *from, int64_t count));

/* The MPI library's name and version, or NULL in a build without one. Needs no communicator. */
const char *hb_comm_library(void);

HB_END_C
