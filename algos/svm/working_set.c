/* Judges a working set's solution over all of its machine's rows, and chooses the next set. */
#include "algos/svm/working_set.h"
#include "variants/vectors.h"

#include <float.h>

enum {
    FIRST_SHARE = 8,
    SPARE_SHARE = 16
}; /* of the most active members: the first sample, and rows to spare */
enum { MOST_BISECTIONS = 40, LANES = 8 };

/* Until the set is likely to hold all support vectors, it is solved only roughly. */
static const double rough_tolerance = 1e-3, fine_tolerance = 1e-11;

typedef struct {
    int64_t supports, free;    /* members with α > 0, and those of them with α < C */
    int64_t violators, errors; /* other rows, with margins under 1 and under 0 */
} census;

static void add_member(hb_svm_working_set *set, int64_t place) {
    set->places[set->members] = place;
    set->duals[set->members++] = 0;
}

static int64_t with_few_left_out(const hb_svm_working_set *set, int64_t wanted) {
    return set->rows <= hb_min(wanted + wanted / 2, set->most_active) ? set->rows
                                                                      : hb_min(wanted, set->most_active);
}

static void pick_all(hb_svm_working_set *set) {
    for (set->active = 0; set->active < set->members; set->active++) {
        set->picks[set->active] = set->active;
    }
}

/* Each side gets its share of the sample, and one row at least. */
void hb_svm_start_set(hb_svm_working_set *set) {
    const int64_t count = with_few_left_out(set, hb_max(2, set->most_active / FIRST_SHARE));
    const int64_t negatives = hb_max(1, hb_min(count - 1, count * set->negatives / set->rows));
    for (int64_t i = 0; i < count; i++) {
        add_member(set, i < negatives ? set->negatives * i / negatives
                                      : set->negatives + (set->rows - set->negatives) * (i - negatives) /
                                                             (count - negatives));
    }
    memset(set->values, 0, (size_t)set->rows * sizeof *set->values);
    pick_all(set);
    set->tolerance = count == set->rows ? fine_tolerance : rough_tolerance;
}

/* Where no row lies on the margin, a whole interval of b is optimal. LIBSVM takes its middle. */
static double middle_bias(hb_svm_working_set *set) {
    double least = -INFINITY, most = INFINITY;
    for (int64_t place = 0, member = 0; place < set->rows; place++) {
        const bool listed = member < set->members && set->places[member] == place;
        const double dual = listed ? set->duals[member++] : 0, y = hb_svm_sign_at(set, place);
        if ((y > 0) == (dual == 0)) {
            least = fmax(least, y - set->values[place]);
        } else {
            most = fmin(most, y - set->values[place]);
        }
    }
    return (least + most) / 2;
}

HB_VECTORISED static int64_t count_under(const double *margins, int64_t rows, double limit) {
    int64_t count = 0;
#pragma omp simd reduction(+ : count)
    for (int64_t place = 0; place < rows; place++) {
        count += margins[place] < limit;
    }
    return count;
}

/* Sets one side's margins, and returns their hinge loss. Fixed lanes make all ranks round alike. */
HB_VECTORISED static double set_margins(const hb_svm_working_set *set, int64_t begin, int64_t end) {
    const double sign = hb_svm_sign_at(set, begin), bias = set->bias, *values = set->values;
    double *margins = set->margins, lanes[LANES] = {0}, hinge = 0;
    for (; begin < end; begin += LANES) {
        const int count = (int)hb_min(LANES, end - begin);
#pragma omp simd
        for (int lane = 0; lane < count; lane++) {
            const double margin = margins[begin + lane] = sign * (values[begin + lane] + bias);
            lanes[lane] += (1 - margin + fabs(1 - margin)) / 2;
        }
    }
    for (int lane = 0; lane < LANES; lane++) {
        hinge += lanes[lane];
    }
    return hinge;
}

static census measure(hb_svm_working_set *set) {
    census found = {0};
    double norm = 0, alphas = 0, balance = 0, biases = 0;
    for (int64_t i = 0; i < set->members; i++) {
        const double dual = set->duals[i], value = set->values[set->places[i]];
        const bool is_free = dual != 0 && fabs(dual) < set->c;
        norm += dual * value;
        alphas += fabs(dual);
        balance += dual;
        biases += is_free ? hb_svm_sign_at(set, set->places[i]) - value : 0;
        found.supports += dual != 0;
        found.free += is_free;
    }
    set->bias = found.free ? biases / (double)found.free : middle_bias(set);
    const double hinge = set_margins(set, 0, set->negatives) + set_margins(set, set->negatives, set->rows);
    const double primal = norm / 2 + set->c * hinge;
    hb_svm_outcome *outcome = &set->outcome;
    outcome->objective = norm / 2 - alphas;
    outcome->gap = fabs(primal + outcome->objective) / primal;
    outcome->converged = outcome->gap <= HB_SVM_TOLERANCE && fabs(balance) <= HB_SVM_TOLERANCE * alphas;
    outcome->iterations++;

    for (int64_t i = 0; i < set->members; i++) {
        set->margins[set->places[i]] = set->duals[i] != 0 ? -INFINITY : set->margins[set->places[i]];
    }
    found.violators = count_under(set->margins, set->rows, 1 - set->tolerance) - found.supports;
    found.errors = count_under(set->margins, set->rows, 0) - found.supports;
    return found;
}

/* The next limit to try, in a bisection whose ends may still be open. */
static double between(double low, double high) {
    if (low == -DBL_MAX) {
        return isinf(high) ? 1 : 2 * high - 2;
    }
    return isinf(high) ? 2 * low : (low + high) / 2;
}

/* The lowest scores: all under one limit, and as many as there is room for under a slightly higher one. */
typedef struct {
    double low, high;
    int64_t room;
} cutoff;

static cutoff find_cutoff(const double *scores, int64_t count, int64_t wanted) {
    cutoff found = {-DBL_MAX, INFINITY, wanted - count_under(scores, count, -DBL_MAX)};
    const int64_t slack = found.room / 32;
    for (int i = 0; i < MOST_BISECTIONS && wanted < count && found.room > slack; i++) {
        const double middle = between(found.low, found.high);
        const int64_t under = count_under(scores, count, middle);
        *(under <= wanted ? &found.low : &found.high) = middle;
        found.room = under <= wanted ? wanted - under : found.room;
    }
    return found;
}

static bool passes(cutoff *limits, double score) {
    return score < limits->high && (score < limits->low || limits->room-- > 0);
}

/* Makes the rows whose margins pass their side's cutoff the members, in order of place. */
static void renew_members(hb_svm_working_set *set, cutoff *negative, cutoff *positive) {
    int64_t supports = 0;
    for (int64_t i = 0; i < set->members; i++) { /* their duals wait in the changes */
        if (set->duals[i] != 0) {
            set->changes[supports++] = set->duals[i];
        }
    }
    set->members = supports = 0;
    const double *margins = set->margins;
    for (int64_t place = 0, rows = set->rows; place < rows; place++) {
        if (passes(place < set->negatives ? negative : positive, margins[place])) {
            add_member(set, place);
            set->duals[set->members - 1] = margins[place] == -INFINITY ? set->changes[supports++] : 0;
        }
    }
}

/* For a side's support vectors, and so many other rows. */
static cutoff find_side_cutoff(const double *margins, int64_t rows, int64_t newcomers) {
    return find_cutoff(margins, rows, count_under(margins, rows, -DBL_MAX) + newcomers);
}

/* Marks with minus infinity the members that stay active, and returns how many: the free ones, if they leave
 * room. Otherwise those that joined last time stay, or each round would undo much of the one before. */
static int64_t mark_stayers(const hb_svm_working_set *set, int64_t free, double *scores) {
    const bool keeps_free = free <= set->most_active - set->most_active / 8;
    int64_t count = 0;
    for (int64_t i = 0, joiner = 0; i < set->members; i++) {
        while (joiner < set->joined && set->joiners[joiner] < set->places[i]) {
            joiner++;
        }
        const bool is_free = set->duals[i] != 0 && fabs(set->duals[i]) < set->c;
        const bool recent = joiner < set->joined && set->joiners[joiner] == set->places[i];
        const bool stays = is_free && (keeps_free || (recent && count < set->most_active / 2));
        scores[i] = stays ? -INFINITY : 0;
        count += stays;
    }
    return count;
}

/* Of too many members, picks as many of those that would gain most by rising as by falling. */
static void pick_some(hb_svm_working_set *set, int64_t free) {
    double *scores = set->changes, *stayers = set->margins; /* both are idle */
    const int64_t staying = mark_stayers(set, free, stayers);
    for (int64_t i = 0; i < set->members; i++) {
        const bool rises = set->duals[i] < hb_svm_floor_of(set, i) + set->c;
        scores[i] = stayers[i] + (stayers[i] == 0 && !rises ? INFINITY : -hb_svm_gradient_of(set, i));
    }
    cutoff limits = find_cutoff(scores, set->members, (set->most_active + staying) / 2);
    for (int64_t i = 0; i < set->members; i++) {
        const bool falls = set->duals[i] > hb_svm_floor_of(set, i);
        scores[i] = passes(&limits, scores[i]) ? -INFINITY : falls ? hb_svm_gradient_of(set, i) : INFINITY;
    }
    limits = find_cutoff(scores, set->members, set->most_active);
    set->active = set->joined = 0;
    for (int64_t i = 0; i < set->members; i++) {
        if (passes(&limits, scores[i])) {
            set->picks[set->active++] = i;
            set->joiners[set->joined] = set->places[i];
            set->joined += stayers[i] == 0;
        }
    }
}

/* A row on the wrong side tends to bring a few support vectors with it. Each free one may add C times the
 * tolerance to the gap. */
void hb_svm_review_set(hb_svm_working_set *set) {
    const census found = measure(set);
    const hb_svm_outcome *outcome = &set->outcome;
    const int64_t spare = 1 + set->most_active / SPARE_SHARE;
    const bool outgrown =
        set->rows > set->most_active && found.supports + 2 * found.errors + spare > set->most_active;
    if (outcome->converged || !isfinite(outcome->gap) || outcome->iterations == set->most_rounds ||
        (!set->persists && (outgrown || set->steps_left <= 0))) {
        set->status = outcome->converged ? HB_SET_CONVERGED : HB_SET_ABANDONED;
        return;
    }
    const int64_t newcomers = hb_min(found.supports + 3 * found.errors + spare, 2 * found.violators) + spare;
    const double enough = HB_SVM_TOLERANCE * -outcome->objective / (2 * set->c * (double)(found.free + 1));
    if (outgrown) {
        const int64_t each = hb_min(newcomers, set->most_active) / 2; /* one side's alone could not move */
        cutoff negative = find_side_cutoff(set->margins, set->negatives, each),
               positive = find_side_cutoff(set->margins + set->negatives, set->rows - set->negatives, each);
        renew_members(set, &negative, &positive);
        pick_some(set, found.free);
        set->tolerance = fmax(enough / 16, fmin(outcome->gap * outcome->gap, set->tolerance / 2));
        return;
    }
    cutoff both = find_cutoff(set->margins, set->rows, with_few_left_out(set, found.supports + newcomers));
    renew_members(set, &both, &both);
    pick_all(set);
    const bool settled = set->members == set->rows || 4 * found.violators <= set->members - found.supports;
    set->tolerance = settled ? fmin(enough, set->tolerance / (found.violators ? 1 : 4)) : rough_tolerance;
}
