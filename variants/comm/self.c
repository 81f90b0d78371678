/* The communicator of a build without MPI: there is never another rank. */
#include "variants/comm.h"

#include <string.h>

hb_status hb_comm_open(bool mpi, hb_comm *comm) {
    *comm = (hb_comm){.ranks = 1, .host_ranks = 1};
    return mpi ? HB_FAIL(HB_UNAVAILABLE, "this build has no MPI") : HB_OK;
}

void hb_comm_close(const hb_comm *comm) {
    (void)comm;
}

void hb_comm_abort(const hb_comm *comm, int exit_status) {
    (void)comm, (void)exit_status;
}

void hb_comm_barrier(const hb_comm *comm) {
    (void)comm;
}

void hb_comm_broadcast(const hb_comm *comm, void *data, int64_t bytes, int root) {
    (void)comm, (void)data, (void)bytes, (void)root;
}

void hb_comm_sum(const hb_comm *comm, double *values, int64_t count) {
    (void)comm, (void)values, (void)count;
}

void hb_comm_bitwise_or(const hb_comm *comm, void *data, int64_t bytes) {
    (void)comm, (void)data, (void)bytes;
}

void hb_comm_allgather(const hb_comm *comm, const void *mine, int64_t bytes, void *all) {
    (void)comm;
    memcpy(all, mine, (size_t)bytes);
}

hb_status hb_comm_gather(const hb_comm *comm, void *items, size_t size, const int64_t *starts,
                         bool everywhere) {
    (void)comm, (void)items, (void)size, (void)starts, (void)everywhere;
    return HB_OK;
}

hb_status hb_comm_alltoallv(const hb_comm *comm, size_t size, const void *out, const int64_t *out_starts,
                            void *in, const int64_t *in_starts, const int64_t *in_ends) {
    (void)comm, (void)in_starts, (void)in_ends;
    memcpy(in, out, (size_t)out_starts[1] * size);
    return HB_OK;
}

hb_status hb_comm_merge(const hb_comm *comm, void *data, int64_t count, size_t size,
                        void (*merge)(void *into, const void *from, int64_t count)) {
    (void)comm, (void)data, (void)count, (void)size, (void)merge;
    return HB_OK;
}

const char *hb_comm_library(void) {
    return NULL;
}
