/* Judges a working set's solution over all of its machine's rows, and chooses the next set. */
#include "algos/svm/working_set.h"
#include "variants/vectors.h"

#include <float.h>

enum { FIRST_SHARE = 8, SPARE_SHARE = 16 }; /* of the most members: the first sample, and rows to spare */
enum { MOST_BISECTIONS = 40 };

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
    return set->rows <= hb_min(wanted + wanted / 2, set->most_members) ? set->rows
                                                                       : hb_min(wanted, set->most_members);
}

/* Each side gets its share of the sample, and one row at least. */
void hb_svm_start_set(hb_svm_working_set *set) {
    const int64_t count = with_few_left_out(set, hb_max(2, set->most_members / FIRST_SHARE));
    const int64_t negatives = hb_max(1, hb_min(count - 1, count * set->negatives / set->rows));
    for (int64_t i = 0; i < count; i++) {
        add_member(set, i < negatives ? set->negatives * i / negatives
                                      : set->negatives + (set->rows - set->negatives) * (i - negatives) /
                                                             (count - negatives));
        set->gradients[i] = hb_svm_sign_at(set, set->places[i]);
    }
    set->tolerance = count == set->rows ? fine_tolerance : rough_tolerance;
}

/* Where no row lies on the margin, a whole interval of b is optimal. LIBSVM takes its middle. The margins
 * still hold g·w. */
static double middle_bias(hb_svm_working_set *set) {
    double least = -INFINITY, most = INFINITY;
    for (int64_t place = 0, member = 0; place < set->rows; place++) {
        const bool listed = member < set->members && set->places[member] == place;
        const double dual = listed ? set->duals[member++] : 0, y = hb_svm_sign_at(set, place);
        if ((y > 0) == (dual == 0)) {
            least = fmax(least, y - set->margins[place]);
        } else {
            most = fmin(most, y - set->margins[place]);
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

static census measure(hb_svm_working_set *set, const double *values, int64_t stride) {
    census found = {0};
    double norm = 0, alphas = 0, balance = 0, biases = 0, hinge = 0;
    for (int64_t place = 0; place < set->rows; place++) {
        set->margins[place] = values[hb_svm_row_at(set, place) * stride];
    }
    for (int i = 0; i < set->members; i++) {
        const double dual = set->duals[i], value = set->margins[set->places[i]];
        const bool is_free = dual != 0 && fabs(dual) < set->c;
        norm += dual * value;
        alphas += fabs(dual);
        balance += dual;
        biases += is_free ? hb_svm_sign_at(set, set->places[i]) - value : 0;
        found.supports += dual != 0;
        found.free += is_free;
    }
    set->bias = found.free ? biases / (double)found.free : middle_bias(set);
    for (int64_t place = 0; place < set->rows; place++) {
        const double margin = hb_svm_sign_at(set, place) * (set->margins[place] + set->bias);
        set->margins[place] = margin;
        hinge += margin >= 1 ? 0 : 1 - margin;
    }
    const double primal = norm / 2 + set->c * hinge;
    hb_svm_outcome *outcome = &set->outcome;
    outcome->objective = norm / 2 - alphas;
    outcome->gap = fabs(primal + outcome->objective) / primal;
    outcome->converged = outcome->gap <= HB_SVM_TOLERANCE && fabs(balance) <= HB_SVM_TOLERANCE * alphas;
    outcome->iterations++;

    for (int i = 0; i < set->members; i++) {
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

/* Makes the rows with the lowest margins the members, in order of place: all under one limit, and as many as
 * fit under a slightly higher one. */
static void renew_members(hb_svm_working_set *set, int64_t wanted) {
    double low = -DBL_MAX, high = INFINITY;
    int64_t certain = count_under(set->margins, set->rows, low);
    for (int i = 0; i < MOST_BISECTIONS && wanted < set->rows && certain < wanted - wanted / 32; i++) {
        const double middle = between(low, high);
        const int64_t count = count_under(set->margins, set->rows, middle);
        *(count <= wanted ? &low : &high) = middle;
        certain = count <= wanted ? count : certain;
    }
    int supports = 0;
    for (int i = 0; i < set->members; i++) { /* their duals wait in the gradients */
        if (set->duals[i] != 0) {
            set->gradients[supports++] = set->duals[i];
        }
    }
    set->members = supports = 0;
    for (int64_t place = 0, room = wanted - certain; place < set->rows; place++) {
        const double margin = set->margins[place];
        if (margin < low || (margin < high && room-- > 0)) {
            add_member(set, place);
            set->duals[set->members - 1] = margin == -INFINITY ? set->gradients[supports++] : 0;
        }
    }
}

/* A row on the wrong side tends to bring a few support vectors with it. Each free one may add C times the
 * tolerance to the gap. */
void hb_svm_review_set(hb_svm_working_set *set, const double *values, int64_t stride) {
    const census found = measure(set, values, stride);
    const int64_t spare = 1 + set->most_members / SPARE_SHARE;
    const bool outgrown =
        set->rows > set->most_members && found.supports + 2 * found.errors + spare > set->most_members;
    if (set->outcome.converged || outgrown || !isfinite(set->outcome.gap) || set->steps_left <= 0 ||
        set->outcome.iterations == set->most_rounds) {
        set->status = set->outcome.converged ? HB_SET_CONVERGED : HB_SET_ABANDONED;
        return;
    }
    const int64_t newcomers = hb_min(found.supports + 3 * found.errors + spare, 2 * found.violators) + spare;
    renew_members(set, with_few_left_out(set, found.supports + newcomers));
    for (int i = 0; i < set->members; i++) {
        const int64_t place = set->places[i];
        set->gradients[i] = hb_svm_sign_at(set, place) - values[hb_svm_row_at(set, place) * stride];
    }
    const double enough =
        HB_SVM_TOLERANCE * -set->outcome.objective / (2 * set->c * (double)(found.free + 1));
    const bool settled = set->members == set->rows || 4 * found.violators <= set->members - found.supports;
    set->tolerance = settled ? fmin(enough, set->tolerance / (found.violators ? 1 : 4)) : rough_tolerance;
}
