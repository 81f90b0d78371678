/* All of the project's MPI. A lone process never calls it, so it needs no launcher. An MPI error ends
 * every rank, which is MPI's default and what we want. */
#include "core/arena.h"
#include "variants/comm.h"

#include <inttypes.h>
#include <limits.h>
#include <mpi.h>
#include <string.h>

/* Open MPI loses memory as it starts and ends, in plug-ins that it unloads, so no suppression can name them.
 * The leak check therefore passes over the start, and is made before the end. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define LEAK_CHECKER(action) __lsan_##action()
#else
#define LEAK_CHECKER(action) (void)0
#endif

enum { MOST_AT_ONCE = 1 << 27 }; /* MPI counts are ints */

static int piece(int64_t count, int64_t done) {
    return (int)hb_min(count - done, MOST_AT_ONCE);
}

hb_status hb_comm_open(bool mpi, hb_comm *comm) {
    *comm = (hb_comm){.ranks = 1, .host_ranks = 1};
    if (!mpi) {
        return HB_OK;
    }
    int threading;
    LEAK_CHECKER(disable);
    const int started = MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    LEAK_CHECKER(enable);
    if (started != MPI_SUCCESS) {
        return HB_FAIL(HB_FAILED, "MPI did not start");
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &comm->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &comm->ranks);
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, comm->rank, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &comm->host_rank);
    MPI_Comm_size(host, &comm->host_ranks);
    MPI_Comm_free(&host);
    comm->mpi = true;
    return HB_OK;
}

void hb_comm_close(const hb_comm *comm) {
    if (comm->mpi) {
        LEAK_CHECKER(do_leak_check);
        MPI_Finalize();
    }
}

void hb_comm_abort(const hb_comm *comm, int exit_status) {
    if (comm->ranks > 1) {
        MPI_Abort(MPI_COMM_WORLD, exit_status);
    }
}

void hb_comm_barrier(const hb_comm *comm) {
    if (comm->ranks > 1) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

void hb_comm_broadcast(const hb_comm *comm, void *data, int64_t bytes, int root) {
    for (int64_t done = 0; comm->ranks > 1 && done < bytes; done += MOST_AT_ONCE) {
        MPI_Bcast((char *)data + done, piece(bytes, done), MPI_BYTE, root, MPI_COMM_WORLD);
    }
}

void hb_comm_sum(const hb_comm *comm, double *values, int64_t count) {
    for (int64_t done = 0; comm->ranks > 1 && done < count; done += MOST_AT_ONCE) {
        MPI_Allreduce(MPI_IN_PLACE, values + done, piece(count, done), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

void hb_comm_bitwise_or(const hb_comm *comm, void *data, int64_t bytes) {
    for (int64_t done = 0; comm->ranks > 1 && done < bytes; done += MOST_AT_ONCE) {
        MPI_Allreduce(MPI_IN_PLACE, (char *)data + done, piece(bytes, done), MPI_BYTE, MPI_BOR,
                      MPI_COMM_WORLD);
    }
}

void hb_comm_allgather(const hb_comm *comm, const void *mine, int64_t bytes, void *all) {
    memcpy((char *)all + comm->rank * bytes, mine, (size_t)bytes);
    if (comm->ranks > 1) {
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
    }
}

static hb_status require_countable(int64_t count) {
    return count <= INT_MAX ? HB_OK
                            : HB_FAIL(HB_FAILED, "%" PRId64 " items are more than MPI can count", count);
}

/* Each rank's count, then each one's displacement. */
static hb_status lay_out(hb_arena *arena, int ranks, const int64_t *starts, const int64_t *ends,
                         int **counts) {
    HB_TRY(HB_NEW(arena, *counts, 2 * ranks));
    for (int rank = 0; rank < ranks; rank++) {
        HB_TRY(require_countable(ends[rank]));
        (*counts)[rank] = (int)(ends[rank] - starts[rank]);
        (*counts)[ranks + rank] = (int)starts[rank];
    }
    return HB_OK;
}

/* For MPI_Type_free. */
static MPI_Datatype new_type(int64_t count, size_t size) {
    MPI_Datatype item, items;
    MPI_Type_contiguous((int)size, MPI_BYTE, &item);
    MPI_Type_contiguous((int)count, item, &items);
    MPI_Type_commit(&items);
    MPI_Type_free(&item);
    return items;
}

hb_status hb_comm_gather(const hb_comm *comm, void *items, size_t size, const int64_t *starts,
                         bool everywhere) {
    if (comm->ranks == 1) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    int *counts;
    HB_TRY(lay_out(&scratch, comm->ranks, starts, starts + 1, &counts));
    MPI_Datatype type = new_type(1, size);
    if (everywhere) {
        MPI_Allgatherv(MPI_IN_PLACE, 0, type, items, counts, counts + comm->ranks, type, MPI_COMM_WORLD);
    } else {
        MPI_Gatherv(comm->rank ? items : MPI_IN_PLACE, counts[comm->rank], type, comm->rank ? NULL : items,
                    counts, counts + comm->ranks, type, 0, MPI_COMM_WORLD);
    }
    MPI_Type_free(&type);
    return HB_OK;
}

hb_status hb_comm_alltoallv(const hb_comm *comm, size_t size, const void *out, const int64_t *out_starts,
                            void *in, const int64_t *in_starts, const int64_t *in_ends) {
    if (comm->ranks == 1) {
        memcpy(in, out, (size_t)out_starts[1] * size);
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    int *sent, *received;
    HB_TRY(lay_out(&scratch, comm->ranks, out_starts, out_starts + 1, &sent));
    HB_TRY(lay_out(&scratch, comm->ranks, in_starts, in_ends, &received));
    MPI_Datatype type = new_type(1, size);
    MPI_Alltoallv(out, sent, sent + comm->ranks, type, in, received, received + comm->ranks, type,
                  MPI_COMM_WORLD);
    MPI_Type_free(&type);
    return HB_OK;
}

/* MPI hands an operation no context of ours. */
static struct {
    void (*merge)(void *into, const void *from, int64_t count);
    int64_t count;
} merging;

static void merge_arrays(void *from, void *into, int *arrays, MPI_Datatype *type) {
    (void)arrays, (void)type;
    merging.merge(into, from, merging.count);
}

/* The array is one item, so that MPI cannot split it. An operation that is not called commutative is applied
 * in the order of the ranks, so all get the same bits. */
hb_status hb_comm_merge(const hb_comm *comm, void *data, int64_t count, size_t size,
                        void (*merge)(void *into, const void *from, int64_t count)) {
    if (comm->ranks == 1) {
        return HB_OK;
    }
    HB_TRY(require_countable(count));
    merging.merge = merge;
    merging.count = count;
    MPI_Datatype type = new_type(count, size);
    MPI_Op operation;
    MPI_Op_create(merge_arrays, false, &operation);
    MPI_Allreduce(MPI_IN_PLACE, data, 1, type, operation, MPI_COMM_WORLD);
    MPI_Op_free(&operation);
    MPI_Type_free(&type);
    return HB_OK;
}

const char *hb_comm_library(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    return version;
}
