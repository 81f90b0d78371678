/* What each kind of a paper's figure measures at its points. */
#include "plots/figures/figure_list.h"
#include "plots/format.h"
#include "plots/names.h"
#include "results/claims/selection.h"

/* A figure in the making. Each kind's function fills the set, and returns what draws it, or NULL. */
typedef struct {
    hb_arena *arena;
    const hb_paper_figure *figure;
    hb_cases shown;
    hb_series_set *set; /* its points hold the first case of each */
    hb_texts phases;    /* of each point, once they are split by phase */
} sketch;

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
        point->estimate = hb_estimate_time(hb_case_best_measured(point->one));
        point->one_sample = hb_rests_on_one_sample(point->estimate, NULL, NULL);
        bounded |= isinf(point->estimate.high);
        if (to->set->axis && hb_case_is_over_cap(point->one)) {
            set_variable(to, hb_real("limit", point->x));
            set_variable(
                to, hb_text("limit_label", hb_format(to->arena, "%s exceeds the cap", point->one->variant)));
        }
    }
    return describe(to, "Time", "time", "s",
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
        point->estimate = hb_estimate_scaled(
            hb_estimate_phase_share(hb_case_best_measured(point->one), to->phases.items[i]), 100);
        point->one_sample = hb_rests_on_one_sample(point->estimate, NULL, NULL);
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
        const hb_case *subject = hb_case_best_measured(point->one), *baseline = hb_case_best_measured(first);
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
            point->one_sample = hb_rests_on_one_sample(point->estimate, subject, baseline);
            HB_ADD(arena, to->set->baselines, (hb_case *)first);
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

static hb_draw *sketch_metric(sketch *to) {
    to->set->metric = to->figure->metric;
    keep_verified(to, hb_draw_metric);
    for (size_t i = 0; i < to->set->points.count; i++) {
        to->set->points.items[i].one = hb_case_best_measured(to->set->points.items[i].one);
    }
    return hb_draw_metric;
}

const char *const hb_paper_figure_kinds[] = {"time",          "speedup", "energy",   "memory", "share",
                                             "phase-speedup", "phases",  "timeline", "metric", NULL};
static hb_draw *(*const sketchers[])(sketch *to) = {sketch_time,   sketch_speedup,  sketch_energy,
                                                    sketch_memory, sketch_share,    sketch_phase_speedup,
                                                    sketch_phases, sketch_timeline, sketch_metric};

/* A claim is drawn into the kind of figure that has its measure's name, if that has the same unit. */
static void draw_claim_in(const sketch *to, const hb_evaluation *result, const char *kind) {
    const hb_claim *claim = result->claim;
    const bool share = claim->measure == HB_MEASURE_SHARE;
    const bool of_metric = claim->measure == HB_MEASURE_METRIC && !claim->baseline.count &&
                           hb_same(claim->metric, to->figure->metric);
    const double scale = share ? 100 : 1;
    if (!hb_same(hb_measure_names[claim->measure], kind) ||
        !(share || of_metric || claim->measure == HB_MEASURE_SPEEDUP)) {
        return;
    }
    const char *label = hb_format(to->arena, "%s: %g%s, %s%s", claim->id, scale * claim->threshold,
                                  share       ? "%"
                                  : of_metric ? ""
                                              : "×",
                                  hb_claim_verdict_names[result->verdict],
                                  hb_is_qualified(result) ? " with substitutes" : "");
    set_variable(to, hb_real("claimed", scale * claim->threshold));
    set_variable(to, hb_text("claimed_label", label));
    if (claim->claimed.count == 2) {
        const char *note = hb_value_text(hb_values_get(to->set->variables, "note"));
        set_variable(to, hb_real("range_low", scale * claim->claimed.items[0]));
        set_variable(to, hb_real("range_high", scale * claim->claimed.items[1]));
        set_variable(to, hb_text("note", hb_join(to->arena, note, " ", "Band: the paper's range.")));
    }
}

/* A figure that does not name a claim still shows it, if it draws the claim's measure of the cases that were
 * judged. */
static bool shows(const sketch *to, const hb_evaluation *result, const char *kind) {
    const hb_measure measure = result->claim->measure;
    bool has_case = false;
    HB_EACH (judged, result->points) {
        HB_EACH (point, to->set->points) {
            has_case |=
                judged.subject && (point.one == judged.subject || point.one->repeat == judged.subject);
        }
    }
    return to->figure->claim
               ? hb_same(to->figure->claim, result->claim->id)
               : has_case && (measure == HB_MEASURE_CAPACITY || hb_same(kind, hb_measure_names[measure]) ||
                              (measure == HB_MEASURE_SPEEDUP && hb_same(kind, "phase-speedup")));
}

static const char *claim_key(hb_arena *arena, const hb_evaluation *result) {
    return hb_join(arena, result->paper->name, "\n", result->claim->id);
}

hb_figures hb_claim_figures(const hb_figure_list *list, const hb_evaluation *result) {
    const hb_figures *figures = hb_map_get(&list->of_claims, claim_key(list->arena, result));
    return figures ? *figures : (hb_figures){0};
}

static void add_kind(hb_figure_list *list, const hb_paper *paper, hb_evaluations evaluations, sketch to,
                     size_t kind_index) {
    hb_arena *arena = list->arena;
    const hb_paper_figure *wanted = to.figure;
    const char *kind = hb_paper_figure_kinds[kind_index];
    const bool alone = wanted->kind.count == 1;
    hb_draw *draw = sketchers[kind_index](&to);
    HB_EACH (result, evaluations) {
        if (result->paper == paper && hb_same(result->claim->id, wanted->claim)) {
            draw_claim_in(&to, result, kind);
        }
    }
    if (alone && wanted->title) {
        set_variable(&to, hb_text("heading", wanted->title));
    }
    const char *stem =
        hb_join(arena, hb_format(arena, "%.40s-%.60s", paper->name, wanted->id), "-", alone ? NULL : kind);
    hb_figure *figure = draw && to.set->points.count ? hb_figure_add(list, stem, to.set, draw) : NULL;
    if (!figure) {
        HB_ADD(arena, list->undrawn, stem);
        return;
    }
    HB_EACH (note, wanted->notes) {
        hb_texts_include(arena, &figure->caveats, note);
    }
    HB_EACH (result, evaluations) {
        if (result->paper == paper && shows(&to, result, kind)) {
            hb_figures *own = hb_map_ensure(arena, &list->of_claims, claim_key(arena, result), sizeof *own);
            HB_ADD(arena, *own, figure);
            HB_EACH (text, wanted->claim ? result->claim->differs : (hb_texts){0}) {
                hb_texts_include(arena, &figure->caveats, text);
            }
        }
    }
}

void hb_figures_add_paper(hb_figure_list *list, const hb_run_record *run, const hb_paper *paper,
                          hb_evaluations evaluations) {
    hb_arena *arena = list->arena;
    HB_EACH (figure, paper->figures) {
        const hb_cases shown = hb_figure_cases(arena, run->cases, paper, figure);
        for (size_t i = 0; i < HB_COUNT(sketchers); i++) {
            if (hb_texts_have(figure->kind, hb_paper_figure_kinds[i])) {
                add_kind(list, paper, evaluations,
                         (sketch){arena, figure, shown, .set = hb_paper_series(arena, figure, shown)}, i);
            }
        }
    }
}
