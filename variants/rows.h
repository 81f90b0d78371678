/* Per-row arrays. The resident feed keeps a rank's shard on the device; the ring keeps it on the host. */
#pragma once

#include "core/matrix.h"
#include "variants/pass.h"
#include "variants/session.h"

HB_BEGIN_C

typedef struct {
    int64_t total; /* rows over all ranks */
    int64_t width; /* elements a row */
    size_t size;   /* bytes an element */
    bool column_major;
} hb_shape;

const hb_shape *hb_rows_shape(const hb_rows *rows);

/* This rank's rows are the global rows hb_rows_first() to before hb_rows_first() + hb_rows_count(). */
int64_t hb_rows_first(const hb_rows *rows);
int64_t hb_rows_count(const hb_rows *rows);

/* A dataset's features. Passes may only read them. Sparse ones become ragged rows: see variants/sparse.h. */
hb_status hb_rows_input(hb_exec *exec, const hb_matrix *shard, hb_rows **rows);

/* Likewise, but a large upload may be put off until the next pass over the rows, whose tiles then run as they
 * arrive. That pays where the pass is long. */
hb_status hb_rows_input_late(hb_exec *exec, const hb_matrix *shard, hb_rows **rows);

/* This rank's rows of any row-major host array, which must outlive `rows`. Passes may only read them. */
hb_status hb_rows_adopt(hb_exec *exec, hb_shape shape, const void *shard, hb_rows **rows);

/* Likewise for rows of unequal length: this rank's row r is entries[offsets[r]] to before
 * entries[offsets[r + 1]], and offsets[0] is 0. Passes alone can read them. */
hb_status hb_rows_adopt_ragged(hb_exec *exec, int64_t total, const int64_t *offsets, const void *entries,
                               size_t entry_size, hb_rows **rows);

/* State that passes write. Not initialised. */
hb_status hb_rows_create(hb_exec *exec, hb_shape shape, hb_rows **rows);

/* Likewise for a few bytes a row, in row-major order. Even the ring keeps them on the device if they leave
 * most of its room free, which spares every pass their way there and back. */
hb_status hb_rows_create_narrow(hb_exec *exec, hb_shape shape, hb_rows **rows);

/* Says that several passes will read these rows, so that the ring page-locks them from the first one on. */
void hb_rows_will_return(hb_rows *rows);

/* What a kernel can work out again from its other operands, such as norms. It is kept between passes
 * where rows are resident, and never crosses the bus where they are streamed. See hb_view's `stale`. */
hb_status hb_rows_derived(hb_exec *exec, hb_shape shape, hb_rows **rows);

/* Local rows belong to this rank alone, whatever the others have: `total` counts its own, and they are
 * numbered from 0. A pass over them still merges its folds across ranks. They cannot be gathered, fetched or
 * shown in blocks. */
hb_status hb_rows_create_local(hb_exec *exec, hb_shape shape, hb_rows **rows);

/* A local copy of some of this rank's rows of a row-major array. The indices count from this rank's first. */
hb_status hb_rows_select(hb_exec *exec, hb_operand operand, const int64_t *indices, int64_t count,
                         hb_rows **rows);

/* Gives a created, row-major array more columns, which are not initialised. */
hb_status hb_rows_widen(hb_exec *exec, hb_rows **rows, int64_t width);

void hb_rows_free(hb_exec *exec, hb_rows *rows);

/* The next three give packed rows in host memory, and ignore the operand's access. The first two take a
 * row-major array, or one column of a column-major one. */

/* This rank's rows. */
hb_status hb_rows_download(hb_exec *exec, hb_operand operand, void *shard);

/* All rows, on rank 0. Other ranks' `whole` is not used. */
hb_status hb_rows_gather(hb_exec *exec, hb_operand operand, void *whole);

/* The rows with these global indices, on every rank. */
hb_status hb_rows_fetch(hb_exec *exec, hb_operand operand, const int64_t *indices, int64_t count,
                        void *fetched);

/* The same, but into device memory, and in its turn. The array is row-major. */
hb_status hb_rows_fetch_to_device(hb_exec *exec, hb_operand operand, const int64_t *indices, int64_t count,
                                  void *device);

/* Shows every rank all rows of an array in turn, a block at a time: the second axis of an all-pairs pass.
 *
 *     HB_TRY(hb_blocks_open(exec, operand, most_rows, &block));
 *     do {
 *         HB_TRY(hb_blocks_next(exec, &block));
 *         ...
 *     } while (!block.last);
 *
 * After the last block it starts again. The operand is as for hb_rows_gather. */
typedef struct {
    const void *data; /* packed rows in device memory, until the next call */
    int64_t first, rows;
    bool last;
    hb_operand operand;
    int64_t most_rows;
    void *device_buffer, *host_buffer;
} hb_block;

hb_status hb_blocks_open(hb_exec *exec, hb_operand operand, int64_t most_rows, hb_block *block);
hb_status hb_blocks_next(hb_exec *exec, hb_block *block);
void hb_blocks_close(hb_exec *exec, hb_block *block);

/* Whether rows from hb_rows_input_late have yet to be uploaded. */
bool hb_rows_are_late(const hb_rows *rows);

/* Uploads this rank's late rows, and shows them to `take` in at most so many blocks, each as it arrives. The
 * passes that it queues run during the rest of the upload, which stands still whenever it waits. */
hb_status hb_rows_receive(hb_exec *exec, hb_rows *rows, int blocks,
                          hb_status (*take)(void *context, const hb_block *block), void *context);

/* Host records that each start with an int64_t: a global row. */
typedef struct {
    void *data;
    int64_t count;
    size_t size;
} hb_records;

/* Sends each record to the rank that owns its row, of `total` rows. `received` is from hb_host_alloc. */
hb_status hb_route(hb_exec *exec, int64_t total, hb_records sent, hb_records *received);

/* Leaves the merge of every rank's host array on all of them. The merge is given whole arrays. */
hb_status hb_merge_ranks(hb_exec *exec, const hb_merge *merge, void *host, int64_t count);

HB_END_C
