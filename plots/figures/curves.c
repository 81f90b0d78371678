/* Time, speedup and energy: curves along a set's axis, or one row for each variant where it has none. */
#include "plots/figures/figure.h"
#include "plots/format.h"

void hb_series_describe(hb_arena *arena, hb_series_set *set, const char *heading, const char *quantity,
                        const char *unit, const char *note) {
    hb_values_update(arena, &set->variables,
                     HB_VALUES(arena, hb_text("heading", heading), hb_text("quantity", quantity),
                               hb_text("unit", unit), hb_text("note", note)));
}

void hb_series_add_step(hb_arena *arena, hb_series_set *set, double place, double from, double to,
                        const char *commit) {
    hb_drawing step = {arena, .variables = set->variables};
    hb_drawing_append(&step, hb_real("step_at", place));
    hb_drawing_append(&step, hb_real("step_from", from));
    hb_drawing_append(&step, hb_real("step_to", to));
    hb_drawing_append(&step,
                      hb_text("step_text", hb_format(arena, "%+.0f%% at %s", 100 * (to / from - 1), commit)));
    set->variables = step.variables;
}

/* A tick at each measured x, but for those whose labels would touch the next one's. */
static void add_ticks(const hb_series_set *set, hb_drawing *drawing) {
    const double first = set->points.items[0].x, last = set->points.items[set->points.count - 1].x;
    const double share =
        hb_values_get(drawing->variables, "bare").integer ? 0.15 : 0.1; /* of the axis, for a label */
    double previous = INFINITY;
    for (size_t i = set->points.count; i-- > 0;) {
        const double x = set->points.items[i].x;
        if ((first > 0 ? x * pow(last / first, share) : x + (last - first) * share) < previous) {
            previous = x;
            hb_drawing_append(drawing, hb_real("ticks", previous));
        }
    }
    hb_values_update(drawing->arena, &drawing->variables,
                     HB_VALUES(drawing->arena, hb_text("axis", set->axis), hb_real("first", first),
                               hb_real("last", last)));
}

void hb_drawing_put(hb_drawing *drawing, double place, hb_estimate estimate, hb_doubt doubt) {
    static const char *const notes[] = {
        [HB_ONE_SAMPLE] = "A ? marks a point that rests on one sample, and so has no interval.",
        [HB_DISTURBED] = "A ! marks a point that other programs disturbed."};
    const bool is_lower_bound = isinf(estimate.high);
    const char *said = hb_values_get(drawing->variables, "second_note").text;
    fprintf(drawing->data, "%.15g %.9g %.9g %.9g %d %d\n", place, estimate.value, estimate.low,
            is_lower_bound ? NAN : estimate.high, is_lower_bound, doubt);
    if (doubt && !strstr(said, notes[doubt])) {
        hb_values_set(drawing->arena, &drawing->variables,
                      hb_text("second_note", hb_join(drawing->arena, said, " ", notes[doubt])));
    }
}

/* What a curve's colour goes by. A user's baseline looks as the built-in one does, and each tuning of a
 * program has its own. */
static const char *colour_name(hb_point point) {
    const hb_case *one = point.one;
    return !one->baseline || point.side          ? one->variant
           : hb_same(point.label, one->baseline) ? HB_BUILTIN_BASELINE
                                                 : point.label;
}

/* Gives each curve a place among style.gp's colours, from 1. A built-in variant has its own in every figure,
 * and programs take those that are left. */
static void add_places(hb_texts variants, hb_drawing *drawing) {
    static const char *const builtin[] = {"textbook",  "single",        "openmp", "cuda",   "mpi-cuda",
                                          "streaming", "mpi-streaming", "mpi",    "opencl", NULL};
    static const int most_distinct_first[] = {5, 3, 2, 7, 8, 4, 0, 6, 1};
    const char *holders[HB_COUNT(builtin)] = {0};
    HB_EACH (variant, variants) {
        const int own = hb_position(builtin, variant);
        if (own >= 0) {
            holders[own] = variant;
        }
    }
    HB_EACH (variant, variants) {
        int place = hb_position(builtin, variant);
        for (size_t i = 0; place < 0 && i < HB_COUNT(most_distinct_first); i++) {
            const char *holder = holders[most_distinct_first[i]];
            place = !holder || hb_same(holder, variant) ? most_distinct_first[i] : place;
        }
        place = place < 0 ? (int)HB_COUNT(most_distinct_first) : place;
        holders[place] = variant;
        hb_drawing_append(drawing, hb_integer("places", place + 1));
    }
}

void hb_draw_estimates(const hb_series_set *set, hb_drawing *drawing) {
    hb_arena *arena = drawing->arena;
    hb_map curves = {0};
    HB_EACH (point, set->points) {
        hb_points *curve = hb_map_ensure(arena, &curves, point.label, sizeof *curve);
        if (point.estimate.value > 0) {
            HB_ADD(arena, *curve, point);
            HB_ADD(arena, drawing->cases, point.one);
        }
    }
    double least = INFINITY, most = 0;
    int64_t points = 0; /* on the longest curve */
    hb_texts variants = {0};
    fputs("# A block for each of the script's labels.\n# x " HB_ESTIMATE_COLUMNS "\n", drawing->data);
    HB_EACH (entry, curves) {
        const hb_points curve = *(hb_points *)entry->value;
        if (!curve.count) {
            continue;
        }
        const hb_point last = curve.items[curve.count - 1];
        points = hb_max(points, (int64_t)curve.count);
        HB_EACH (point, curve) {
            const hb_estimate y = point.estimate;
            const double high = isinf(y.high) ? NAN : y.high;
            least = fmin(least, y.low > 0 ? y.low : y.value);
            most = fmax(most, fmax(high, y.value));
            hb_drawing_put(drawing, point.x, y,
                           point.one->outcome.disturbed ? HB_DISTURBED
                           : point.one_sample           ? HB_ONE_SAMPLE
                                                        : HB_NO_DOUBT);
        }
        fputs("\n\n", drawing->data);
        hb_drawing_append(drawing, hb_text("labels", last.label));
        HB_ADD(arena, variants, colour_name(last));
        if (last.side) {
            hb_drawing_append(drawing, hb_integer("sides", last.side - 1));
        }
        if (!set->axis) {
            const char *value =
                hb_quantity(arena, last.estimate.value, hb_values_get(set->variables, "unit").text);
            hb_drawing_append(
                drawing,
                hb_text("values", hb_join(arena, isinf(last.estimate.high) ? "≥" : NULL, " ", value)));
        }
    }
    if (most > 0) {
        add_places(variants, drawing);
        drawing->body = set->axis ? "curves.gp" : "rows.gp";
        hb_values_update(arena, &drawing->variables, set->variables);
        hb_values_update(
            arena, &drawing->variables,
            HB_VALUES(arena, hb_real("least", least), hb_real("most", most), hb_integer("points", points)));
        if (set->axis) {
            add_ticks(set, drawing);
        }
    }
}

/* A copy of the set whose points and variables can be changed. */
static hb_series_set copy_of(hb_arena *arena, const hb_series_set *set) {
    hb_series_set copy = *set;
    copy.points = (hb_points){hb_duplicate(arena, set->points.items, set->points.count * sizeof(hb_point)),
                              .count = set->points.count};
    copy.variables = (hb_values){0};
    return copy;
}

void hb_draw_time(const hb_series_set *set, hb_drawing *drawing) {
    hb_series_set times = copy_of(drawing->arena, set);
    for (size_t i = 0; i < times.points.count; i++) {
        hb_point *point = &times.points.items[i];
        point->estimate = hb_outcome_time(&point->one->outcome);
        point->one_sample = point->one->outcome.samples == 1;
    }
    hb_series_describe(drawing->arena, &times, "Time", "time", "s", "Medians. " HB_BARS);
    hb_draw_estimates(&times, drawing);
}

void hb_draw_speedup(const hb_series_set *set, hb_drawing *drawing) {
    hb_arena *arena = drawing->arena;
    hb_series_set speedups = copy_of(arena, set);
    const char *baseline = hb_case_baseline_name(set->points.items[0].one);
    double fastest = INFINITY, slowest = 0;
    bool bounded = false;
    for (size_t i = 0; i < speedups.points.count; i++) {
        hb_point *point = &speedups.points.items[i];
        const hb_derived *derived = &point->one->derived;
        const bool bound = derived->speedup_is_lower_bound == 1;
        point->estimate =
            (hb_estimate){derived->speedup, derived->speedup_low, bound ? INFINITY : derived->speedup_high,
                          point->one->outcome.interval_kind};
        point->one_sample = derived->baseline_case_id != point->one->case_id &&
                            (point->one->outcome.samples == 1 || derived->baseline_samples == 1);
        if (derived->speedup > 0 && derived->baseline_case_id != point->one->case_id &&
            !hb_same(point->one->variant, baseline)) {
            fastest = fmin(fastest, derived->baseline_seconds);
            slowest = fmax(slowest, derived->baseline_seconds);
            bounded |= bound;
        }
    }
    if (slowest == 0) {
        return;
    }
    const char *note =
        hb_format(arena, "%s ran for %s. Bars show the 95%% interval, from six samples up.", baseline,
                  hb_quantity_range(arena, fastest < slowest ? fastest : NAN, slowest, "s"));
    hb_series_describe(arena, &speedups, "Speedup", hb_format(arena, "speedup over %s (×)", baseline), "×",
                       bounded ? hb_format(arena, "%s Arrows: at least, as %s timed out.", note, baseline)
                               : note);
    hb_draw_estimates(&speedups, drawing);
}

void hb_draw_metric(const hb_series_set *set, hb_drawing *drawing) {
    hb_arena *arena = drawing->arena;
    hb_series_set values = copy_of(arena, set);
    const char *unit = "";
    for (size_t i = 0; i < values.points.count; i++) {
        hb_point *point = &values.points.items[i];
        const hb_metric_record *metric = hb_case_metric(point->one, set->metric);
        const bool in_bytes = metric && hb_same(metric->unit, "B");
        point->estimate = metric ? (hb_estimate){metric->value, metric->low, metric->high, HB_INTERVAL_RANGE}
                                 : HB_NO_ESTIMATE;
        point->estimate = hb_estimate_scaled(point->estimate, in_bytes ? 0x1p-20 : 1);
        point->one_sample = point->one->outcome.samples == 1;
        unit = in_bytes ? "MiB" : metric ? hb_or(metric->unit, "") : unit;
    }
    const char *title = hb_metric_label(set->metric);
    hb_series_describe(arena, &values, title, *unit ? hb_format(arena, "%s (%s)", title, unit) : title, unit,
                       hb_format(arena, "Medians; %s is better. %s",
                                 hb_higher_is_better(unit) ? "higher" : "lower", HB_BARS));
    hb_draw_estimates(&values, drawing);
}

void hb_draw_energy(const hb_series_set *set, hb_drawing *drawing) {
    hb_series_set joules = copy_of(drawing->arena, set);
    for (size_t i = 0; i < joules.points.count; i++) {
        hb_point *point = &joules.points.items[i];
        point->estimate = (hb_estimate){point->one->derived.joules, NAN, NAN, HB_INTERVAL_RANGE};
        point->label = hb_join(drawing->arena, point->label, ", ", point->one->derived.energy_source);
    }
    hb_series_describe(drawing->arena, &joules, "Energy", "energy per run (J)", "J",
                       "Each label names what was metered. Only equal coverage can be compared.");
    hb_draw_estimates(&joules, drawing);
}
