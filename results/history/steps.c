/* The work is on logarithms, in three parts:
 * 1. The noise is estimated around each value, since it may change along the series.
 * 2. Dynamic programming fits levels, generously. No value costs much more than a fixed amount, so a spike
 *    moves no level. The fit then gives a better estimate of the noise, and is made again.
 * 3. Cuts that do not stand out from the scatter around the levels are dropped, the weakest first. */
#include "results/history/steps.h"

#include "results/statistics/summary.h"

#include <math.h>

enum { NOISE_WINDOW = 12, FEWEST_VALUES = 4 }; /* the window's values on each side */
static const double least_noise = 0.002, least_step = 0.02;

/* In variances. A cut costs more than one spike and less than two, so a new level takes two values. A spike
 * downwards costs more, since a disturbance seldom makes a program faster. */
static const double spike_up_cost = 7, spike_down_cost = 11, cut_cost = 13;

/* Over some values that are not spikes, each weighted by the inverse of its variance. */
typedef struct {
    double count, weight, sum, squares;
} moments;

typedef struct {
    size_t count;
    double *value, *noise, *level; /* at each position */
    moments *before;               /* each position */
} series;

/* Beyond a spike's cost it barely grows. */
static double misfit(const series *all, size_t position, double level) {
    const double deviations = (all->value[position] - level) / all->noise[position];
    const double square = deviations * deviations,
                 spike_cost = deviations > 0 ? spike_up_cost : spike_down_cost;
    return square < spike_cost ? square : spike_cost + 1 - spike_cost / square;
}

static bool is_spike(const series *all, size_t position) {
    const double level = all->level[position];
    return misfit(all, position, level) >= (all->value[position] > level ? spike_up_cost : spike_down_cost);
}

/* From the differences between neighbours. Before the fit it takes their median, since a step or a spike
 * spoils a few. Afterwards it leaves those out, and takes the mean square, which varies less. */
static double noise_near(const series *all, size_t position, bool fitted) {
    const double median_of_gaps = 0.954; /* for normal noise of deviation 1 */
    double gaps[2 * NOISE_WINDOW], squares = 0;
    int64_t count = 0;
    const int64_t last_start = hb_max((int64_t)all->count - 1 - 2 * NOISE_WINDOW, 0);
    const size_t start = (size_t)hb_min(hb_max((int64_t)position - NOISE_WINDOW, 0), last_start);
    for (size_t i = start; i + 1 < all->count && i - start < HB_COUNT(gaps); i++) {
        if (!fitted || (all->level[i] == all->level[i + 1] && !is_spike(all, i) && !is_spike(all, i + 1))) {
            gaps[count] = fabs(all->value[i + 1] - all->value[i]);
            squares += gaps[count] * gaps[count];
            count++;
        }
    }
    const double noise =
        fitted ? sqrt(squares / (2 * (double)count)) : hb_summarise(gaps, count).median / median_of_gaps;
    return count ? fmax(noise, least_noise) : all->noise[position];
}

static void estimate_noise(hb_arena *arena, series *all, bool fitted) {
    double *noise = hb_allocate(arena, all->count, sizeof *noise);
    for (size_t i = 0; i < all->count; i++) {
        noise[i] = noise_near(all, i, fitted);
    }
    all->noise = noise;
}

/* The values that may serve as levels. Of those that the noise could not tell apart, one will do. */
static hb_reals candidate_levels(hb_arena *arena, const series *all) {
    double *sorted = hb_duplicate(arena, all->value, all->count * sizeof *sorted), quietest = INFINITY;
    hb_summarise(sorted, (int64_t)all->count);
    for (size_t i = 0; i < all->count; i++) {
        quietest = fmin(quietest, all->noise[i]);
    }
    hb_reals levels = {0};
    for (size_t i = 0; i < all->count; i++) {
        if (!i || sorted[i] > levels.items[levels.count - 1] + quietest / 10) {
            HB_ADD(arena, levels, sorted[i]);
        }
    }
    return levels;
}

/* Sets each position's level to one of the values, and returns both ends of the series with the cuts between
 * them. */
static hb_steps fit_levels(hb_arena *arena, const series *all) {
    typedef struct {
        double cost, level;
        size_t start;
    } fit;
    const hb_reals levels = candidate_levels(arena, all);
    fit *ending_on = hb_allocate(arena, levels.count, sizeof(fit)),
        *best = hb_allocate(arena, all->count + 1, sizeof(fit));
    for (size_t at = 0; at < all->count; at++) {
        const double after_cut = at ? best[at].cost + cut_cost : 0;
        best[at + 1].cost = INFINITY;
        for (size_t i = 0; i < levels.count; i++) {
            if (after_cut <= ending_on[i].cost) {
                ending_on[i] = (fit){after_cut, levels.items[i], at};
            }
            ending_on[i].cost += misfit(all, at, levels.items[i]);
            if (ending_on[i].cost < best[at + 1].cost) {
                best[at + 1] = ending_on[i];
            }
        }
    }
    hb_steps ends = {0}, bounds = {0};
    for (size_t end = all->count; end; end = best[end].start) {
        HB_ADD(arena, ends, end);
        for (size_t i = best[end].start; i < end; i++) {
            all->level[i] = best[end].level;
        }
    }
    HB_ADD(arena, bounds, 0);
    for (size_t i = ends.count; i-- > 0;) {
        HB_ADD(arena, bounds, ends.items[i]);
    }
    return bounds;
}

static moments between(const series *all, size_t from, size_t to) {
    const moments a = all->before[from], b = all->before[to];
    return (moments){b.count - a.count, b.weight - a.weight, b.sum - a.sum, b.squares - a.squares};
}

/* The squared deviations from the mean, in variances. */
static double scatter(moments of) {
    return fmax(of.squares - of.sum * of.sum / of.weight, 0);
}

/* How many standard errors apart the levels before and after a cut are. */
static double strength(const series *all, const size_t *bound) {
    const moments before = between(all, bound[-1], bound[0]), after = between(all, bound[0], bound[1]);
    const double change = fabs(after.sum / after.weight - before.sum / before.weight);
    const double variance = fmax((scatter(before) + scatter(after)) / (before.count + after.count - 2), 1);
    const bool matters = before.count >= 2 && after.count >= 2 && change >= least_step;
    return matters ? change / sqrt(variance * (1 / before.weight + 1 / after.weight)) : 0;
}

/* Like misfit, but it goes on growing slowly. So a value just off one level is not taken for a huge spike of
 * another. */
static double misplacement(const series *all, size_t position, double level) {
    const double deviations = (all->value[position] - level) / all->noise[position];
    const double cost = misfit(all, position, level);
    return cost > 0 ? cost + log(deviations * deviations / cost) : 0;
}

/* Moves a cut to the best place between its neighbours, now that the levels can be means. */
static void settle(const series *all, size_t *bound) {
    const moments before = between(all, bound[-1], bound[0]), after = between(all, bound[0], bound[1]);
    double cost = 0, least = INFINITY;
    for (size_t at = bound[-1] + 1; before.count && after.count && at < bound[1]; at++) {
        cost += misplacement(all, at - 1, before.sum / before.weight) -
                misplacement(all, at - 1, after.sum / after.weight);
        if (cost <= least) {
            least = cost;
            *bound = at;
        }
    }
}

/* A longer series gives noise more chances, so its steps must stand out more. */
static void drop_weak_cuts(const series *all, hb_steps *bounds) {
    const double step_height = 5 + 0.2 * log((double)all->count);
    while (bounds->count > 2) {
        size_t weakest = 1;
        for (size_t i = 2; i + 1 < bounds->count; i++) {
            weakest = strength(all, bounds->items + i) < strength(all, bounds->items + weakest) ? i : weakest;
        }
        if (strength(all, bounds->items + weakest) >= step_height) {
            return;
        }
        bounds->count--;
        for (size_t i = weakest; i < bounds->count; i++) {
            bounds->items[i] = bounds->items[i + 1];
        }
    }
}

hb_steps hb_find_steps(hb_arena *arena, hb_reals values) {
    HB_SCOPED_ARENA(scratch);
    hb_steps steps = {0};
    const size_t count = values.count;
    if (count < FEWEST_VALUES) {
        return steps;
    }
    series all = {count, .value = hb_allocate(&scratch, count, sizeof(double)),
                  .level = hb_allocate(&scratch, count, sizeof(double)),
                  .before = hb_allocate(&scratch, count + 1, sizeof(moments))};
    for (size_t i = 0; i < count; i++) {
        all.value[i] = log(values.items[i] / values.items[0]);
    }
    estimate_noise(&scratch, &all, false);
    fit_levels(&scratch, &all);
    estimate_noise(&scratch, &all, true);
    hb_steps bounds = fit_levels(&scratch, &all);
    for (size_t i = 0; i < count; i++) {
        const double kept = !is_spike(&all, i), value = all.value[i];
        const double weight = kept / (all.noise[i] * all.noise[i]);
        const moments so_far = all.before[i];
        all.before[i + 1] = (moments){so_far.count + kept, so_far.weight + weight,
                                      so_far.sum + weight * value, so_far.squares + weight * value * value};
    }
    drop_weak_cuts(&all, &bounds);
    for (size_t i = 1; i + 1 < bounds.count; i++) {
        settle(&all, bounds.items + i);
        HB_ADD(arena, steps, bounds.items[i]);
    }
    return steps;
}
