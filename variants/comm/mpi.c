/* All of the project's MPI. A lone process never calls it, so it needs no launcher. An MPI error ends
 * every rank, which is MPI's default and what we want. */
#include "variants/comm.h"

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
    return (int)hb_max(0, hb_min(count - done, MOST_AT_ONCE));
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
    if (comm->ranks > 1 && bytes <= MOST_AT_ONCE) {
        MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD);
        return;
    }
    memcpy((char *)all + comm->rank * bytes, mine, (size_t)bytes);
    for (int rank = 0; rank < comm->ranks; rank++) {
        hb_comm_broadcast(comm, (char *)all + rank * bytes, bytes, rank);
    }
}

void hb_comm_exchange(const hb_comm *comm, const void *out, int64_t out_bytes, int to, void *in,
                      int64_t in_bytes, int from) {
    (void)comm;
    for (int64_t done = 0; done < hb_max(out_bytes, in_bytes); done += MOST_AT_ONCE) {
        const int sent = piece(out_bytes, done), received = piece(in_bytes, done);
        MPI_Sendrecv(sent ? (const char *)out + done : NULL, sent, MPI_BYTE, sent ? to : MPI_PROC_NULL, 0,
                     received ? (char *)in + done : NULL, received, MPI_BYTE, received ? from : MPI_PROC_NULL,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

const char *hb_comm_library(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    version[strcspn(version, ",\n")] = '\0';
    return version;
}
