/* The search among sparse rows: indexes the references a block at a time, and passes the queries over each.
 */
#include "algos/search/sparse/filter.h"

enum { HOST_QUERIES = 1024, HOST_SCRATCH_BYTES = 32 << 20, CUDA_SCRATCH_BYTES = 256 << 20 };
static const int64_t most_block_bytes = INT64_C(4) << 30; /* by the index's bound; a third of it is usual */

/* A head column costs the host a vector operation for each query that has it, and CUDA one for every query.
 */
static hb_index_design design_for(const hb_exec *exec) {
    return hb_on_cuda(exec) ? (hb_index_design){HB_CUDA_PANEL_ROWS, 6, true, true}
                            : (hb_index_design){HB_HOST_PANEL_ROWS, 16, true, true};
}

static hb_status search_block(hb_exec *exec, hb_rows *queries, const hb_sparse_arguments *arguments,
                              const hb_neighbours *found) {
    static const hb_kernel kernel = {"find sparse neighbours", hb_sparse_neighbours_on_host,
                                     HB_IF_CUDA(hb_sparse_neighbours_on_cuda)};
    const hb_access access = arguments->index.rows.first == 0 ? HB_WRITE : HB_UPDATE;
    hb_pass pass = {
        .kernel = &kernel,
        HB_ARGUMENTS(*arguments),
        .operands = {[HB_SPARSE_QUERIES] = {.rows = queries, .access = HB_READ},
                     [HB_SPARSE_INDICES] = {.rows = found->indices, .access = access},
                     [HB_SPARSE_DISTANCES] = {.rows = found->distances, .access = access}},
        .scratch_bytes = HB_SCRATCH_PADDING,
        .scratch_bytes_per_row =
            (int64_t)sizeof(hb_sparse_query) + hb_sparse_pairs(arguments->k) * HB_SPARSE_PAIR_BYTES,
    };
    if (hb_on_cuda(exec)) {
        pass.tile_rows = hb_max(1, CUDA_SCRATCH_BYTES / pass.scratch_bytes_per_row);
    } else {
        pass.tile_rows = hb_max(1, hb_min(HOST_QUERIES, HOST_SCRATCH_BYTES / pass.scratch_bytes_per_row));
        pass.scratch_bytes += HB_SIFTED_AT_ONCE * hb_sifting_scratch(&arguments->index);
    }
    return hb_run(exec, &pass);
}

hb_status hb_find_sparse_neighbours(hb_exec *exec, hb_rows *queries, hb_rows *references, int64_t k,
                                    bool others, const hb_neighbours *found) {
    /* No more than a shard, and half of the device's room, so that the queries' tiles have the rest. */
    const int64_t total = hb_rows_shape(references)->total;
    const hb_block_budget budget = {hb_min(hb_device_room(exec) / 2, most_block_bytes), HB_INDEX_ROW_BYTES,
                                    HB_INDEX_ENTRY_BYTES};
    int64_t most_rows = hb_divide_up(total, hb_exec_options_of(exec)->comm.ranks);
    HB_TRY(hb_sparse_block_rows(exec, references, budget, &most_rows));
    for (int64_t first = 0; first < total; first += most_rows) {
        hb_sparse_arguments arguments = {.k = k, .others = others};
        hb_matrix block;
        HB_TRY(hb_sparse_block(exec, references, first, most_rows, &block));
        HB_TRY(hb_sparse_index_build(exec, &block, design_for(exec), &arguments.index));
        /* How many columns the pairs share is not known, so only their first sieve counts. */
        hb_work(exec, HB_ARITHMETIC_FLOAT32, 2 * (double)hb_rows_shape(queries)->total * (double)block.rows,
                (double)block.offsets[block.rows] * sizeof(hb_entry));
        hb_sparse_free(exec, &block);
        HB_TRY(search_block(exec, queries, &arguments, found));
        hb_free(exec, arguments.index.memory);
    }
    return HB_OK;
}
