/* A pass over rows: what an algorithm describes, and what its kernels see. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

enum { HB_MAX_OPERANDS = 12, HB_MAX_FOLDS = 3, HB_HOST_TILE_ROWS = 256 };

/* An array with an entry for each row of a dataset, sharded like it. See variants/rows.h. */
typedef struct hb_rows hb_rows;

/* HB_WRITE promises that the kernel writes every value, and reads none first. */
typedef enum { HB_READ = 1, HB_WRITE = 2, HB_UPDATE = HB_READ | HB_WRITE } hb_access;

typedef struct {
    hb_rows *rows; /* NULL leaves the tile's view empty */
    hb_access access;
    int64_t first_column, columns; /* 0 columns means all. The ring moves only these. */
} hb_operand;

/* An associative and commutative merge of accumulators. It runs on the host, across threads and ranks. */
typedef struct {
    size_t size;          /* of one element */
    const void *identity; /* one element; NULL for zero bytes */
    void (*merge)(void *into, const void *from, int64_t count);
} hb_merge;

extern const hb_merge hb_sum; /* of doubles */

typedef struct {
    const hb_merge *merge;
    void *data; /* device memory. The pass resets it, and leaves the merge of all rows there on every rank. */
    int64_t count;
} hb_fold;

/* A tile's part of one operand, in device memory. */
typedef struct {
    void *data;     /* the tile's first row, at the operand's first column */
    int64_t stride; /* elements between rows; between columns, if the array is column-major */
    /* Ragged arrays: row r holds data[offsets[r] - base] to before data[offsets[r + 1] - base]. */
    const int64_t *offsets;
    int64_t base;
    bool stale; /* a derived array that this call must fill before it reads it */
} hb_view;

typedef struct {
    int64_t first; /* the global index of the tile's row 0 */
    int64_t rows;  /* at least 1 */
    hb_view views[HB_MAX_OPERANDS];
    void *folds[HB_MAX_FOLDS];          /* merge into these: they may hold earlier tiles' results */
    void *scratch;                      /* this call's own, aligned to 256 bytes, holding anything */
    const struct hb_cuda_context *cuda; /* variants/cuda_context.h; NULL on the host */
} hb_tile;

typedef struct {
    const char *name;
    void (*host)(const hb_tile *tile, const void *arguments);      /* one thread's work */
    hb_status (*cuda)(const hb_tile *tile, const void *arguments); /* queues work, and waits for none */
} hb_kernel;

#if HB_HAVE_CUDA
#define HB_IF_CUDA(function) function
#else
#define HB_IF_CUDA(function) NULL
#endif

typedef struct {
    const hb_kernel *kernel;
    /* Copied when the pass is queued. Pointers in it must be to device memory. */
    const void *arguments;
    size_t argument_bytes;
    hb_operand operands[HB_MAX_OPERANDS];
    hb_fold folds[HB_MAX_FOLDS];
    int64_t scratch_bytes, scratch_bytes_per_row;
    /* The most rows that a kernel call takes. 0 means HB_HOST_TILE_ROWS on the host, and no limit on CUDA. */
    int64_t tile_rows;
    /* On the host, takes tiles one at a time and leaves the threads to the BLAS. For folds too large to
     * copy for each thread. */
    bool threaded_blas;
} hb_pass;

#define HB_ARGUMENTS(value) .arguments = &(value), .argument_bytes = sizeof(value)

/* Takes an array from the front of a kernel's scratch. Each starts on a 64-byte line, so a pass adds
 * HB_SCRATCH_PADDING to its scratch_bytes for up to eight of them. */
enum { HB_SCRATCH_PADDING = 512 };

static inline void *hb_take(void **scratch, int64_t count, size_t size) {
    void *taken = *scratch;
    *scratch = (char *)taken + hb_round_up(count * (int64_t)size, 64);
    return taken;
}

HB_END_C
