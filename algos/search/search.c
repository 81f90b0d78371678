/* Sets a search up, and describes its passes. */
#include "algos/search/dense/references.h"
#include "algos/search/sparse/filter.h"

static hb_status derive_rows(hb_exec *exec, hb_search *search) {
    const hb_shape *shape = hb_rows_shape(search->queries);
    const bool packs = hb_on_cuda(exec) && !search->references.few;
    const int64_t bytes[HB_SEARCH_OPERANDS] = {
        [HB_SEARCH_ZONES] = sizeof(uint8_t),
        [HB_SEARCH_NEAREST] = sizeof(int32_t),
        [HB_SEARCH_EXPIRY] = sizeof(float),
        [HB_SEARCH_PACKED] = packs ? hb_query_steps(shape->width) * HB_STEP_COLS * 2 : 0,
        [HB_SEARCH_TRAITS] = packs ? sizeof(hb_traits) : 0,
    };
    for (int operand = 0; operand < HB_SEARCH_OPERANDS; operand++) {
        hb_shape derived = *shape;
        derived.width = bytes[operand];
        derived.size = 1;
        if (bytes[operand]) {
            HB_TRY(hb_rows_derived(exec, derived, &search->derived[operand]));
        }
    }
    return HB_OK;
}

hb_status hb_search_open(hb_exec *exec, hb_rows *queries, int64_t centres, hb_search *search) {
    *search = (hb_search){.queries = queries, .reserved = centres};
    hb_references *set = &search->references;
    const int64_t steps = hb_divide_up(hb_rows_shape(queries)->width, HB_STEP_COLS);
    const bool wide = steps > HB_FEW_STEPS,
               few =
                   hb_on_cuda(exec) && centres <= (wide ? HB_FEW_WIDE_CENTRES : HB_FEW_CENTRE_STEPS / steps);
    const hb_workload workload = {.typical = queries,
                                  .count = hb_rows_shape(queries)->total,
                                  .queries = hb_rows_shape(queries)->total,
                                  .references = centres,
                                  .wanted = 1,
                                  .centres = true,
                                  .split = few && wide};
    HB_TRY(hb_references_open(exec, &workload, set));
    set->few = few && set->frame.zone_count == 1;
    HB_TRY(derive_rows(exec, search));
    if (hb_exec_options_of(exec)->variant->feed == HB_FEED_RING) {
        return HB_OK; /* streamed rows keep nothing between passes, so moves need not be followed */
    }
    HB_TRY(HB_DEVICE_NEW(exec, set->drift, centres));
    HB_TRY(HB_DEVICE_NEW(exec, search->previous, centres * set->frame.cols));
    hb_device_fill(exec, set->drift, 0, centres * (int64_t)sizeof(float));
    hb_device_fill(exec, search->previous, 0xff, centres * set->frame.cols * (int64_t)sizeof(double));
    return HB_OK;
}

hb_status hb_search_set_centres(hb_exec *exec, hb_search *search, const double *centres, int64_t count) {
    hb_references *set = &search->references;
    set->values = centres;
    set->float64 = true;
    set->count = count;
    const hb_move_note note = {*set, search->reserved, search->previous};
    return hb_references_prepare(exec, set, set->drift ? &note : NULL);
}

hb_pass hb_nearest_pass(const hb_exec *exec, const hb_search *search) {
    hb_pass pass = {.operands[HB_SEARCH_QUERIES] = {.rows = search->queries, .access = HB_READ}};
    for (int operand = HB_SEARCH_QUERIES + 1; operand < HB_SEARCH_OPERANDS; operand++) {
        pass.operands[operand] = (hb_operand){.rows = search->derived[operand], .access = HB_UPDATE};
    }
#if HB_HAVE_CUDA
    if (hb_on_cuda(exec)) {
        hb_plan_nearest_on_cuda(&search->references, &pass);
        return pass;
    }
#endif
    (void)exec;
    hb_plan_nearest_on_host(&search->references, &pass);
    return pass;
}

void hb_declare_search(hb_exec *exec, const hb_search *search, int64_t queries) {
    hb_declare_product(exec, queries, &search->references);
}

hb_status hb_find_neighbours(hb_exec *exec, hb_rows *queries, hb_rows *references, int64_t k, bool others,
                             hb_neighbours *found) {
    const int64_t total = hb_rows_shape(queries)->total;
    HB_TRY(hb_rows_create(exec, (hb_shape){.total = total, .width = k, .size = sizeof(int64_t)},
                          &found->indices));
    HB_TRY(hb_rows_create(exec, (hb_shape){.total = total, .width = k, .size = sizeof(double)},
                          &found->distances));
    return hb_rows_are_sparse(references)
               ? hb_find_sparse_neighbours(exec, queries, references, k, others, found)
               : hb_find_dense_neighbours(exec, queries, references, others, found, NULL);
}
