#include "results/model/run.h"

#include <stdlib.h>

const char *const hb_measure_names[] = {"",       "speedup",  "share",  "memory",
                                        "energy", "capacity", "metric", NULL};
const char *const hb_at_names[] = {"", "each", "best", "largest", "growing", "smallest", NULL};

const hb_host *hb_run_host(const hb_run_record *run) {
    static const hb_host unknown;
    return run->hosts.count ? run->hosts.items[0] : &unknown;
}

const char *hb_run_build_id(const hb_run_record *run) {
    return run->build ? run->build->build_id : NULL;
}

static int compare_id(const void *id, const void *item) {
    const int64_t wanted = *(const int64_t *)id, own = (*(hb_case *const *)item)->case_id;
    return (wanted > own) - (wanted < own);
}

hb_case *hb_run_case(const hb_run_record *run, int64_t case_id) {
    hb_case **found = run->cases.count
                          ? bsearch(&case_id, run->cases.items, run->cases.count, sizeof(void *), compare_id)
                          : NULL;
    return found ? *found : NULL;
}

void hb_run_link_repeats(const hb_run_record *run) {
    HB_EACH (one, run->cases) {
        hb_case *first = hb_run_case(run, one->plan.repeats);
        if (first && !first->repeat) {
            first->repeat = one;
        }
    }
}

hb_cases hb_run_standing_cases(hb_arena *arena, const hb_run_record *run) {
    hb_cases standing = {0};
    HB_EACH (one, run->cases) {
        const bool yields = one->plan.repeats > 0 ? hb_case_is(one, HB_CASE_PENDING)
                                                  : one->repeat && !hb_case_is(one->repeat, HB_CASE_PENDING);
        if (!yields) {
            HB_ADD(arena, standing, one);
        }
    }
    return standing;
}
