/* What each kind of a paper's figure measures at its points. */
#include "plots/figures/figure_list.h"
#include "plots/format.h"
#include "plots/names.h"
#include "results/claims/evaluate.h"
#include "results/claims/selection.h"

/* A figure in the making. Each kind's function fills the set, and returns what draws it, or NULL. */
typedef struct {
    hb_arena *arena;
    const hb_paper_figure *figure;
    hb_cases shown;
    hb_series_set *set; /* its points hold the first case of each */
    hb_texts phases;    /* of each point, once they are split by phase */
} sketch;

/* A case that was repeated in fresh processes is drawn from those. */
static const hb_case *best_of(const hb_case *one) {
    return one && hb_case_is(one->repeat, HB_CASE_OK) ? one->repeat : one;
}

static void set_variable(const sketch *to, hb_value value) {
    hb_values_set(to->arena, &to->set->variables, value);
}

static hb_draw *describe(const sketch *to, const char *heading, const char *quantity, const char *unit,
                         const char *note) {
    hb_series_describe(to->arena, to->set, heading, quantity, unit, note);
    return hb_draw_estimates;
}

static hb_draw *sketch_time(sketch *to) {
    bool bounded = false;
    for (size_t i = to->set->points.count; i-- > 0;) {
        hb_point *point = &to->set->points.items[i];
        point->estimate = hb_estimate_time(best_of(point->one));
        bounded |= isinf(point->estimate.high);
        if (to->set->axis && hb_case_is_over_cap(point->one)) {
            set_variable(to, hb_real("limit", point->x));
            set_variable(
                to, hb_text("limit_label", hb_format(to->arena, "%s exceeds the cap", point->one->variant)));
        }
    }
    return describe(to, "Time", "time (s)", "s",
                    bounded ? "Medians. " HB_BARS " Arrows: timed out." : "Medians. " HB_BARS);
}

static hb_draw *sketch_memory(sketch *to) {
    for (size_t i = 0; i < to->set->points.count; i++) {
        hb_point *point = &to->set->points.items[i];
        point->estimate = hb_estimate_scaled(hb_estimate_memory(point->one), 0x1p-20);
    }
    return describe(to, "Memory", "peak memory of a rank (MiB)", "MiB",
                    "On the device for a GPU variant, else on the host.");
}

/* Gives each point so far one for each phase, those that the figure names or else all of the case's. */
static void split_by_phase(sketch *to) {
    const hb_points whole = to->set->points;
    const hb_texts named = to->figure->phase;
    bool one_curve = true;
    to->set->points = (hb_points){0};
    HB_EACH (point, whole) {
        one_curve &= hb_same(point.label, whole.items[0].label);
        HB_EACH (phase, point.one->outcome.phases) {
            if (!named.count || hb_texts_have(named, phase->name)) {
                HB_ADD(to->arena, to->phases, phase->name);
                HB_ADD(to->arena, to->set->points,
                       {point.one, hb_format(to->arena, "%s: %s", point.label, phase->name), .x = point.x});
            }
        }
    }
    if (one_curve && named.count != 1) {
        set_variable(to, hb_integer("by_phase", 1));
    }
}

static hb_draw *sketch_share(sketch *to) {
    split_by_phase(to);
    for (size_t i = 0; i < to->phases.count; i++) {
        hb_point *point = &to->set->points.items[i];
        point->estimate =
            hb_estimate_scaled(hb_estimate_phase_share(best_of(point->one), to->phases.items[i]), 100);
    }
    set_variable(to, hb_integer("percent", 1));
    return describe(to, "Share of the time", "share of the time (%)", "%", HB_BARS);
}

static const char *name_baseline(const sketch *to, const hb_case *baseline) {
    const char *name = hb_case_label(to->arena, hb_survey(to->arena, to->shown), baseline);
    HB_EACH (method, to->figure->baseline) {
        if (!hb_is_tuning(baseline, method.name) && hb_values_have(baseline->params, method.name)) {
            name = hb_join(to->arena, name, ", ", hb_describe(to->arena, method));
        }
    }
    return name;
}

/* Where the points are split by phase, each one's phase is compared in place of the whole run. */
static hb_draw *sketch_ratios(const sketch *to, const char *heading) {
    hb_arena *arena = to->arena;
    const hb_case *some_baseline = NULL;
    double fastest = INFINITY, slowest = 0;
    bool bounded = false;
    for (size_t i = 0; i < to->set->points.count; i++) {
        hb_point *point = &to->set->points.items[i];
        const char *phase = to->phases.count ? to->phases.items[i] : NULL;
        const hb_case *first = hb_find_baseline(to->shown, point->one, (hb_values){0}, to->figure->baseline);
        const hb_case *subject = best_of(point->one), *baseline = best_of(first);
        if (hb_case_matches(point->one, to->figure->baseline)) {
            point->estimate = hb_estimate_exact(!phase && hb_estimate_time(subject).kind ? 1 : NAN);
            continue;
        }
        point->estimate = phase ? hb_estimate_ratio(hb_estimate_phase_time(baseline, phase),
                                                    hb_estimate_phase_time(subject, phase))
                                : hb_time_ratio(baseline, hb_case_counts(subject) ? subject : NULL);
        if (point->estimate.kind) {
            const hb_estimate time = hb_estimate_time(baseline);
            some_baseline = first;
            fastest = fmin(fastest, time.value);
            slowest = fmax(slowest, time.value);
            bounded |= isinf(time.high);
        }
    }
    if (!some_baseline) {
        return NULL;
    }
    const char *note = hb_format(arena, "The baseline ran for %s. %s%s",
                                 hb_quantity_range(arena, fastest < slowest ? fastest : NAN, slowest, "s"),
                                 HB_BARS, bounded ? " Arrows: it timed out." : "");
    return describe(to, heading, hb_format(arena, "speedup over %s (×)", name_baseline(to, some_baseline)),
                    "×", note);
}

static hb_draw *sketch_speedup(sketch *to) {
    return sketch_ratios(to, "Speedup");
}

static hb_draw *sketch_phase_speedup(sketch *to) {
    split_by_phase(to);
    return sketch_ratios(to, "Speedup of each phase");
}

static hb_draw *keep_verified(const sketch *to, hb_draw *draw) {
    size_t kept = 0;
    HB_EACH (point, to->set->points) {
        if (hb_case_counts(point.one) && (draw != hb_draw_timeline || point.one->outcome.spans.count)) {
            to->set->points.items[kept++] = point;
        }
    }
    to->set->points.count = kept;
    return draw;
}

static hb_draw *sketch_energy(sketch *to) {
    return keep_verified(to, hb_draw_energy);
}

static hb_draw *sketch_phases(sketch *to) {
    return keep_verified(to, hb_draw_phases);
}

static hb_draw *sketch_timeline(sketch *to) {
    return keep_verified(to, hb_draw_timeline);
}

const char *const hb_paper_figure_kinds[] = {"time",          "speedup", "energy",   "memory", "share",
                                             "phase-speedup", "phases",  "timeline", NULL};
static hb_draw *(*const sketchers[])(sketch *to) = {sketch_time,   sketch_speedup, sketch_energy,
                                                    sketch_memory, sketch_share,   sketch_phase_speedup,
                                                    sketch_phases, sketch_timeline};

/* A claim is drawn into the kind of figure that has its measure's name. */
static void draw_claim_in(const sketch *to, const hb_run_record *run, const hb_paper *paper,
                          const char *kind) {
    HB_EACH (claim, paper->claims) {
        const bool share = claim->measure == HB_MEASURE_SHARE;
        if (hb_same(claim->id, to->figure->claim) && hb_same(hb_measure_names[claim->measure], kind) &&
            (share || claim->measure == HB_MEASURE_SPEEDUP)) {
            const double level = claim->threshold * (share ? 100 : 1);
            const char *verdict =
                hb_claim_verdict_names[hb_evaluate_claim(to->arena, run, paper, claim)->verdict];
            set_variable(to, hb_real("claimed", level));
            set_variable(to, hb_text("claimed_label", hb_format(to->arena, "%s: %g%s, %s", claim->id, level,
                                                                share ? "%" : "×", verdict)));
        }
    }
}

void hb_figures_add_paper(hb_figure_list *list, const hb_run_record *run, const hb_paper *paper) {
    hb_arena *arena = list->arena;
    HB_EACH (figure, paper->figures) {
        const hb_cases shown = hb_figure_cases(arena, run->cases, paper, figure);
        const bool alone = figure->kind.count == 1;
        for (size_t i = 0; i < HB_COUNT(sketchers); i++) {
            const char *kind = hb_paper_figure_kinds[i];
            if (!hb_texts_have(figure->kind, kind)) {
                continue;
            }
            sketch to = {arena, figure, shown, .set = hb_paper_series(arena, figure, shown)};
            hb_draw *draw = sketchers[i](&to);
            draw_claim_in(&to, run, paper, kind);
            if (alone && figure->title) {
                set_variable(&to, hb_text("heading", figure->title));
            }
            const char *stem = hb_join(arena, hb_format(arena, "%.40s-%.60s", paper->name, figure->id), "-",
                                       alone ? NULL : kind);
            if (!draw || !to.set->points.count || !hb_figure_add(list, stem, to.set, draw)) {
                HB_ADD(arena, list->undrawn, stem);
            }
        }
    }
}
