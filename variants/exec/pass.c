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

static hb_status merge_ranks(hb_exec *exec, const hb_fold *fold) {
    if (hb_on_host(exec)) {
        return hb_merge_ranks(exec, fold->merge, fold->data, fold->count);
    }
    const int64_t bytes = fold->count * (int64_t)fold->merge->size;
    char *merged;
    HB_TRY(hb_reserve_merging(exec, bytes, &merged));
    HB_TRY(hb_download(exec, merged, fold->data, bytes));
    HB_TRY(hb_merge_ranks(exec, fold->merge, merged, fold->count));
    return hb_upload(exec, fold->data, merged, bytes);
}

/* The resident feed: one tile, unless its scratch would not fit. */
static hb_status feed_resident(hb_exec *exec, hb_launch *launch) {
    int64_t tile_rows = hb_most_tile_rows(exec, launch);
    while (tile_rows > 1 && hb_plan_scratch(exec, launch, tile_rows) > hb_own_room(exec)) {
        tile_rows = hb_divide_up(tile_rows, 2);
    }
    char *scratch;
    HB_TRY(hb_reserve_workspace(exec, hb_plan_scratch(exec, launch, tile_rows), &scratch));
    launch->tile.scratch = scratch;
    hb_launch part = *launch;
    for (int64_t begin = 0; begin < launch->tile.rows; begin += tile_rows) {
        part.tile = hb_tile_piece(launch, begin, hb_min(tile_rows, launch->tile.rows - begin));
        HB_TRY(exec->device->launch(exec->device, &part));
    }
    return HB_OK;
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
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        const hb_operand *operand = &pass->operands[i];
        if (!operand->rows) {
            continue;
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
    return hb_streams(exec) ? hb_feed_ring(exec, &launch) : feed_resident(exec, &launch);
}

hb_status hb_run(hb_exec *exec, const hb_pass *pass) {
    for (int f = 0; f < HB_MAX_FOLDS && pass->folds[f].merge; f++) {
        HB_TRY(reset_fold(exec, &pass->folds[f]));
    }
    HB_TRY(feed(exec, pass));
    for (int f = 0; exec->options.comm.ranks > 1 && f < HB_MAX_FOLDS && pass->folds[f].merge; f++) {
        HB_TRY(merge_ranks(exec, &pass->folds[f]));
    }
    return HB_OK;
}

hb_status hb_run_small(hb_exec *exec, const hb_pass *pass, int64_t count) {
    hb_launch launch = launch_of(exec, pass, 0, count);
    return count ? feed_resident(exec, &launch) : HB_OK;
}
