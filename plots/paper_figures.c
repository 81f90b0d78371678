/* What each kind of a paper's figure measures at its points. */
#include "plots/paper_figures.h"

#include "plots/figure.h"
#include "plots/paper_series.h"
#include "plots/words.h"
#include "results/claims/judge.h"
#include "results/claims/selection.h"

#include <math.h>
#include <string.h>

#define BARS "Bars show the 95% interval, or under six samples the range."

typedef struct {
    hb_arena *arena;
    const json_t *run, *cases, *paper, *figure;
    json_t *shown;
    hb_series_set set; /* its points hold the first case of each */
    hb_draw *draw;
} sketch;

/* A case that was repeated in fresh processes is drawn from those. */
static const json_t *best_of(const sketch *to, const json_t *record) {
    const json_t *repeat = hb_case_repeat(to->cases, record);
    return hb_json_is(repeat, "status", "ok") ? repeat : record;
}

static hb_estimate scaled(hb_estimate estimate, double factor) {
    return (hb_estimate){factor * estimate.value, factor * estimate.low, factor * estimate.high,
                         estimate.basis};
}

static hb_status describe(sketch *to, json_t *variables) {
    to->draw = hb_draw_estimates;
    return json_object_update_new(to->set.variables, variables) == 0
               ? HB_OK
               : HB_FAIL(HB_NO_MEMORY, "out of host memory");
}

static json_t *legend(const char *heading, const char *quantity, const char *unit, const char *note) {
    return json_pack("{ss ss ss ss}", "heading", heading, "quantity", quantity, "unit", unit, "note", note);
}

static hb_status sketch_time(sketch *to) {
    bool bounded = false;
    for (size_t i = to->set.count; i-- > 0;) {
        hb_point *point = &to->set.points[i];
        point->estimate = hb_estimate_time(best_of(to, point->record));
        bounded = bounded || isinf(point->estimate.high);
        if (to->set.axis && hb_case_over_cap(point->record)) {
            json_object_update_new(to->set.variables,
                                   json_pack("{sf ss+}", "limit", point->x, "limit_label",
                                             hb_json_text(point->record, "variant"), " exceeds the cap"));
        }
    }
    return describe(to, legend("Time", "time (s)", "s",
                               bounded ? "Medians. " BARS " Arrows: timed out." : "Medians. " BARS));
}

static hb_status sketch_memory(sketch *to) {
    for (hb_point *point = to->set.points; point < to->set.points + to->set.count; point++) {
        point->estimate = scaled(hb_estimate_memory(point->record), 0x1p-20);
    }
    return describe(to, legend("Memory", "peak memory of a rank (MiB)", "MiB",
                               "On the device for a GPU variant, else on the host."));
}

/* Gives each point so far one for each phase, those that the figure names or else all of the case's. */
static hb_status split_by_phase(sketch *to, const char ***phases) {
    const hb_series_set whole = to->set;
    const json_t *named = json_object_get(to->figure, "phase");
    size_t room = 1;
    bool one_curve = true;
    for (size_t i = 0; i < whole.count; i++) {
        room += json_array_size(json_object_get(whole.points[i].record, "phases"));
        one_curve = one_curve && strcmp(whole.points[i].label, whole.points[0].label) == 0;
    }
    HB_TRY(HB_NEW(to->arena, to->set.points, (int64_t)room));
    HB_TRY(HB_NEW(to->arena, *phases, (int64_t)room));
    to->set.count = 0;
    for (const hb_point *point = whole.points; point < whole.points + whole.count; point++) {
        const json_t *own = json_object_get(point->record, "phases");
        for (size_t i = 0; i < json_array_size(own); i++) {
            json_t *name = json_object_get(json_array_get(own, i), "name");
            char *label;
            if (json_is_string(name) && (!named || hb_json_holds(named, name))) {
                HB_TRY(hb_arena_printf(to->arena, &label, "%s: %s", point->label, json_string_value(name)));
                (*phases)[to->set.count] = json_string_value(name);
                to->set.points[to->set.count++] =
                    (hb_point){.record = point->record, .label = label, .x = point->x};
            }
        }
    }
    if (one_curve && json_array_size(named) != 1) {
        json_object_set_new(to->set.variables, "by_phase", json_integer(1));
    }
    return HB_OK;
}

static hb_status sketch_share(sketch *to) {
    const char **phases;
    HB_TRY(split_by_phase(to, &phases));
    for (size_t i = 0; i < to->set.count; i++) {
        hb_point *point = &to->set.points[i];
        point->estimate = scaled(hb_estimate_phase_share(best_of(to, point->record), phases[i]), 100);
    }
    json_object_set_new(to->set.variables, "percent", json_integer(1));
    return describe(to, legend("Share of the time", "share of the time (%)", "%", BARS));
}

/* With `phases`, each point's is compared in place of the whole run. */
static hb_status sketch_ratios(sketch *to, const char *heading, const char **phases) {
    const json_t *selector = json_object_get(to->figure, "baseline"), *some_baseline = NULL;
    double fastest = INFINITY, slowest = 0;
    bool bounded = false;
    for (size_t i = 0; i < to->set.count; i++) {
        hb_point *point = &to->set.points[i];
        const json_t *first = hb_case_baseline(to->shown, to->figure, point->record);
        const json_t *subject = best_of(to, point->record), *baseline = best_of(to, first);
        const hb_estimate time = hb_estimate_time(baseline);
        if (hb_case_matches(point->record, selector)) {
            point->estimate = hb_estimate_exact(!phases && hb_estimate_time(subject).basis ? 1 : NAN);
            continue;
        }
        point->estimate =
            phases ? hb_estimate_ratio(hb_estimate_phase_time(baseline, phases[i]),
                                       hb_estimate_phase_time(subject, phases[i]))
                   : hb_estimate_ratio(time, hb_estimate_time(hb_case_counts(subject) ? subject : NULL));
        if (point->estimate.basis) {
            some_baseline = first;
            fastest = fmin(fastest, time.value);
            slowest = fmax(slowest, time.value);
            bounded = bounded || isinf(time.high);
        }
    }
    if (!some_baseline) {
        return HB_OK;
    }
    json_t *name;
    char *quantity, *note;
    HB_TRY(hb_json_own(to->arena, hb_case_label(to->shown, some_baseline), &name));
    const json_t *method;
    const char *key;
    json_object_foreach((json_t *)selector, key, method) {
        if (strcmp(key, "design") != 0 && json_object_get(json_object_get(some_baseline, "params"), key)) {
            hb_words_add_value(name, ", ", method);
        }
    }
    HB_TRY(hb_arena_printf(to->arena, &quantity, "speedup over %s (×)", json_string_value(name)));
    HB_TRY(hb_arena_printf(to->arena, &note, "The baseline ran for %s. %s%s",
                           hb_quantity_range(fastest < slowest ? fastest : NAN, slowest, "s").text, BARS,
                           bounded ? " Arrows: it timed out." : ""));
    return describe(to, legend(heading, quantity, "×", note));
}

static hb_status sketch_speedup(sketch *to) {
    return sketch_ratios(to, "Speedup", NULL);
}

static hb_status sketch_phase_speedup(sketch *to) {
    const char **phases;
    HB_TRY(split_by_phase(to, &phases));
    return sketch_ratios(to, "Speedup of each phase", phases);
}

static void keep_verified(sketch *to, const char *list) {
    size_t kept = 0;
    for (const hb_point *point = to->set.points; point < to->set.points + to->set.count; point++) {
        if (hb_case_counts(point->record) && json_array_size(json_object_get(point->record, list))) {
            to->set.points[kept++] = *point;
        }
    }
    to->set.count = kept;
}

static hb_status sketch_energy(sketch *to) {
    keep_verified(to, "energy");
    to->draw = hb_draw_energy;
    return HB_OK;
}

static hb_status sketch_phases(sketch *to) {
    keep_verified(to, "phases");
    to->draw = hb_draw_phases;
    return HB_OK;
}

static hb_status sketch_timeline(sketch *to) {
    keep_verified(to, "spans");
    to->draw = hb_draw_timeline;
    return HB_OK;
}

static const struct {
    const char *name, *measure; /* a claim of that measure can be drawn in */
    hb_status (*prepare)(sketch *to);
} kinds[] = {
    {"time", "", sketch_time},        {"speedup", "speedup", sketch_speedup},
    {"energy", "", sketch_energy},    {"memory", "", sketch_memory},
    {"share", "share", sketch_share}, {"phase-speedup", "", sketch_phase_speedup},
    {"phases", "", sketch_phases},    {"timeline", "", sketch_timeline},
};

static hb_status draw_claim_in(sketch *to, const char *measure) {
    const json_t *claims = json_object_get(to->paper, "claims");
    for (size_t i = 0; i < json_array_size(claims); i++) {
        const json_t *claim = json_array_get(claims, i);
        if (!hb_json_is(to->figure, "claim", hb_json_text(claim, "id")) ||
            !hb_json_is(claim, "measure", measure)) {
            continue;
        }
        const bool share = strcmp(measure, "share") == 0;
        const double level = hb_json_number(claim, "threshold") * (share ? 100 : 1);
        json_t *verdict;
        HB_TRY(hb_claim_judge(to->arena, to->run, to->paper, claim, &verdict));
        json_object_update_new(to->set.variables,
                               json_pack("{sf so}", "claimed", level, "claimed_label",
                                         json_sprintf("%s: %g%s, %s", hb_json_text(claim, "id"), level,
                                                      share ? "%" : "×", hb_json_text(verdict, "verdict"))));
    }
    return HB_OK;
}

static hb_status add_kind(hb_gallery *gallery, sketch to, size_t kind) {
    char *stem;
    const bool alone = json_array_size(json_object_get(to.figure, "kind")) == 1;
    HB_TRY(hb_arena_printf(to.arena, &stem, "%.40s-%.60s%s%s", hb_json_text(to.paper, "name"),
                           hb_json_text(to.figure, "id"), alone ? "" : "-", alone ? "" : kinds[kind].name));
    HB_TRY(hb_paper_series(to.arena, to.figure, to.shown, &to.set));
    HB_TRY(hb_json_own(to.arena, json_object(), &to.set.variables));
    HB_TRY(kinds[kind].prepare(&to));
    HB_TRY(draw_claim_in(&to, kinds[kind].measure));
    if (alone) {
        json_object_set(to.set.variables, "heading", json_object_get(to.figure, "title"));
    }
    const size_t before = json_array_size(gallery->figures);
    HB_TRY(to.draw && to.set.count ? hb_gallery_add(gallery, stem, &to.set, to.draw) : HB_OK);
    if (json_array_size(gallery->figures) == before) {
        hb_words_add(gallery->undrawn, ", ", "%s", stem);
    }
    return HB_OK;
}

hb_status hb_gallery_add_paper(hb_gallery *gallery, const json_t *run, const json_t *paper) {
    const json_t *cases = json_object_get(run, "cases"), *figures = json_object_get(paper, "figures");
    for (size_t i = 0; i < json_array_size(figures); i++) {
        HB_SCOPED_ARENA(scratch);
        sketch to = {.arena = &scratch,
                     .run = run,
                     .cases = cases,
                     .paper = paper,
                     .figure = json_array_get(figures, i)};
        HB_TRY(hb_paper_figure_cases(&scratch, cases, paper, to.figure, &to.shown));
        for (size_t kind = 0; kind < HB_COUNT(kinds); kind++) {
            if (hb_json_names(json_object_get(to.figure, "kind"), kinds[kind].name)) {
                HB_TRY(add_kind(gallery, to, kind));
            }
        }
    }
    return HB_OK;
}
