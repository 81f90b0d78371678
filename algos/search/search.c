/* Sets a search up, and describes its passes. */
#include "algos/search/dense/filter.h"
#include "algos/search/dense/host_product.h"
#include "algos/search/sparse/filter.h"

/* A packed block on the host is an extra copy of the data, so it stays small. On a device it is as large as
 * fits, because each block costs another pass over the queries. */
enum { HOST_BLOCK_BYTES = 64 << 20, MOST_BLOCK_ROWS = 1 << 30 };
enum { MOST_CUDA_QUERIES = 1 << 24 }; /* in one tile: bounds the scratch, and lets kernels count in ints */
enum { CUDA_SCRATCH_BYTES = 128 << 20 };

static int64_t packed_row_bytes(const hb_exec *exec, int64_t cols) {
    return hb_on_cuda(exec) ? hb_round_up(cols, HB_CHUNK_COLS) * 2 : hb_host_packed_bytes(cols);
}

static int64_t packed_count(const hb_exec *exec, int64_t references) {
    return hb_round_up(references, hb_on_cuda(exec) ? HB_REFERENCE_TILE : HB_GROUP_REFERENCES);
}

hb_status hb_search_open(hb_exec *exec, hb_rows *queries, hb_rows *typical, hb_search *search) {
    *search = (hb_search){.queries = queries};
    HB_TRY(hb_choose_frame(exec, typical, &search->references.frame));
    if (!hb_on_cuda(exec)) {
        return HB_OK; /* the host packs each tile as it comes, while it is in cache */
    }
    const hb_shape *shape = hb_rows_shape(queries);
    HB_TRY(hb_rows_derived(exec, (hb_shape){shape->total, packed_row_bytes(exec, shape->width), 1, false},
                           &search->packed));
    return hb_rows_derived(exec, (hb_shape){shape->total, 1, sizeof(hb_bounds), false}, &search->bounds);
}

void hb_search_close(hb_exec *exec, hb_search *search) {
    hb_rows_free(exec, search->packed);
    hb_rows_free(exec, search->bounds);
    hb_free(exec, search->references.frame.shift);
    hb_free(exec, search->references.packed);
    hb_free(exec, search->references.bias);
    *search = (hb_search){0};
}

hb_status hb_search_reserve(hb_exec *exec, hb_search *search, int64_t references) {
    hb_references *set = &search->references;
    const int64_t count = packed_count(exec, references);
    HB_TRY(hb_device_alloc(exec, count, (size_t)packed_row_bytes(exec, set->frame.cols), &set->packed));
    HB_TRY(HB_DEVICE_NEW(exec, set->bias, 2 * count));
    set->slack = set->bias + count;
    return HB_OK;
}

static hb_status pack_references(hb_exec *exec, const hb_references *references) {
    static const hb_kernel pack = {"pack references", hb_pack_references_on_host,
                                   HB_IF_CUDA(hb_pack_references_on_cuda)};
    const hb_pass pass = {.kernel = &pack, HB_ARGUMENTS(*references)};
    return hb_run_small(exec, &pass, packed_count(exec, references->count));
}

hb_status hb_search_set_centres(hb_exec *exec, hb_search *search, const double *centres, int64_t count) {
    hb_references *set = &search->references;
    set->values = centres;
    set->float64 = true;
    set->count = count;
    set->step = 1;
    return pack_references(exec, set);
}

static hb_pass search_pass(const hb_search *search) {
    return (hb_pass){.operands = {
                         [HB_SEARCH_QUERIES] = {.rows = search->queries, .access = HB_READ},
                         [HB_SEARCH_PACKED] = {.rows = search->packed, .access = HB_UPDATE},
                         [HB_SEARCH_BOUNDS] = {.rows = search->bounds, .access = HB_UPDATE},
                     }};
}

hb_pass hb_nearest_pass(const hb_exec *exec, const hb_search *search) {
    hb_pass pass = search_pass(search);
    pass.scratch_bytes = HB_SCRATCH_PADDING;
    if (hb_on_cuda(exec)) {
        pass.tile_rows = MOST_CUDA_QUERIES;
        pass.scratch_bytes_per_row = HB_NEAREST_CUDA_SCRATCH;
    } else {
        hb_plan_nearest_on_host(&search->references, &pass);
    }
    return pass;
}

void hb_declare_search(hb_exec *exec, const hb_search *search) {
    const double queries = (double)hb_rows_shape(search->queries)->total,
                 references = (double)search->references.count;
    const int64_t cols = search->references.frame.cols;
    hb_work(exec, hb_on_cuda(exec) ? HB_ARITHMETIC_FLOAT16 : HB_ARITHMETIC_INT16,
            2 * queries * references * (double)cols,
            (queries + references) * (double)cols * (hb_on_cuda(exec) ? 2 : 4));
}

/* A step near count / golden ratio that shares no factor with count. */
static int64_t scattering_step(int64_t count) {
    for (int64_t step = hb_max(1, (int64_t)(0.6180339887 * (double)count));; step++) {
        int64_t a = count, b = step;
        while (b) {
            const int64_t rest = a % b;
            a = b;
            b = rest;
        }
        if (a == 1) {
            return step;
        }
    }
}

/* No more than a shard, so that no rank holds all references; and half of the device's room, so that the
 * queries' tiles have the rest. The blocks are of even size. */
static int64_t block_rows(hb_exec *exec, const hb_shape *shape) {
    const int64_t packed = packed_row_bytes(exec, shape->width) + (int64_t)sizeof(hb_bounds);
    int64_t most = hb_min(hb_divide_up(shape->total, hb_exec_options_of(exec)->comm.ranks), MOST_BLOCK_ROWS);
    most = hb_min(most, hb_device_room(exec) / 2 / (packed + shape->width * (int64_t)sizeof(float)));
    if (!hb_on_cuda(exec)) {
        const int64_t third = shape->total * shape->width * (int64_t)sizeof(float) / 3;
        most = hb_min(most, hb_min(HOST_BLOCK_BYTES, hb_max(third, HOST_BLOCK_BYTES / 8)) / packed);
    }
    return hb_divide_up(shape->total, hb_divide_up(shape->total, hb_max(most, 1)));
}

static hb_status search_block(hb_exec *exec, const hb_search *search, const hb_neighbour_arguments *arguments,
                              const hb_neighbours *found) {
    static const hb_kernel neighbours = {"find neighbours", hb_neighbours_on_host,
                                         HB_IF_CUDA(hb_neighbours_on_cuda)};
    const hb_access access = arguments->first_block ? HB_WRITE : HB_UPDATE;
    hb_pass pass = search_pass(search);
    pass.kernel = &neighbours;
    pass.arguments = arguments;
    pass.argument_bytes = sizeof *arguments;
    pass.operands[HB_SEARCH_INDICES] = (hb_operand){.rows = found->indices, .access = access};
    pass.operands[HB_SEARCH_DISTANCES] = (hb_operand){.rows = found->distances, .access = access};
    pass.scratch_bytes = HB_SCRATCH_PADDING;
    if (hb_on_cuda(exec)) {
        pass.scratch_bytes_per_row = hb_neighbours_cuda_scratch(arguments->k);
        pass.tile_rows = hb_max(1, CUDA_SCRATCH_BYTES / pass.scratch_bytes_per_row);
    } else {
        hb_plan_neighbours_on_host(arguments, &pass);
    }
    hb_declare_search(exec, search);
    return hb_run(exec, &pass);
}

hb_status hb_find_neighbours(hb_exec *exec, hb_rows *queries, hb_rows *references, int64_t k, bool others,
                             hb_neighbours *found) {
    const int64_t total = hb_rows_shape(queries)->total;
    HB_TRY(hb_rows_create(exec, (hb_shape){total, k, sizeof(int64_t), false}, &found->indices));
    HB_TRY(hb_rows_create(exec, (hb_shape){total, k, sizeof(double), false}, &found->distances));
    if (hb_rows_are_sparse(references)) {
        return hb_find_sparse_neighbours(exec, queries, references, k, others, found);
    }
    hb_search search;
    hb_block block;
    HB_TRY(hb_search_open(exec, queries, references, &search));
    const int64_t most_rows = block_rows(exec, hb_rows_shape(references));
    HB_TRY(hb_search_reserve(exec, &search, most_rows));
    HB_TRY(hb_blocks_open(exec, (hb_operand){.rows = references}, most_rows, &block));
    do {
        HB_TRY(hb_blocks_next(exec, &block));
        hb_references *set = &search.references;
        set->values = block.data;
        set->first = block.first;
        set->count = block.rows;
        set->step = scattering_step(block.rows);
        HB_TRY(pack_references(exec, set));
        const hb_neighbour_arguments arguments = {*set, k, others, block.first == 0};
        HB_TRY(search_block(exec, &search, &arguments, found));
    } while (!block.last);
    hb_blocks_close(exec, &block);
    hb_search_close(exec, &search);
    return HB_OK;
}
