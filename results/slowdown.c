#include "results/slowdown.h"

#include "core/arena.h"
#include "core/random.h"

enum { FEWEST_TO_CONFIRM = 8 };

void hb_slowdown_begin(hb_slowdown_test *test, double threshold, double spread) {
    *test = (hb_slowdown_test){.threshold = log1p(threshold),
                               .spread = spread,
                               .change = hb_summarise(NULL, 0),
                               .next_look = HB_FEWEST_PAIRS};
}

/* On a noisy machine a 95% interval here too would let one gate of six cases in 25 raise a false alarm.
 * The samples are sorted. */
static bool confirms(const hb_slowdown_test *test) {
    const int64_t rank = hb_bounding_rank(test->count, 0.005);
    return rank > 0 && test->samples[rank - 1] > 0;
}

/* What these samples alone say. Without an interval that is nothing, as every comparison with NaN fails. */
static hb_finding look(hb_slowdown_test *test) {
    hb_summary *change = &test->change;
    *change = hb_summarise(test->samples, test->count);
    if (isnan(change->low)) {
        return HB_UNDECIDED;
    }
    const double least = change->median - test->spread, most = change->median + test->spread;
    const bool at_its_narrowest = change->low >= least && change->high <= most;
    change->low = fmin(change->low, least);
    change->high = fmax(change->high, most);
    if (change->low > 0 && change->median > test->threshold) {
        if (!test->suspected || confirms(test)) {
            return HB_SLOWDOWN;
        }
        return test->count == HB_MOST_PAIRS ? HB_UNCLEAR : HB_UNDECIDED;
    }
    if (change->high < test->threshold) {
        return test->suspected ? HB_UNCLEAR : HB_NO_SLOWDOWN;
    }
    return at_its_narrowest || test->count == HB_MOST_PAIRS ? HB_UNCLEAR : HB_UNDECIDED;
}

/* Every look is one more chance of an error, so there is one only when the samples have grown by half. */
void hb_slowdown_add(hb_slowdown_test *test, double log_ratio) {
    test->samples[test->count++] = log_ratio;
    if (test->count < test->next_look) {
        return;
    }
    test->finding = look(test);
    test->next_look = (int)hb_min(test->count * 3 / 2, HB_MOST_PAIRS);
    if (test->finding == HB_SLOWDOWN && !test->suspected) {
        test->finding = HB_UNDECIDED;
        test->suspected = true;
        test->count = 0;
        test->next_look = FEWEST_TO_CONFIRM;
    }
}

void hb_slowdown_end(hb_slowdown_test *test) {
    if (test->finding != HB_UNDECIDED) {
        return;
    }
    /* Too few fresh samples for an interval would hide the suspicion's own figures. */
    const hb_finding last = test->suspected && test->count < HB_FEWEST_PAIRS ? HB_UNDECIDED : look(test);
    const bool unconfirmed = last == HB_SLOWDOWN && !test->suspected;
    test->suspected |= unconfirmed;
    test->finding = last == HB_UNDECIDED || unconfirmed ? HB_UNCLEAR : last;
}

hb_status hb_run_spread(const double *seconds, int64_t count, double *spread) {
    *spread = INFINITY;
    if (count < HB_FEWEST_PAIRS) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    double *gaps;
    int64_t pairs = 0;
    HB_TRY(HB_NEW(&scratch, gaps, count * (count - 1) / 2));
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < i; j++) {
            gaps[pairs++] = fabs(log(seconds[i] / seconds[j]));
        }
    }
    hb_summarise(gaps, pairs);
    *spread = gaps[hb_divide_up(95 * pairs, 100) - 1];
    return HB_OK;
}

/* Either side of a pair could as well have been the other, so a draw takes a random sign. */
static double draw(const hb_gate_noise *noise, int gate, int64_t pair) {
    const hb_random random = hb_random_draw(1, HB_RANDOM_SAMPLE, (uint32_t)gate, (uint64_t)pair);
    const double value = noise->log_ratios[(int64_t)(hb_random_uniform(random, 0) * (double)noise->count)];
    return hb_random_uniform(random, 1) < 0.5 ? value : -value;
}

double hb_alarm_rate(const hb_gate_noise *noise, double slowdown, int gates) {
    int alarms = 0;
    for (int gate = 0; gate < gates; gate++) {
        hb_slowdown_test test;
        hb_slowdown_begin(&test, noise->threshold, 0);
        for (int64_t pair = 0; pair < noise->pairs && test.finding == HB_UNDECIDED; pair++) {
            hb_slowdown_add(&test, log1p(slowdown) + draw(noise, gate, pair));
        }
        hb_slowdown_end(&test);
        alarms += test.finding == HB_SLOWDOWN;
    }
    return (double)alarms / gates;
}

double hb_least_visible_slowdown(const hb_gate_noise *noise) {
    enum { GATES = 200 };
    int unseen = (int)(100 * noise->threshold);
    const int beyond = 10 * (100 + unseen);
    int seen = beyond;
    while (seen - unseen > 1) {
        const int percent = (unseen + seen) / 2;
        *(hb_alarm_rate(noise, percent / 100.0, GATES) >= 0.9 ? &seen : &unseen) = percent;
    }
    return seen < beyond ? seen / 100.0 : NAN;
}
