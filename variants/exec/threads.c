/* All of the project's OpenMP for algorithms: how host work is spread over threads. */
#include "variants/threads.h"
#include "variants/devices/device.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, COPY_GRAIN = 256 << 10 };
enum { MERGE_GRAIN = 4096, LEAST_MERGE = 64, MOST_ROUNDS = 6 };
enum { TURNS = 32 };     /* the most times that a thread asks for more pieces, if all keep pace */
enum { ROW_GRAIN = 64 }; /* kernels that run vectors across rows like whole multiples of this */

void *hb_aligned_memory(int64_t bytes) {
    const bool huge = bytes >= 2 * HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory,
                       huge                      ? HUGE_PAGE
                       : bytes >= hb_host_page() ? (size_t)hb_host_page()
                       : bytes >= HB_PAGE        ? HB_PAGE
                                                 : HB_ALIGNMENT,
                       (size_t)hb_max(bytes, 1)) != 0) {
        return NULL;
    }
    if (huge) {
        madvise(memory, (size_t)bytes, MADV_HUGEPAGE); /* far fewer faults to take, and pages to lock */
    }
    return memory;
}

/* An OpenMP build of OpenBLAS follows OpenMP, and takes one thread inside a parallel region. Given a number
 * of its own, 0.3.34 wants that many there too, and waits for them for ever. */
void hb_use_threads(int threads) {
    if (openblas_get_parallel() != OPENBLAS_OPENMP) {
        openblas_set_num_threads(threads);
    }
    omp_set_num_threads(threads);
}

void hb_parallel_for(int threads, int64_t count, int64_t grain,
                     void (*work)(void *context, int64_t begin, int64_t end, int thread), void *context) {
    /* Even a team of one costs a system call. And after an `if` clause that fails, LLVM 14's OpenMP gives
     * this number of threads to the next team, where OpenBLAS then waits for ever for those that are missing.
     */
    if (count <= grain) {
        if (count > 0) {
            work(context, 0, count, 0);
        }
        return;
    }
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (int64_t begin = 0; begin < count; begin += grain) {
        work(context, begin, hb_min(begin + grain, count), omp_get_thread_num());
    }
}

/* Copies a range of the bytes, counted as if the runs were packed. */
static void copy_range(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_copy *copy = context;
    int64_t run = begin / copy->width, offset = begin % copy->width;
    for (; begin < end; run++, offset = 0) {
        const int64_t bytes = hb_min(copy->width - offset, end - begin);
        memcpy((char *)copy->to + run * copy->to_pitch + offset,
               (const char *)copy->from + run * copy->from_pitch + offset, (size_t)bytes);
        begin += bytes;
    }
}

void hb_copy_on_host(int threads, const hb_copy *copy) {
    hb_copy shared = *copy;
    hb_parallel_for(threads, copy->width * copy->height, COPY_GRAIN, copy_range, &shared);
}

static int64_t fold_bytes(const hb_fold *fold) {
    return fold->merge ? fold->count * (int64_t)fold->merge->size : 0;
}

void hb_reset_fold(const hb_fold *fold, void *host) {
    const hb_merge *merge = fold->merge;
    if (!merge->identity) {
        memset(host, 0, (size_t)fold_bytes(fold));
        return;
    }
    for (int64_t i = 0; i < fold->count; i++) {
        memcpy((char *)host + (size_t)i * merge->size, merge->identity, merge->size);
    }
}

/* Where a fold lies among a share's copies of them all. */
static int64_t fold_offset(const hb_pass *pass, int fold) {
    int64_t offset = 0;
    for (int f = 0; f < fold; f++) {
        offset += hb_round_up(fold_bytes(&pass->folds[f]), HB_ALIGNMENT);
    }
    return offset;
}

/* Rows are cut into fixed shares, each with its own copy of the folds, so that a run's sums repeat to the
 * last bit whichever thread takes which. A round has a share for each thread, and covers half of the rows
 * that remain: the small shares at the end make up for uneven cores. The copies must stay small beside the
 * rows. */
static int rounds_of(const hb_launch *launch) {
    const int64_t rows = launch->tile.rows / launch->threads;
    int64_t bytes = 0;
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        bytes += rows * launch->row_bytes[i];
    }
    int rounds = 1;
    while (launch->threads > 1 && rounds < MOST_ROUNDS && rows >> rounds >= HB_HOST_TILE_ROWS &&
           (rounds + 1) * fold_offset(&launch->pass, HB_MAX_FOLDS) <= bytes / 4) {
        rounds++;
    }
    return rounds;
}

static int64_t share_start(const hb_launch *launch, int rounds, int share) {
    const int round = (int)hb_min(share / launch->threads, rounds - 1);
    const int64_t left = launch->tile.rows >> round, covered = round == rounds - 1 ? left : left - left / 2;
    return launch->tile.rows - left + covered * (share - round * launch->threads) / launch->threads;
}

static int64_t kernel_scratch(const hb_launch *launch) {
    const hb_pass *pass = &launch->pass;
    return hb_round_up(pass->scratch_bytes + pass->scratch_bytes_per_row * launch->piece_rows, HB_ALIGNMENT);
}

int64_t hb_thread_scratch(const hb_launch *launch) {
    return kernel_scratch(launch) +
           (launch->threads > 1 ? rounds_of(launch) * fold_offset(&launch->pass, HB_MAX_FOLDS) : 0);
}

hb_tile hb_tile_piece(const hb_launch *launch, int64_t begin, int64_t rows) {
    hb_tile piece = launch->tile;
    piece.first += begin;
    piece.rows = rows;
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        hb_view *view = &piece.views[i];
        if (view->offsets) {
            view->offsets += begin;
        } else if (view->data) {
            view->data = (char *)view->data + begin * launch->row_bytes[i];
        }
    }
    return piece;
}

/* The scratch holds each thread's part for the kernel, then each share's folds. */
static char *scratch_of(const hb_launch *launch, int thread) {
    return (char *)launch->tile.scratch + thread * kernel_scratch(launch);
}

static char *copy_of(const hb_launch *launch, int share, int fold) {
    return scratch_of(launch, launch->threads) + share * fold_offset(&launch->pass, HB_MAX_FOLDS) +
           fold_offset(&launch->pass, fold);
}

static void run_share(const hb_launch *launch, int rounds, int share, int thread) {
    hb_launch own = *launch;
    own.tile.scratch = scratch_of(launch, thread);
    for (int f = 0; share > 0 && f < HB_MAX_FOLDS && own.pass.folds[f].merge; f++) {
        own.tile.folds[f] = copy_of(launch, share, f);
        hb_reset_fold(&own.pass.folds[f], own.tile.folds[f]);
    }
    const int64_t end = share_start(launch, rounds, share + 1);
    for (int64_t begin = share_start(launch, rounds, share); begin < end; begin += own.piece_rows) {
        const hb_tile piece = hb_tile_piece(&own, begin, hb_min(own.piece_rows, end - begin));
        own.pass.kernel->host(&piece, own.pass.arguments);
    }
}

/* With nothing to fold, it does not matter who does what, so a thread that is ahead takes more. Every thread
 * of the team calls this. */
static void run_pieces(const hb_launch *launch, int thread) {
    const int64_t rows = launch->tile.rows, threads = launch->threads;
    const int64_t even = hb_divide_up(rows, hb_round_up(hb_divide_up(rows, launch->piece_rows), threads));
    const int64_t size =
        hb_min(launch->piece_rows, even > 4 * ROW_GRAIN ? hb_round_up(even, ROW_GRAIN) : even);
#pragma omp for schedule(dynamic, 1 + rows / size / threads / TURNS) nowait
    for (int64_t begin = 0; begin < rows; begin += size) {
        hb_tile piece = hb_tile_piece(launch, begin, hb_min(size, rows - begin));
        piece.scratch = scratch_of(launch, thread);
        launch->pass.kernel->host(&piece, launch->pass.arguments);
    }
}

static void merge_shares(const hb_launch *launch, int f, int shares) {
    const hb_fold *fold = &launch->pass.folds[f];
    const int64_t grain = hb_min(MERGE_GRAIN, hb_round_up(fold->count / launch->threads + 1, LEAST_MERGE));
#pragma omp for schedule(static) nowait
    for (int64_t begin = 0; begin < fold->count; begin += grain) {
        const int64_t offset = begin * (int64_t)fold->merge->size;
        for (int share = 1; share < shares; share++) {
            fold->merge->merge((char *)launch->tile.folds[f] + offset, copy_of(launch, share, f) + offset,
                               hb_min(grain, fold->count - begin));
        }
    }
}

/* Every thread of the team calls this. */
static void run_shares(const hb_launch *launch, int thread) {
    const int rounds = rounds_of(launch), shares = rounds * launch->threads;
#pragma omp for schedule(dynamic)
    for (int share = 0; share < shares; share++) {
        run_share(launch, rounds, share, thread);
    }
    for (int f = 0; f < HB_MAX_FOLDS && launch->pass.folds[f].merge; f++) {
        merge_shares(launch, f, shares);
    }
}

void hb_launch_on_host(const hb_launch *launch) {
    if (launch->threads == 1) {
        run_share(launch, 1, 0, 0);
        return;
    }
    /* The shares do not depend on the size of the team, so neither do the sums. */
#pragma omp parallel num_threads(launch->tiny ? 1 : launch->threads)
    {
        omp_set_num_threads(1); /* for the BLAS, to which a team of one is no parallel region */
        (launch->pass.folds[0].merge ? run_shares : run_pieces)(launch, omp_get_thread_num());
    }
}
