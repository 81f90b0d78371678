/* All of the project's OpenMP for algorithms: how host work is spread over threads. */
#include "variants/threads.h"
#include "variants/device.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, COPY_GRAIN = 256 << 10, MERGE_GRAIN = 4096 };
enum { TURNS = 32 };     /* the most times that a thread asks for more pieces, if all keep pace */
enum { ROW_GRAIN = 64 }; /* kernels that run vectors across rows like whole multiples of this */

void *hb_aligned_memory(int64_t bytes) {
    const bool huge = bytes >= 2 * HUGE_PAGE;
    void *memory;
    if (posix_memalign(&memory,
                       huge               ? HUGE_PAGE
                       : bytes >= HB_PAGE ? HB_PAGE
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
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (count > grain)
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

/* Where a thread's copy of a fold lies in its scratch. */
static int64_t fold_offset(const hb_launch *launch, int fold) {
    const hb_pass *pass = &launch->pass;
    int64_t offset =
        hb_round_up(pass->scratch_bytes + pass->scratch_bytes_per_row * launch->piece_rows, HB_ALIGNMENT);
    for (int f = 0; f < fold && launch->threads > 1; f++) {
        offset += hb_round_up(fold_bytes(&pass->folds[f]), HB_ALIGNMENT);
    }
    return offset;
}

int64_t hb_thread_scratch(const hb_launch *launch) {
    return fold_offset(launch, HB_MAX_FOLDS);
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

static char *scratch_of(const hb_launch *launch, int thread) {
    return (char *)launch->tile.scratch + thread * hb_thread_scratch(launch);
}

/* Each thread takes a fixed, even share of the rows, so that a run's sums repeat to the last bit. */
static void run_share(const hb_launch *launch, int thread, int threads) {
    hb_launch own = *launch;
    own.tile.scratch = scratch_of(launch, thread);
    for (int f = 0; thread > 0 && f < HB_MAX_FOLDS && own.pass.folds[f].merge; f++) {
        own.tile.folds[f] = (char *)own.tile.scratch + fold_offset(launch, f);
        hb_reset_fold(&own.pass.folds[f], own.tile.folds[f]);
    }
    const int64_t end = launch->tile.rows * (thread + 1) / threads;
    for (int64_t begin = launch->tile.rows * thread / threads; begin < end; begin += own.piece_rows) {
        const hb_tile piece = hb_tile_piece(&own, begin, hb_min(own.piece_rows, end - begin));
        own.pass.kernel->host(&piece, own.pass.arguments);
    }
}

/* With nothing to fold, it does not matter who does what, so a thread that is ahead takes more. Every thread
 * of the team calls this. */
static void run_pieces(const hb_launch *launch, int thread, int threads) {
    const int64_t rows = launch->tile.rows;
    const int64_t even = hb_divide_up(rows, hb_round_up(hb_divide_up(rows, launch->piece_rows), threads));
    const int64_t size =
        hb_min(launch->piece_rows, even > 4 * ROW_GRAIN ? hb_round_up(even, ROW_GRAIN) : even);
#pragma omp for schedule(dynamic, hb_divide_up(rows, size *threads *TURNS)) nowait
    for (int64_t begin = 0; begin < rows; begin += size) {
        hb_tile piece = hb_tile_piece(launch, begin, hb_min(size, rows - begin));
        piece.scratch = scratch_of(launch, thread);
        launch->pass.kernel->host(&piece, launch->pass.arguments);
    }
}

/* Every thread of the team calls this. */
static void merge_shares(const hb_launch *launch, int f, int threads) {
    const hb_fold *fold = &launch->pass.folds[f];
#pragma omp for schedule(static)
    for (int64_t begin = 0; begin < fold->count; begin += MERGE_GRAIN) {
        const int64_t offset = begin * (int64_t)fold->merge->size;
        for (int thread = 1; thread < threads; thread++) {
            fold->merge->merge((char *)launch->tile.folds[f] + offset,
                               scratch_of(launch, thread) + fold_offset(launch, f) + offset,
                               hb_min(MERGE_GRAIN, fold->count - begin));
        }
    }
}

void hb_launch_on_host(const hb_launch *launch) {
    if (launch->threads == 1) {
        run_share(launch, 0, 1);
        return;
    }
#pragma omp parallel num_threads(launch->threads)
    {
        const int threads = omp_get_num_threads();
        if (launch->pass.folds[0].merge) {
            run_share(launch, omp_get_thread_num(), threads);
#pragma omp barrier
        } else {
            run_pieces(launch, omp_get_thread_num(), threads);
        }
        for (int f = 0; f < HB_MAX_FOLDS && launch->pass.folds[f].merge; f++) {
            merge_shares(launch, f, threads);
        }
    }
}
