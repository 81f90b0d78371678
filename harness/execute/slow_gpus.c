#include "harness/execute/slow_gpus.h"

#include "results/model/identity.h"
#include "results/statistics/estimate.h"

#include <inttypes.h>

enum { FEWEST_SAMPLES = 3 };
static const double least_slowdown = 1.1; /* healthy GPUs of one model differ by a few percent */

/* The cases differ only in which GPU of one model they ran on. */
static hb_status flag_among(hb_arena *arena, hb_store *store, hb_cases twins) {
    const hb_case *fastest = twins.items[0];
    HB_EACH (one, twins) {
        fastest = one->outcome.seconds < fastest->outcome.seconds ? one : fastest;
    }
    HB_EACH (one, twins) {
        const hb_estimate slowdown =
            hb_estimate_ratio(hb_outcome_time(&one->outcome), hb_outcome_time(&fastest->outcome));
        if (one->plan.gpu != fastest->plan.gpu && slowdown.value >= least_slowdown && slowdown.low > 1) {
            HB_TRY(hb_store_warn(store, one,
                                 hb_format(arena,
                                           "slow GPU: %s took %.2f times as long as #%" PRId64
                                           " on %s: if that repeats, check its cooling, power and PCIe link",
                                           one->device, slowdown.value, fastest->plan.gpu, one->workload)));
        }
    }
    return HB_OK;
}

hb_status hb_flag_slow_gpus(hb_store *store, const hb_host *host, hb_cases cases) {
    HB_SCOPED_ARENA(scratch);
    hb_map groups = {0};
    HB_EACH (one, cases) {
        const int64_t gpu = one->plan.gpu;
        if (hb_case_is(one, HB_CASE_OK) && one->outcome.samples >= FEWEST_SAMPLES && gpu >= 0 &&
            gpu < (int64_t)host->gpus.count) {
            hb_case on_any = *one;
            on_any.device = host->gpus.items[gpu]->name;
            hb_group_add(&scratch, &groups,
                         hb_join(&scratch, hb_case_key(&scratch, &on_any), "/", one->outcome.machine_id),
                         one);
        }
    }
    HB_EACH (entry, groups) {
        HB_TRY(flag_among(&scratch, store, hb_group(entry->value)));
    }
    return HB_OK;
}
