#include "harness/execute/processes.h"

#include "harness/machine/load.h"
#include "results/statistics/estimate.h"

/* The first process's outcome takes the timings, energy and warnings of each, and the worst error. */
static void absorb(hb_arena *arena, hb_outcome *whole, const hb_outcome *part, int64_t process) {
    part->timings.items[0]->energy = part->energy;
    HB_EACH (sample, part->timings) {
        sample->process = process;
        HB_ADD(arena, whole->timings, sample);
    }
    HB_EACH (warning, part->warnings) {
        if (!hb_same(warning, HB_DISTURBED_WARNING)) {
            hb_texts_include(arena, &whole->warnings, warning);
        }
    }
    if (part->status == HB_CASE_APPROXIMATE && (whole->status == HB_CASE_OK || part->error > whole->error)) {
        whole->status = part->status;
        whole->reason = part->reason;
        whole->error = part->error;
    }
}

/* Later processes are held to the first one's answer, and need no check where theirs is the same to the bit.
 */
static hb_cases with_case(hb_arena *arena, hb_cases cases, hb_case *first) {
    hb_cases all = {0};
    HB_EACH (one, cases) {
        HB_ADD(arena, all, one);
    }
    HB_ADD(arena, all, first);
    return all;
}

hb_status hb_attempt_processes(hb_arena *arena, hb_driver *driver, hb_case *one, hb_allowance allowance,
                               hb_attempt *attempt) {
    const int64_t count = one->plan.processes;
    if (count <= 1) {
        return hb_attempt_case(arena, driver, one, allowance, NULL, attempt);
    }
    hb_outcome whole = {0};
    hb_hosts hosts = {0};
    int64_t disturbed = 0;
    allowance.hurry = false;
    for (int64_t process = 0; process < count; process++) {
        hb_case planned = *one;
        planned.plan.metered &= !(process && one->plan.metered_once);
        HB_TRY(hb_attempt_case(arena, driver, &planned, allowance, NULL, attempt));
        if (!attempt->finished) {
            return HB_OK;
        }
        attempt->finished->plan.metered = one->plan.metered;
        hb_outcome *part = &attempt->finished->outcome;
        if (!hb_case_counts(attempt->finished)) {
            /* A late time-out is no lower bound on runs that were seen to finish sooner. */
            HB_EACH (sample, whole.timings) {
                part->seconds_at_least =
                    sample->seconds < part->seconds_at_least ? sample->seconds : part->seconds_at_least;
            }
            return HB_OK;
        }
        if (!process) {
            whole = *part;
            whole.timings = (hb_samples){0};
            whole.warnings = (hb_texts){0};
            allowance.others = with_case(arena, allowance.others, attempt->finished);
        }
        absorb(arena, &whole, part, process);
        disturbed += part->disturbed;
        HB_EACH (host, attempt->hosts) {
            HB_ADD(arena, hosts, host);
        }
    }
    whole.disturbed = 4 * disturbed > count;
    if (whole.disturbed) {
        HB_ADD(arena, whole.warnings, HB_DISTURBED_WARNING);
    }
    HB_EACH (phase, whole.phases) {
        phase->seconds = NAN; /* to be worked out from all the processes */
    }
    hb_outcome_summarise(&whole);
    attempt->finished->outcome = whole;
    attempt->hosts = hosts;
    return HB_OK;
}
