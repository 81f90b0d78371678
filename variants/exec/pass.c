/* Runs a pass: resets its folds, feeds it this rank's rows, and merges the folds across ranks. */
#include "variants/exec/internal.h"
#include "variants/vectors.h"

#include <string.h>

HB_VECTORISED static void add_doubles(void *into, const void *from, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        ((double *)into)[i] += ((const double *)from)[i];
    }
}

const hb_merge hb_sum = {.size = sizeof(double), .merge = add_doubles};

static hb_status reset_fold(hb_exec *exec, const hb_fold *fold) {
    const int64_t bytes = fold->count * (int64_t)fold->merge->size;
    if (!fold->merge->identity) {
        hb_device_fill(exec, fold->data, 0, bytes);
        return HB_OK;
    }
    char *identity;
    HB_TRY(hb_reserve_merging(exec, bytes, &identity));
    hb_reset_fold(fold, identity);
    return hb_upload(exec, fold->data, identity, bytes);
}

hb_status hb_merge_ranks(hb_exec *exec, const hb_merge *merge, void *host, int64_t count) {
    if (merge != &hb_sum) {
        return hb_comm_merge(&exec->options.comm, host, count, merge->size, merge->merge);
    }
    hb_comm_sum(&exec->options.comm, host, count);
    return HB_OK;
}

static int64_t bytes_of(const hb_fold *fold) {
    return fold->count * (int64_t)fold->merge->size;
}

static hb_status merge_large_fold(hb_exec *exec, const hb_fold *fold) {
    char *merged;
    HB_TRY(hb_reserve_merging(exec, bytes_of(fold), &merged));
    HB_TRY(hb_download(exec, merged, fold->data, bytes_of(fold)));
    HB_TRY(hb_merge_ranks(exec, fold->merge, merged, fold->count));
    return hb_upload(exec, fold->data, merged, bytes_of(fold));
}

/* The folds that fit the inbox make one round trip together, which also serves the algorithm's download. */
static hb_status merge_folds(hb_exec *exec, const hb_pass *pass) {
    const hb_fold *small[HB_MAX_FOLDS];
    hb_mirror regions[HB_MAX_FOLDS];
    int count = 0;
    int64_t room = HB_INBOX_BYTES;
    for (const hb_fold *fold = pass->folds; fold < pass->folds + HB_MAX_FOLDS && fold->merge; fold++) {
        if (hb_on_host(exec)) {
            HB_TRY(hb_merge_ranks(exec, fold->merge, fold->data, fold->count));
        } else if (bytes_of(fold) > room) {
            HB_TRY(merge_large_fold(exec, fold));
        } else {
            room -= bytes_of(fold);
            small[count] = fold;
            regions[count++] = (hb_mirror){fold->data, NULL, bytes_of(fold)};
        }
    }
    if (count == 0) {
        return HB_OK;
    }
    HB_TRY(hb_borrow(exec, regions, count));
    for (int i = 0; i < count; i++) {
        HB_TRY(hb_merge_ranks(exec, small[i]->merge, regions[i].host, small[i]->count));
    }
    hb_give_back(exec);
    return HB_OK;
}

/* Late rows are cut into so many tiles, of at least this size, so that little work is left when the last
 * arrives. */
enum { LATE_TILES = 24, LEAST_TILE_BYTES = 32 << 20 };

typedef struct {
    hb_exec *exec;
    const hb_launch *launch;
    int64_t tile_rows, row_bytes, launched;
} feeding;

/* Launches the whole tiles among the first rows. */
static hb_status launch_up_to(feeding *feed, int64_t rows) {
    hb_launch part = *feed->launch;
    for (; feed->launched < rows; feed->launched += feed->tile_rows) {
        const int64_t count = hb_min(feed->tile_rows, feed->launch->tile.rows - feed->launched);
        if (feed->launched + count > rows) {
            break;
        }
        part.tile = hb_tile_piece(feed->launch, feed->launched, count);
        HB_TRY(feed->exec->device->launch(feed->exec->device, &part));
    }
    return HB_OK;
}

static hb_status launch_arrived(void *context, int64_t bytes) {
    feeding *feed = context;
    return launch_up_to(feed, bytes / feed->row_bytes);
}

/* The resident feed: one tile, unless its scratch would not fit or `late` rows are still to be uploaded. */
static hb_status feed_resident(hb_exec *exec, hb_launch *launch, hb_rows *late) {
    feeding feed = {exec, launch, .tile_rows = hb_most_tile_rows(exec, launch)};
    if (late) {
        feed.row_bytes = late->shape.width * (int64_t)late->shape.size;
        const int64_t wanted = hb_max(late->count / LATE_TILES, LEAST_TILE_BYTES / feed.row_bytes);
        feed.tile_rows = hb_min(feed.tile_rows, hb_round_up(wanted + 1, HB_HOST_TILE_ROWS));
    }
    while (feed.tile_rows > 1 && hb_plan_scratch(exec, launch, feed.tile_rows) > hb_own_room(exec)) {
        feed.tile_rows = hb_divide_up(feed.tile_rows, 2);
    }
    char *scratch;
    HB_TRY(hb_reserve_workspace(exec, hb_plan_scratch(exec, launch, feed.tile_rows), &scratch));
    launch->tile.scratch = scratch;
    exec->staging.mirror_count = 0;
    if (!late) {
        return launch_up_to(&feed, launch->tile.rows);
    }
    late->late = false;
    return hb_upload_beside(exec, late->device, late->host, hb_rows_bytes(late),
                            (hb_listener){launch_arrived, &feed, feed.tile_rows * feed.row_bytes});
}

static hb_view resident_view(const hb_operand *operand) {
    hb_rows *rows = operand->rows;
    const hb_view view = {
        .data = (void *)hb_packing_copy(operand, rows->device, 0, rows->count, NULL).from,
        .stride = rows->stride,
        .offsets = rows->device_offsets,
        .stale = rows->derived && !rows->filled,
    };
    rows->filled = true;
    return view;
}

/* At worst each row reads all that the run holds, and most passes read far less. Threads would save such a
 * pass microseconds on an idle machine, and on a busy one each barrier would cost a time slice. */
static bool is_tiny(const hb_exec *exec, int64_t rows) {
    enum { MOST_BYTES_READ = 16 << 20 };
    return exec->memory.host_bytes - exec->memory.workspace.bytes <= MOST_BYTES_READ / hb_max(rows, 1);
}

static hb_launch launch_of(const hb_exec *exec, const hb_pass *pass, int64_t first, int64_t rows) {
    const bool threaded = hb_on_host(exec) && !pass->threaded_blas && rows > 1;
    hb_launch launch = {.pass = *pass,
                        .tile = {.first = first, .rows = rows},
                        .threads = threaded ? exec->options.threads : 1,
                        .tiny = threaded && is_tiny(exec, rows)};
    for (int f = 0; f < HB_MAX_FOLDS; f++) {
        launch.tile.folds[f] = pass->folds[f].data;
    }
    return launch;
}

static hb_status feed(hb_exec *exec, const hb_pass *pass) {
    const hb_rows *shard = pass->operands[0].rows;
    if (shard->count == 0) {
        return HB_OK;
    }
    hb_launch launch = launch_of(exec, pass, shard->first, shard->count);
    hb_rows *late = NULL;
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        const hb_operand *operand = &pass->operands[i];
        if (!operand->rows) {
            continue;
        }
        if (!late && operand->rows->late) {
            late = operand->rows;
        } else if (operand->rows != late) {
            HB_TRY(hb_rows_arrive(exec, operand->rows));
        }
        const hb_shape *shape = &operand->rows->shape;
        if (shape->total != shard->shape.total || (operand->rows->adopted && operand->access != HB_READ) ||
            operand->first_column + hb_operand_columns(operand) > shape->width) {
            return HB_FAIL(HB_FAILED, "%s: operand %d has other rows, too few columns, or is read-only",
                           pass->kernel->name, i);
        }
        if (!hb_streams(exec)) {
            launch.tile.views[i] = resident_view(operand);
            launch.row_bytes[i] = (shape->column_major ? 1 : shape->width) * (int64_t)shape->size;
        }
    }
    return hb_streams(exec) ? hb_feed_ring(exec, &launch) : feed_resident(exec, &launch, late);
}

hb_status hb_run(hb_exec *exec, const hb_pass *pass) {
    for (int f = 0; f < HB_MAX_FOLDS && pass->folds[f].merge; f++) {
        HB_TRY(reset_fold(exec, &pass->folds[f]));
    }
    HB_TRY(feed(exec, pass));
    return exec->options.comm.ranks > 1 ? merge_folds(exec, pass) : HB_OK;
}

hb_status hb_run_small(hb_exec *exec, const hb_pass *pass, int64_t count) {
    hb_launch launch = launch_of(exec, pass, 0, count);
    return count ? feed_resident(exec, &launch, NULL) : HB_OK;
}
