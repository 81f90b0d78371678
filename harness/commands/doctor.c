/* hetbench doctor: the machine, what it lacks, and what would distort its results. */
#include "harness/commands/doctor.h"
#include "core/system/process.h"
#include "harness/commands/command.h"
#include "harness/machine/blas.h"
#include "harness/machine/build.h"
#include "harness/machine/ceilings.h"
#include "harness/machine/host.h"
#include "harness/machine/load.h"
#include "harness/machine/warnings.h"
#include "results/model/record.h"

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

static hb_status find_warnings(hb_arena *arena, hb_texts *warnings) {
    const char *found[] = {hb_load_warning(arena), hb_dead_gpu(arena)};
    for (size_t i = 0; i < HB_COUNT(found); i++) {
        if (found[i]) {
            HB_ADD(arena, *warnings, found[i]);
        }
    }
    return hb_warnings_of_machine(arena, warnings);
}

static hb_value features_value(hb_arena *arena, hb_features features) {
    hb_values list = {0};
    HB_EACH (feature, features) {
        HB_ADD(arena, list,
               hb_object(NULL, HB_VALUES(arena, hb_text("name", feature.name),
                                         hb_boolean("available", feature.available),
                                         hb_text("detail", feature.detail))));
    }
    return hb_array_of("features", list);
}

hb_status hb_command_doctor(hb_call *call) {
    static const hb_syntax syntax = {.options = own_options, .take = take};
    doctor_options options = {0};
    HB_TRY(hb_parse_options(call, &syntax, &options));
    if (hb_blas_correct()) { /* to see what a worker sees */
        return hb_restart("doctor", call->argc - 1, call->argv + 1);
    }
    hb_arena *arena = &call->arena;
    hb_host *host;
    hb_build *build;
    hb_texts warnings = {0};
    HB_TRY(hb_host_describe(arena, &host));
    HB_TRY(hb_build_describe(arena, &build));
    const hb_features features = hb_doctor_features(arena, &options.meters);
    HB_TRY(find_warnings(arena,
                         &warnings)); /* before the ceilings, whose load would look like another process's */
    HB_TRY(options.ceilings ? hb_ceilings_measure(arena, &host->ceilings) : HB_OK);
    if (call->json) {
        const hb_values facts = hb_record_values(arena, &hb_host_type, host, 0);
        return hb_print_json(
            call, HB_VALUES(arena,
                            hb_object("host",
                                      options.ceilings ? facts : hb_values_without(arena, facts, "ceilings")),
                            hb_record_value(arena, "build", &hb_build_type, build),
                            features_value(arena, features), hb_text_array(arena, "warnings", warnings)));
    }
    hb_doctor_print(host, build, features, warnings);
    return HB_OK;
}
