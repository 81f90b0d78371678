#include "harness/workloads/sampling.h"

#include "harness/machine/load.h"
#include "results/statistics/estimate.h"
#include "results/statistics/summary.h"

enum { MOST_SAMPLES = 1000, SPARE_RETAKES = 3 };
static const double default_sampling_time = 5, wanted_precision = 0.03, tolerated_disturbed_share = 0.25;

double hb_sampling_time(const hb_case *one) {
    return isnan(one->plan.sampling_time) ? default_sampling_time : one->plan.sampling_time;
}

static bool is_precise(const hb_case *one) {
    HB_SCOPED_ARENA(scratch);
    hb_reals times = {0};
    HB_EACH (sample, one->outcome.timings) {
        HB_ADD(&scratch, times, sample->seconds);
    }
    return hb_summary_is_within(hb_summarise_series(times, !one->plan.program), wanted_precision);
}

/* Every look is a chance to stop on a lucky interval, so there is one only when the samples have grown by
 * half. */
size_t hb_samples_wanted(hb_sampling *sampling, const hb_case *one, double run_seconds, double most_seconds) {
    const size_t count = one->outcome.timings.count;
    if (one->plan.reps > 0) {
        return (size_t)hb_max(one->plan.reps - (int64_t)count, 0);
    }
    if (count >= sampling->next_look) {
        if (is_precise(one)) {
            return 0;
        }
        sampling->next_look =
            (size_t)hb_min(hb_max(HB_FEWEST_FOR_INTERVAL, (int64_t)count * 3 / 2), MOST_SAMPLES);
    }
    const double affordable = (most_seconds - sampling->seconds) / run_seconds;
    return (size_t)fmax(count ? 0 : 1, fmin((double)(sampling->next_look - count), affordable));
}

void hb_sampling_add(hb_sampling *sampling, hb_outcome *outcome, size_t count, double seconds, bool disturbed,
                     bool may_retake) {
    sampling->seconds += seconds;
    if (disturbed && may_retake && sampling->dropped_batches < SPARE_RETAKES + sampling->kept_batches) {
        outcome->timings.count -= count;
        sampling->dropped_batches++;
    } else {
        sampling->kept_batches += !disturbed;
        sampling->disturbed += disturbed ? count : 0;
    }
}

void hb_sampling_end(hb_arena *arena, const hb_sampling *sampling, hb_outcome *outcome) {
    outcome->disturbed =
        (double)sampling->disturbed > tolerated_disturbed_share * (double)outcome->timings.count;
    if (outcome->disturbed) {
        hb_texts_include(arena, &outcome->warnings, HB_DISTURBED_WARNING);
    }
    hb_outcome_summarise(outcome);
}
