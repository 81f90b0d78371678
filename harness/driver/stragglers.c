#include "harness/driver/stragglers.h"

#include "harness/json.h"

#include <math.h>
#include <string.h>

enum { FEWEST_SAMPLES = 3 };
static const double least_slowdown = 1.1; /* healthy GPUs of one model differ by a few percent */

/* A host with several GPUs names each "MODEL #N". This is the length of the model, or 0. */
static size_t model_length(const json_t *one) {
    const char *device = hb_json_text(one, "device"), *number = strrchr(device, '#');
    const bool measured =
        hb_json_is(one, "status", "ok") && hb_json_integer(one, "samples") >= FEWEST_SAMPLES;
    return measured && number ? (size_t)(number - device) : 0;
}

static bool are_twins(const json_t *a, const json_t *b) {
    static const char *const fields[] = {"problem_id", "params", "variant",       "contender",
                                         "threads",    "ranks",  "device_memory", "machine_id"};
    const size_t length = model_length(a);
    bool same = length == model_length(b) && !hb_json_is(a, "device", hb_json_text(b, "device")) &&
                strncmp(hb_json_text(a, "device"), hb_json_text(b, "device"), length) == 0;
    for (size_t i = 0; same && i < HB_COUNT(fields); i++) {
        same = json_equal(json_object_get(a, fields[i]), json_object_get(b, fields[i]));
    }
    return same;
}

/* An end of the median's interval, or of the samples' range where there are too few for one. */
static double bound(const json_t *one, const char *of_interval, const char *of_range) {
    const double value = hb_json_number(one, of_interval);
    return isnan(value) ? hb_json_number(one, of_range) : value;
}

static hb_status flag_if_slow(hb_store *store, const char *run_id, const json_t *cases, const json_t *one) {
    const json_t *fastest = one;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *other = json_array_get(cases, i);
        if (hb_json_number(other, "seconds") < hb_json_number(fastest, "seconds") && are_twins(one, other)) {
            fastest = other;
        }
    }
    const double slowdown = hb_json_number(one, "seconds") / hb_json_number(fastest, "seconds");
    if (!(slowdown >= least_slowdown &&
          bound(one, "seconds_low", "seconds_min") > bound(fastest, "seconds_high", "seconds_max"))) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    char *warning;
    HB_TRY(hb_arena_printf(&scratch, &warning,
                           "slow GPU: %s took %.2f times as long as %s on %s: if that repeats, check its "
                           "cooling, power and PCIe link",
                           hb_json_text(one, "device"), slowdown,
                           strrchr(hb_json_text(fastest, "device"), '#'), hb_json_text(one, "algorithm")));
    return hb_store_warn(store, run_id, hb_json_integer(one, "case_id"), warning);
}

hb_status hb_flag_slow_gpus(hb_store *store, const char *run_id) {
    HB_SCOPED_ARENA(scratch);
    json_t *run;
    HB_TRY(hb_store_read_run(&scratch, store, run_id, &run));
    const json_t *cases = json_object_get(run, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *one = json_array_get(cases, i);
        HB_TRY(model_length(one) ? flag_if_slow(store, run_id, cases, one) : HB_OK);
    }
    return HB_OK;
}
