#include "results/case.h"
#include "results/compare/compare.h"
#include "results/compare/ratios.h"

#include <string.h>

/* On a GPU, the tuned `cuda` on that GPU; on the host, a variant with as many threads. */
static bool has_equal_means(const json_t *ours, const json_t *contender) {
    if (!hb_case_is_on_device(contender)) {
        return (hb_json_is(ours, "variant", "single") || hb_json_is(ours, "variant", "openmp")) &&
               hb_cases_agree(ours, contender, "threads");
    }
    const char *design = hb_case_design(ours), *gpu = hb_json_text(contender, "device");
    /* A contender that was given no --device does not have its GPU's number. */
    const bool same_gpu = strncmp(hb_json_text(ours, "device"), gpu, strlen(gpu)) == 0;
    return hb_json_is(ours, "variant", "cuda") && same_gpu && (!*design || strcmp(design, "tuned") == 0);
}

/* The first that has a ratio, not the fastest, which would pick our luckiest case. */
static void add_contender(const json_t *cases, const json_t *contender, json_t *pairs) {
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *ours = json_array_get(cases, i);
        if (!has_equal_means(ours, contender)) {
            continue;
        }
        json_t *compute = hb_ratio_of_compute(contender, ours);
        json_t *time = json_is_null(compute) ? hb_ratio_of_times(contender, ours) : compute;
        if (!json_is_null(time)) {
            json_array_append_new(pairs,
                                  json_pack("{so so ss so}", "contender", hb_ratio_side(contender), "ours",
                                            hb_ratio_side(ours), "measure",
                                            time == compute ? "compute_seconds" : "seconds", "time", time));
            return;
        }
    }
}

hb_status hb_compare_contenders(hb_arena *arena, const json_t *run, json_t **pairs) {
    HB_SCOPED_ARENA(scratch);
    json_t *cases, *problems;
    const char *id;
    HB_TRY(hb_json_own(arena, json_array(), pairs));
    HB_TRY(hb_cases_standing(&scratch, run, &cases));
    HB_TRY(hb_cases_by_problem(&scratch, cases, &problems));
    json_object_foreach(problems, id, cases) {
        for (size_t i = 0; i < json_array_size(cases); i++) {
            if (*hb_json_text(json_array_get(cases, i), "contender")) {
                add_contender(cases, json_array_get(cases, i), *pairs);
            }
        }
    }
    return HB_OK;
}
