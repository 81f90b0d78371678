/* Sparse rows that travel between ranks. They are input, so their owner always has them on the host. */
#include "variants/sparse.h"
#include "variants/exec/internal.h"

#include <string.h>

bool hb_rows_are_sparse(const hb_rows *rows) {
    return rows->own_offsets != NULL;
}

/* The first of this rank's entries that belongs to the global row or a later one. */
static int64_t own_offset(const hb_rows *rows, int64_t row) {
    return rows->offsets[hb_min(hb_max(row - rows->first, 0), rows->count)];
}

static int64_t own_entries(const hb_rows *rows, int64_t first, int64_t count) {
    return own_offset(rows, first + count) - own_offset(rows, first);
}

static void copy_own(const hb_rows *rows, int64_t first, int64_t count, hb_entry *to) {
    const int64_t entries = own_entries(rows, first, count);
    if (entries) {
        memcpy(to, (const hb_entry *)rows->host + own_offset(rows, first), (size_t)entries * sizeof *to);
    }
}

/* Makes room for the rows with these indices, or else for those from `first` on, and sets their offsets. */
static hb_status open_matrix(hb_exec *exec, const hb_rows *rows, const int64_t *indices, int64_t first,
                             int64_t count, hb_matrix *matrix) {
    int64_t *offsets;
    HB_TRY(HB_HOST_NEW(exec, offsets, count + 1));
    offsets[0] = 0;
    for (int64_t i = 0; i < count; i++) {
        offsets[i + 1] = own_entries(rows, indices ? indices[i] : first + i, 1);
    }
    hb_comm_bitwise_or(&exec->options.comm, offsets + 1, count * (int64_t)sizeof *offsets);
    for (int64_t i = 0; i < count; i++) {
        offsets[i + 1] += offsets[i];
    }
    *matrix = (hb_matrix){.rows = count,
                          .cols = rows->shape.width,
                          .first = first,
                          .total = rows->shape.total,
                          .offsets = offsets};
    return HB_OK;
}

/* Each rank fills in its own rows among zeros, and a bitwise or joins them. */
hb_status hb_sparse_fetch(hb_exec *exec, const hb_rows *rows, const int64_t *indices, int64_t count,
                          hb_matrix *fetched) {
    hb_entry *entries;
    HB_TRY(open_matrix(exec, rows, indices, 0, count, fetched));
    HB_TRY(HB_HOST_NEW(exec, entries, fetched->offsets[count]));
    const int64_t bytes = fetched->offsets[count] * (int64_t)sizeof *entries;
    memset(entries, 0, (size_t)bytes);
    for (int64_t i = 0; i < count; i++) {
        copy_own(rows, indices[i], 1, entries + fetched->offsets[i]);
    }
    hb_comm_bitwise_or(&exec->options.comm, entries, bytes);
    fetched->entries = entries;
    return HB_OK;
}

/* A lone rank's block lies in place. */
hb_status hb_sparse_block(hb_exec *exec, const hb_rows *rows, int64_t first, int64_t most_rows,
                          hb_matrix *block) {
    const hb_comm *comm = &exec->options.comm;
    const int64_t total = rows->shape.total, count = hb_min(most_rows, total - first);
    HB_TRY(open_matrix(exec, rows, NULL, first, count, block));
    if (comm->ranks == 1) {
        block->entries = (const hb_entry *)rows->host + own_offset(rows, first);
        return HB_OK;
    }
    hb_entry *entries;
    HB_TRY(HB_HOST_NEW(exec, entries, block->offsets[count]));
    int64_t *starts = hb_rank_starts(exec, rows, first, count);
    for (int rank = 0; rank <= comm->ranks; rank++) {
        starts[rank] = block->offsets[starts[rank]];
    }
    copy_own(rows, first, count, entries + starts[comm->rank]);
    HB_TRY(hb_comm_gather(comm, entries, sizeof *entries, starts, true));
    block->entries = entries;
    return HB_OK;
}

/* Entries that lie in place are not the run's own memory, so hb_free leaves them. */
void hb_sparse_free(hb_exec *exec, hb_matrix *matrix) {
    hb_free(exec, matrix->entries);
    hb_free(exec, matrix->offsets);
    *matrix = (hb_matrix){0};
}

static hb_status largest_block(hb_exec *exec, const hb_rows *rows, int64_t block_rows, int64_t *largest) {
    const int64_t blocks = hb_divide_up(rows->shape.total, block_rows);
    double *entries;
    HB_TRY(HB_HOST_NEW(exec, entries, blocks));
    for (int64_t block = 0; block < blocks; block++) {
        entries[block] = (double)own_entries(rows, block * block_rows, block_rows);
    }
    hb_comm_sum(&exec->options.comm, entries, blocks);
    *largest = 0;
    for (int64_t block = 0; block < blocks; block++) {
        *largest = hb_max(*largest, (int64_t)entries[block]);
    }
    hb_free(exec, entries);
    return HB_OK;
}

hb_status hb_sparse_block_rows(hb_exec *exec, const hb_rows *rows, hb_block_budget budget,
                               int64_t *most_rows) {
    for (; *most_rows > 1; *most_rows = *most_rows * 3 / 4) {
        int64_t entries;
        HB_TRY(largest_block(exec, rows, *most_rows, &entries));
        if (*most_rows * budget.row_bytes + entries * budget.entry_bytes <= budget.bytes) {
            break;
        }
    }
    return HB_OK;
}
