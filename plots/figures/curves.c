/* Time, speedup and energy: curves along a set's axis, or one row for each variant where it has none. */
#include "plots/figures/figure.h"
#include "plots/format.h"

void hb_series_describe(hb_arena *arena, hb_series_set *set, const char *heading, const char *quantity,
                        const char *unit, const char *note) {
    hb_values_update(arena, &set->variables,
                     HB_VALUES(arena, hb_text("heading", heading), hb_text("quantity", quantity),
                               hb_text("unit", unit), hb_text("note", note)));
}

/* A tick at each measured x, but for those whose labels would touch the next one's. */
static void add_ticks(const hb_series_set *set, hb_drawing *drawing) {
    const double first = set->points.items[0].x, last = set->points.items[set->points.count - 1].x;
    const double gap = pow(last / first, 0.15);
    double previous = INFINITY;
    for (size_t i = set->points.count; i-- > 0;) {
        if (set->points.items[i].x * gap < previous) {
            previous = set->points.items[i].x;
            hb_drawing_append(drawing, hb_real("ticks", previous));
        }
    }
    hb_values_update(drawing->arena, &drawing->variables,
                     HB_VALUES(drawing->arena, hb_text("axis", set->axis), hb_real("first", first),
                               hb_real("last", last)));
}

void hb_draw_estimates(const hb_series_set *set, hb_drawing *drawing) {
    hb_arena *arena = drawing->arena;
    hb_map curves = {0};
    HB_EACH (point, set->points) {
        if (point.estimate.value > 0) {
            hb_points *curve = hb_map_ensure(arena, &curves, point.label, sizeof *curve);
            HB_ADD(arena, *curve, point);
        }
    }
    double least = INFINITY, most = 0;
    fputs("# A block for each of the script's labels.\n# x value low high is_lower_bound\n", drawing->data);
    HB_EACH (entry, curves) {
        const hb_points curve = *(hb_points *)entry->value;
        const hb_point last = curve.items[curve.count - 1];
        HB_EACH (point, curve) {
            const hb_estimate y = point.estimate;
            const double high = isinf(y.high) ? NAN : y.high;
            least = fmin(least, y.low > 0 ? y.low : y.value);
            most = fmax(most, fmax(high, y.value));
            fprintf(drawing->data, "%.15g %.9g %.9g %.9g %d\n", point.x, y.value, y.low, high,
                    isinf(y.high) != 0);
        }
        fputs("\n\n", drawing->data);
        hb_drawing_append(drawing, hb_text("labels", last.label));
        hb_drawing_append(drawing, hb_text("variants", last.one->variant));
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
        drawing->body = set->axis ? "curves.gp" : "rows.gp";
        hb_values_update(arena, &drawing->variables, set->variables);
        hb_values_update(arena, &drawing->variables,
                         HB_VALUES(arena, hb_real("least", least), hb_real("most", most)));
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
        times.points.items[i].estimate = hb_outcome_time(&times.points.items[i].one->outcome);
    }
    hb_series_describe(drawing->arena, &times, "Time", "time (s)", "s", "Medians. " HB_BARS);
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
