#include "harness/machine/usage.h"

double hb_cpu_seconds(const struct rusage *usage) {
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           1e-6 * (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec);
}

void hb_add_metric(hb_arena *arena, hb_outcome *outcome, const char *name, const char *unit, double value) {
    if (!isnan(value)) {
        HB_ADD(arena, outcome->metrics,
               HB_MAKE(arena, hb_metric_record, name, unit, value, .low = NAN, .high = NAN));
    }
}

void hb_add_usage(hb_arena *arena, hb_outcome *outcome, const struct rusage *before,
                  const struct rusage *after, double runs) {
    const long faults = after->ru_minflt + after->ru_majflt - before->ru_minflt - before->ru_majflt;
    const long switches = after->ru_nvcsw + after->ru_nivcsw - before->ru_nvcsw - before->ru_nivcsw;
    hb_add_metric(arena, outcome, HB_CPU_SECONDS, "s",
                  (hb_cpu_seconds(after) - hb_cpu_seconds(before)) / runs);
    hb_add_metric(arena, outcome, HB_PAGE_FAULTS, "", (double)faults / runs);
    hb_add_metric(arena, outcome, HB_CONTEXT_SWITCHES, "", (double)switches / runs);
}
