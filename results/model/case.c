#include "results/model/case.h"

const char *const hb_own_metrics[] = {HB_SECONDS,
                                      HB_JOULES,
                                      HB_PEAK_HOST_BYTES,
                                      HB_PEAK_DEVICE_BYTES,
                                      HB_PEAK_RESIDENT_BYTES,
                                      HB_CPU_SECONDS,
                                      HB_PAGE_FAULTS,
                                      HB_CONTEXT_SWITCHES,
                                      HB_INSTRUCTIONS,
                                      HB_CYCLES,
                                      HB_WALL_SECONDS,
                                      NULL};
const char *const hb_time_units[] = {"s", "ms", "us", "ns", NULL};
const char *const hb_case_status_names[] = {"pending", "ok",      "approximate", "wrong", "unconverged",
                                            "failed",  "timeout", "skipped",     NULL};
const char *const hb_interval_names[] = {"", "range", "within-process", "between-processes", "exact", NULL};

void hb_case_end(hb_arena *arena, hb_case *one, hb_case_status status, const char *reason) {
    one->outcome.status = status;
    one->outcome.reason = hb_copy_text(arena, reason);
}

const char *hb_case_baseline_name(const hb_case *one) {
    return hb_or(one->baseline, HB_BUILTIN_BASELINE);
}

bool hb_is_tuning(const hb_case *one, const char *name) {
    return hb_same(name, HB_DESIGN) || hb_texts_have(one->tuning, name);
}

const char *hb_case_design(const hb_case *one) {
    return hb_value_text(hb_values_get(one->params, HB_DESIGN));
}

double hb_case_size(const hb_case *one) {
    if (one->n_rows > 0) {
        return (double)one->n_rows * (double)one->n_cols;
    }
    double size = 1;
    HB_EACH (param, one->params) {
        size *= hb_value_number(param) > 0 && !hb_is_tuning(one, param.name) ? hb_value_number(param) : 1;
    }
    return size;
}

const char *hb_case_dataset_stem(hb_arena *arena, const hb_case *one) {
    const char *start = basename(one->dataset);
    return hb_format(arena, "%.*s", (int)strcspn(start, ":"), start);
}

const hb_phase_record *hb_case_phase(const hb_case *one, const char *name) {
    HB_EACH (phase, one->outcome.phases) {
        if (hb_same(phase->name, name)) {
            return phase;
        }
    }
    return NULL;
}

const hb_metric_record *hb_case_metric(const hb_case *one, const char *name) {
    HB_EACH (metric, one->outcome.metrics) {
        if (hb_same(metric->name, name)) {
            return metric;
        }
    }
    return NULL;
}

bool hb_higher_is_better(const char *unit) {
    return unit && hb_same(strrchr(unit, '/'), "/s");
}

double hb_metric_floor(const char *name) {
    static const char *const of_memory[] = {HB_PEAK_HOST_BYTES, HB_PEAK_DEVICE_BYTES, HB_PEAK_RESIDENT_BYTES,
                                            NULL};
    return hb_position(of_memory, name) >= 0 ? 8 << 20 : 1e-300;
}

size_t hb_cases_count(hb_cases cases, hb_case_status status) {
    size_t count = 0;
    HB_EACH (one, cases) {
        count += hb_case_is(one, status);
    }
    return count;
}

void hb_group_add(hb_arena *arena, hb_map *groups, const char *key, hb_case *one) {
    hb_cases *cases = hb_map_ensure(arena, groups, key, sizeof *cases);
    HB_ADD(arena, *cases, one);
}

hb_cases hb_group(const void *value) {
    return value ? *(const hb_cases *)value : (hb_cases){0};
}
