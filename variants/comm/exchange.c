/* Rows that travel between ranks other than in a fold: gathered, shown in blocks, or routed. */
#include "variants/exec/internal.h"

#include <string.h>

int64_t *hb_rank_starts(hb_exec *exec, const hb_rows *rows, int64_t first, int64_t count) {
    for (int rank = 0; rank <= exec->options.comm.ranks; rank++) {
        const int64_t start = hb_shard_start(rows->shape.total, rank, exec->options.comm.ranks);
        exec->starts[rank] = hb_min(hb_max(start - first, 0), count);
    }
    return exec->starts;
}

hb_status hb_rows_gather(hb_exec *exec, hb_operand operand, void *whole) {
    const hb_comm *comm = &exec->options.comm;
    const size_t row_bytes = (size_t)hb_operand_row_bytes(&operand);
    void *shard = NULL;
    if (comm->rank > 0) {
        HB_TRY(hb_host_alloc(exec, operand.rows->count, row_bytes, &shard));
        whole = shard;
    }
    HB_TRY(hb_rows_download(exec, operand, whole));
    HB_TRY(hb_comm_gather(comm, whole, row_bytes,
                          hb_rank_starts(exec, operand.rows, 0, operand.rows->shape.total), false));
    hb_free(exec, shard);
    return HB_OK;
}

/* Whether a lone rank's blocks already lie packed in its array. */
static bool lies_packed(const hb_exec *exec, const hb_operand *operand) {
    const hb_shape *shape = &operand->rows->shape;
    return exec->options.comm.ranks == 1 &&
           (shape->column_major || hb_operand_columns(operand) == shape->width);
}

hb_status hb_blocks_open(hb_exec *exec, hb_operand operand, int64_t most_rows, hb_block *block) {
    const size_t row_bytes = (size_t)hb_operand_row_bytes(&operand);
    most_rows = hb_max(1, hb_min(most_rows, operand.rows->shape.total));
    *block = (hb_block){.operand = operand, .most_rows = most_rows, .last = true};
    HB_TRY(hb_rows_arrive(exec, operand.rows));
    const bool packed = lies_packed(exec, &operand);
    if (!packed) {
        HB_TRY(hb_host_alloc(exec, most_rows, row_bytes, &block->host_buffer));
    }
    if (!hb_on_host(exec) && (!packed || hb_streams(exec))) {
        HB_TRY(hb_device_alloc(exec, most_rows, row_bytes, &block->device_buffer));
    }
    return HB_OK;
}

static hb_status assemble(hb_exec *exec, const hb_block *block) {
    const hb_comm *comm = &exec->options.comm;
    const hb_rows *rows = block->operand.rows;
    const int64_t *starts = hb_rank_starts(exec, rows, block->first, block->rows), own = starts[comm->rank];
    const int64_t row_bytes = hb_operand_row_bytes(&block->operand);
    HB_TRY(hb_read_rows(exec, &block->operand, block->first + own - rows->first, starts[comm->rank + 1] - own,
                        (char *)block->host_buffer + own * row_bytes));
    return hb_comm_gather(comm, block->host_buffer, (size_t)row_bytes, starts, true);
}

hb_status hb_blocks_next(hb_exec *exec, hb_block *block) {
    const hb_rows *rows = block->operand.rows;
    block->first = block->last ? 0 : block->first + block->rows;
    block->rows = hb_min(block->most_rows, rows->shape.total - block->first);
    block->last = block->first + block->rows == rows->shape.total;
    if (block->host_buffer) {
        HB_TRY(assemble(exec, block));
        block->data = block->host_buffer;
    } else {
        const void *array = hb_streams(exec) ? rows->host : rows->device;
        block->data = hb_packing_copy(&block->operand, array, block->first, block->rows, NULL).from;
    }
    if (block->device_buffer) {
        HB_TRY(hb_upload(exec, block->device_buffer, block->data,
                         block->rows * hb_operand_row_bytes(&block->operand)));
        block->data = block->device_buffer;
    }
    return HB_OK;
}

void hb_blocks_close(hb_exec *exec, hb_block *block) {
    hb_free(exec, block->device_buffer);
    hb_free(exec, block->host_buffer);
    *block = (hb_block){0};
}

static int owner_of(const void *record, int64_t total, int ranks) {
    int64_t row;
    memcpy(&row, record, sizeof row);
    const int64_t small = total / ranks, large_rows = total % ranks * (small + 1);
    return (int)(row < large_rows ? row / (small + 1) : total % ranks + (row - large_rows) / small);
}

/* Sorts records by owner, keeping their order. Owner r's begin at starts[r]. */
static void sort_by_owner(hb_records sent, int64_t total, int ranks, int64_t *starts, char *sorted) {
    const int64_t size = (int64_t)sent.size;
    memset(starts, 0, (size_t)(ranks + 1) * sizeof *starts);
    for (int64_t i = 0; i < sent.count; i++) {
        starts[owner_of((char *)sent.data + i * size, total, ranks)]++;
    }
    for (int rank = 0; rank < ranks; rank++) {
        starts[rank + 1] += starts[rank];
    }
    for (int64_t i = sent.count - 1; i >= 0; i--) {
        const char *record = (char *)sent.data + i * size;
        memcpy(sorted + --starts[owner_of(record, total, ranks)] * size, record, sent.size);
    }
}

hb_status hb_route(hb_exec *exec, int64_t total, hb_records sent, hb_records *received) {
    const hb_comm *comm = &exec->options.comm;
    const int64_t ranks = comm->ranks;
    char *sorted;
    int64_t *out, *in, *ends = exec->starts; /* `out` has this rank's starts, then every rank's */
    HB_TRY(hb_host_alloc(exec, sent.count, sent.size, &sorted));
    HB_TRY(HB_HOST_NEW(exec, out, (ranks + 1) * (ranks + 1)));
    HB_TRY(HB_HOST_NEW(exec, in, ranks));
    sort_by_owner(sent, total, comm->ranks, out, sorted);
    hb_comm_allgather(comm, out, (ranks + 1) * (int64_t)sizeof *out, out + ranks + 1);
    *received = (hb_records){.size = sent.size};
    for (int64_t shift = 0; shift < ranks; shift++) { /* this rank's own come first */
        const int64_t from = (comm->rank - shift + ranks) % ranks,
                      *theirs = out + (from + 1) * (ranks + 1) + comm->rank;
        in[from] = received->count;
        ends[from] = received->count += theirs[1] - theirs[0];
    }
    HB_TRY(hb_host_alloc(exec, received->count, sent.size, &received->data));
    HB_TRY(hb_comm_alltoallv(comm, sent.size, sorted, out, received->data, in, ends));
    hb_free(exec, in);
    hb_free(exec, sorted);
    hb_free(exec, out);
    return HB_OK;
}
