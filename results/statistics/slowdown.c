#include "results/statistics/slowdown.h"

#include "core/random.h"

enum { FEWEST_TO_CONFIRM = 8, FEWEST_FOR_DOUBLING = 3 };

/* Ratios of times. A true doubling measures a little under 2 half of the time. */
static const double doubled_median = 1.85, doubled_least = 1.5;
static const double likely_drift = 1.25; /* of a machine between two runs, where its spread is not known */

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

/* Those that are enough to show a doubling: the fresh samples, else the ones that raised the suspicion. */
static hb_summary telling_samples(hb_slowdown_test *test) {
    const bool enough = test->count >= FEWEST_FOR_DOUBLING;
    return enough || !test->suspected ? hb_summarise(test->samples, test->count) : test->change;
}

static bool has_doubled(hb_slowdown_test *test) {
    const hb_summary seen = telling_samples(test);
    const double noise = isfinite(test->spread) ? test->spread : 0;
    return (test->count >= FEWEST_FOR_DOUBLING || test->suspected) && seen.median >= log(doubled_median) &&
           seen.least > fmax(log(doubled_least), fmax(test->threshold, noise));
}

/* More samples would not narrow the interval. */
static hb_finding unsettled(hb_slowdown_test *test) {
    const bool beyond_drift =
        isinf(test->spread) && test->change.least > fmax(test->threshold, log(likely_drift));
    return has_doubled(test) ? HB_SLOWDOWN : beyond_drift ? HB_SUSPECTED : HB_UNCLEAR;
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
    return at_its_narrowest || test->count == HB_MOST_PAIRS ? unsettled(test) : HB_UNDECIDED;
}

/* Every look is one more chance of an error, so there is one only when the samples have grown by half. */
void hb_slowdown_add(hb_slowdown_test *test, double log_ratio) {
    test->samples[test->count++] = log_ratio;
    if (test->count < test->next_look) {
        return;
    }
    test->finding = look(test);
    test->next_look = (int)hb_min(test->count * 3 / 2, HB_MOST_PAIRS);
    if (test->finding == HB_SLOWDOWN && !test->suspected && isfinite(test->spread)) {
        test->finding = HB_UNDECIDED;
        test->suspected = true;
        test->count = 0;
        test->next_look = FEWEST_TO_CONFIRM;
    }
}

void hb_slowdown_look_for_doubling(hb_slowdown_test *test) {
    if (test->finding == HB_UNDECIDED && has_doubled(test)) {
        test->change = telling_samples(test);
        test->finding = HB_SLOWDOWN;
    }
}

void hb_slowdown_end(hb_slowdown_test *test) {
    hb_slowdown_look_for_doubling(test);
    if (test->finding != HB_UNDECIDED) {
        return;
    }
    /* Too few fresh samples for an interval would hide the suspicion's own figures. */
    const hb_finding last = test->suspected && test->count < HB_FEWEST_PAIRS ? HB_UNDECIDED : look(test);
    const double least = fmax(test->threshold, isinf(test->spread) ? log(likely_drift) : test->spread);
    const bool open = last == HB_UNDECIDED || (last == HB_SLOWDOWN && !test->suspected);
    test->finding = !open ? last : test->change.median > least ? HB_SUSPECTED : HB_UNCLEAR;
}

double hb_run_spread(const hb_reals *levels, size_t count) {
    HB_SCOPED_ARENA(scratch);
    hb_reals gaps = {0};
    for (const hb_reals *level = levels; level < levels + count; level++) {
        for (size_t i = 0; i < level->count; i++) {
            for (size_t j = 0; j < i; j++) {
                HB_ADD(&scratch, gaps, fabs(log(level->items[i] / level->items[j])));
            }
        }
    }
    if (gaps.count < HB_FEWEST_PAIRS * (HB_FEWEST_PAIRS - 1) / 2) {
        return INFINITY;
    }
    hb_summarise(gaps.items, (int64_t)gaps.count);
    return gaps.items[hb_divide_up(95 * (int64_t)gaps.count, 100) - 1];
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
