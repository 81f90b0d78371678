/* hetbench doctor: the machine, what it lacks, and what would distort its results. */
#include "harness/doctor/doctor.h"
#include "harness/command.h"
#include "harness/machine/blas.h"
#include "harness/machine/build.h"
#include "harness/machine/ceilings.h"
#include "harness/machine/host.h"
#include "harness/machine/warnings.h"
#include "harness/system/programs.h"

enum { KEY_CEILINGS = HB_FIRST_KEY, KEY_POWER_SENSOR };

static const struct argp_option own_options[] = {
    {"ceilings", KEY_CEILINGS, NULL, 0, "Measure the peak rates of arithmetic, memory and transfers", 0},
    {"power-sensor", KEY_POWER_SENSOR, "NAME", 0, "See whether this hwmon sensor can be read", 0},
    {0},
};

typedef struct {
    bool ceilings;
    hb_meter_options meters;
} doctor_options;

static hb_status take(void *target, int key, const char *text) {
    doctor_options *options = target;
    if (key == KEY_CEILINGS) {
        options->ceilings = true;
    } else {
        options->meters.power_sensor = text;
    }
    return HB_OK;
}

static hb_status examine(hb_arena *arena, const doctor_options *options, json_t *document) {
    json_t *host, *build;
    HB_TRY(hb_host_describe(&host));
    HB_TRY(hb_json_set(document, "host", host));
    HB_TRY(hb_build_describe(&build));
    HB_TRY(hb_json_merge(document, json_pack("{so s[] s[]}", "build", build, "features", "warnings")));
    HB_TRY(hb_doctor_features(arena, &options->meters, json_object_get(document, "features")));
    /* Before the ceilings, whose load would look like another process's. */
    HB_TRY(hb_warnings_of_machine(json_object_get(document, "warnings")));
    if (!options->ceilings) {
        return HB_OK;
    }
    HB_TRY(hb_json_set(host, "ceilings", json_object()));
    return hb_ceilings_measure(json_object_get(host, "ceilings"));
}

hb_status hb_command_doctor(hb_call *call) {
    static const hb_syntax syntax = {.options = own_options, .take = take};
    doctor_options options = {0};
    HB_TRY(hb_parse_options(call, &syntax, &options));
    if (hb_blas_correct()) { /* to see what a worker sees */
        return hb_restart("doctor", call->argc - 1, call->argv + 1);
    }
    json_t *document;
    HB_TRY(hb_json_own(&call->arena, json_object(), &document));
    HB_TRY(examine(&call->arena, &options, document));
    if (call->json) {
        return hb_print_json(call, json_incref(document));
    }
    hb_doctor_print(document);
    return HB_OK;
}
