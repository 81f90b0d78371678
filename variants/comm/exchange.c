/* Rows that travel between ranks other than in a fold: gathered, fetched, shown in blocks, or routed. */
#include "variants/exec/internal.h"

#include <string.h>

static int64_t start_of(const hb_exec *exec, const hb_operand *operand, int rank) {
    return hb_shard_start(operand->rows->shape.total, rank, exec->options.comm.ranks);
}

hb_status hb_rows_gather(hb_exec *exec, hb_operand operand, void *whole) {
    const hb_comm *comm = &exec->options.comm;
    const int64_t row_bytes = hb_operand_row_bytes(&operand);
    if (comm->rank > 0) {
        void *shard;
        HB_TRY(hb_host_alloc(exec, operand.rows->count, (size_t)row_bytes, &shard));
        HB_TRY(hb_rows_download(exec, operand, shard));
        hb_comm_exchange(comm, shard, operand.rows->count * row_bytes, 0, NULL, 0, 0);
        hb_free(exec, shard);
        return HB_OK;
    }
    HB_TRY(hb_rows_download(exec, operand, whole));
    for (int rank = 1; rank < comm->ranks; rank++) {
        const int64_t first = start_of(exec, &operand, rank),
                      count = start_of(exec, &operand, rank + 1) - first;
        hb_comm_exchange(comm, NULL, 0, 0, (char *)whole + first * row_bytes, count * row_bytes, rank);
    }
    return HB_OK;
}

/* Each rank fills in its own rows among zeros, and a bitwise or joins them. */
hb_status hb_rows_fetch(hb_exec *exec, hb_operand operand, const int64_t *indices, int64_t count,
                        void *fetched) {
    const hb_rows *rows = operand.rows;
    const int64_t row_bytes = hb_operand_row_bytes(&operand), bytes = count * row_bytes;
    const bool from_device = !rows->host && !hb_on_host(exec);
    char *packed = fetched;
    if (from_device) { /* copies into page-locked memory need only one wait between them all */
        HB_TRY(hb_reserve_locked(exec, bytes, &packed));
    }
    memset(packed, 0, (size_t)bytes);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = indices[i] - rows->first;
        if (row < 0 || row >= rows->count) {
            continue;
        }
        if (from_device) {
            const hb_copy copy = hb_packing_copy(&operand, rows->device, row, 1, packed + i * row_bytes);
            exec->device->copy(exec->device, HB_QUEUE_COMPUTE, &copy);
        } else {
            HB_TRY(hb_read_rows(exec, &operand, row, 1, packed + i * row_bytes));
        }
    }
    if (from_device) {
        HB_TRY(hb_synchronise(exec));
        memcpy(fetched, packed, (size_t)bytes);
    }
    hb_comm_bitwise_or(&exec->options.comm, fetched, bytes);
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
    const bool packed = lies_packed(exec, &operand);
    if (!packed) {
        HB_TRY(hb_host_alloc(exec, most_rows, row_bytes, &block->host_buffer));
    }
    if (!hb_on_host(exec) && (!packed || hb_streams(exec))) {
        HB_TRY(hb_device_alloc(exec, most_rows, row_bytes, &block->device_buffer));
    }
    return HB_OK;
}

/* A rank's rows in a block. */
typedef struct {
    char *data;
    int64_t first, rows, bytes;
} block_part;

static block_part part_of(const hb_exec *exec, const hb_block *block, int rank) {
    const hb_operand *operand = &block->operand;
    const int64_t row_bytes = hb_operand_row_bytes(operand), end = block->first + block->rows;
    const int64_t first = hb_min(hb_max(block->first, start_of(exec, operand, rank)), end);
    const int64_t rows = hb_max(0, hb_min(end, start_of(exec, operand, rank + 1)) - first);
    return (block_part){(char *)block->host_buffer + (first - block->first) * row_bytes, first, rows,
                        rows * row_bytes};
}

/* Where every rank has a part, they swap them in pairs, all at once. Otherwise each owner broadcasts. */
static hb_status assemble(hb_exec *exec, const hb_block *block) {
    const hb_comm *comm = &exec->options.comm;
    const hb_rows *rows = block->operand.rows;
    const block_part own = part_of(exec, block, comm->rank);
    HB_TRY(hb_read_rows(exec, &block->operand, own.first - rows->first, own.rows, own.data));
    for (int step = 0; step < comm->ranks; step++) {
        if (block->rows < rows->shape.total) {
            const block_part part = part_of(exec, block, step);
            hb_comm_broadcast(comm, part.data, part.bytes, step);
        } else if (step > 0) {
            const int to = (comm->rank + step) % comm->ranks,
                      from = (comm->rank - step + comm->ranks) % comm->ranks;
            const block_part part = part_of(exec, block, from);
            hb_comm_exchange(comm, own.data, own.bytes, to, part.data, part.bytes, from);
        }
    }
    return HB_OK;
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

/* Sorts records by owner, keeping their order. Owner r's end at ends[r]. */
static void sort_by_owner(hb_records sent, int64_t total, int ranks, int64_t *ends, char *sorted) {
    const int64_t size = (int64_t)sent.size;
    memset(ends, 0, (size_t)ranks * sizeof *ends);
    for (int64_t i = 0; i < sent.count; i++) {
        ends[owner_of((char *)sent.data + i * size, total, ranks)]++;
    }
    for (int64_t rank = 0, start = 0; rank < ranks; rank++) {
        const int64_t count = ends[rank];
        ends[rank] = start;
        start += count;
    }
    for (int64_t i = 0; i < sent.count; i++) {
        const char *record = (char *)sent.data + i * size;
        memcpy(sorted + ends[owner_of(record, total, ranks)]++ * size, record, sent.size);
    }
}

static int64_t start_before(const int64_t *ends, int rank) {
    return rank ? ends[rank - 1] : 0;
}

hb_status hb_route(hb_exec *exec, int64_t total, hb_records sent, hb_records *received) {
    const hb_comm *comm = &exec->options.comm;
    const int me = comm->rank, ranks = comm->ranks;
    const int64_t size = (int64_t)sent.size;
    char *sorted;
    int64_t *ends; /* this rank's, then every rank's */
    HB_TRY(hb_host_alloc(exec, sent.count, sent.size, &sorted));
    HB_TRY(HB_HOST_NEW(exec, ends, (int64_t)(ranks + 1) * ranks));
    sort_by_owner(sent, total, ranks, ends, sorted);
    hb_comm_allgather(comm, ends, ranks * (int64_t)sizeof *ends, ends + ranks);

    *received = (hb_records){.size = sent.size};
    for (int from = 0; from < ranks; from++) {
        const int64_t *theirs = ends + (from + 1) * ranks;
        received->count += theirs[me] - start_before(theirs, me);
    }
    HB_TRY(hb_host_alloc(exec, received->count, sent.size, &received->data));
    char *in = received->data;
    for (int shift = 0; shift < ranks; shift++) {
        const int to = (me + shift) % ranks, from = (me - shift + ranks) % ranks;
        const int64_t *theirs = ends + (from + 1) * ranks;
        const int64_t in_bytes = (theirs[me] - start_before(theirs, me)) * size;
        const char *out = sorted + start_before(ends, to) * size;
        if (shift == 0) {
            memcpy(in, out, (size_t)in_bytes);
        } else {
            hb_comm_exchange(comm, out, (ends[to] - start_before(ends, to)) * size, to, in, in_bytes, from);
        }
        in += in_bytes;
    }
    hb_free(exec, sorted);
    hb_free(exec, ends);
    return HB_OK;
}

/* Pairs of ranks merge up a tree, so that none holds more than one other's array. */
hb_status hb_merge_ranks(hb_exec *exec, const hb_merge *merge, void *host, int64_t count) {
    const hb_comm *comm = &exec->options.comm;
    const int64_t bytes = count * (int64_t)merge->size;
    if (merge == &hb_sum) {
        hb_comm_sum(comm, host, count);
        return HB_OK;
    }
    for (int step = 1; step < comm->ranks && comm->rank % step == 0; step *= 2) {
        if (comm->rank & step) {
            hb_comm_exchange(comm, host, bytes, comm->rank - step, NULL, 0, 0);
        } else if (comm->rank + step < comm->ranks) {
            void *theirs;
            HB_TRY(hb_host_alloc(exec, count, merge->size, &theirs));
            hb_comm_exchange(comm, NULL, 0, 0, theirs, bytes, comm->rank + step);
            merge->merge(host, theirs, count);
            hb_free(exec, theirs);
        }
    }
    hb_comm_broadcast(comm, host, bytes, 0);
    return HB_OK;
}
