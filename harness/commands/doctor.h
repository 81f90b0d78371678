/* The parts of `hetbench doctor`. */
#pragma once

#include "harness/machine/meters/energy.h"
#include "results/model/run.h"

/* Something that hetbench can use, and can do without. */
typedef struct {
    const char *name;
    bool available;
    const char *detail; /* what was found, or else why not and the fix */
} hb_feature;

typedef HB_LIST(hb_feature) hb_features;

hb_features hb_doctor_features(hb_arena *arena, const hb_meter_options *meters);

void hb_doctor_print(const hb_host *host, const hb_build *build, hb_features features, hb_texts warnings);
