/* Time, speedup and energy: curves along a set's axis, or one row for each variant where it has none. */
#include "plots/figure.h"
#include "plots/words.h"

#include <math.h>

typedef struct {
    double value, low, high;
    bool is_lower_bound;
    const char *source; /* of energy, which belongs in the curve's label */
} reading;

static reading time_of(const hb_point *point) {
    const json_t *record = point->record;
    const bool interval = hb_json_number(record, "seconds_low") >= 0;
    return (reading){hb_json_number(record, "seconds"),
                     hb_json_number(record, interval ? "seconds_low" : "seconds_min"),
                     hb_json_number(record, interval ? "seconds_high" : "seconds_max"), false, ""};
}

static reading speedup_of(const hb_point *point) {
    const json_t *record = point->record;
    return (reading){hb_json_number(record, "speedup"), hb_json_number(record, "speedup_low"),
                     hb_json_number(record, "speedup_high"),
                     hb_json_number(record, "speedup_is_lower_bound") == 1, ""};
}

static reading energy_of(const hb_point *point) {
    const json_t *record = point->record;
    return (reading){hb_json_number(record, "joules"), NAN, NAN, false,
                     hb_json_text(record, "energy_source")};
}

static reading estimate_of(const hb_point *point) {
    const hb_estimate y = point->estimate;
    return (reading){y.basis ? y.value : NAN, y.low, isinf(y.high) ? NAN : y.high, isinf(y.high), ""};
}

/* Stores each point's curve, counted from 1, or leaves 0 where it has no reading. */
static void assign_curves(const hb_series_set *set, reading (*read)(const hb_point *), hb_drawing *drawing,
                          size_t *curves) {
    for (size_t i = 0; i < set->count; i++) {
        const hb_point *point = &set->points[i];
        const reading y = read(point);
        if (y.value > 0) {
            json_t *label = json_string(point->label);
            hb_words_add(label, ", ", "%s", y.source);
            curves[i] = hb_drawing_index(drawing, "labels", json_string_value(label));
            json_decref(label);
            if (curves[i] > json_array_size(json_object_get(drawing->variables, "variants"))) {
                hb_drawing_append(drawing, "variants", json_string(hb_json_text(point->record, "variant")));
                if (json_object_get(point->record, "side_number")) {
                    hb_drawing_append(drawing, "sides",
                                      json_incref(json_object_get(point->record, "side_number")));
                }
            }
        }
    }
}

/* A tick at each measured x, but for those whose labels would touch the next one's. */
static void add_ticks(const hb_series_set *set, hb_drawing *drawing) {
    const double gap = pow(set->points[set->count - 1].x / set->points[0].x, 0.15);
    double last = INFINITY;
    for (size_t i = set->count; i-- > 0;) {
        if (set->points[i].x * gap < last) {
            last = set->points[i].x;
            hb_drawing_append(drawing, "ticks", json_real(last));
        }
    }
    json_object_update_new(drawing->variables,
                           json_pack("{sssfsf}", "axis", set->axis, "first", set->points[0].x, "last",
                                     set->points[set->count - 1].x));
}

static hb_status draw_readings(const hb_series_set *set, reading (*read)(const hb_point *),
                               const char *heading, const char *quantity, const char *unit, const char *note,
                               hb_drawing *drawing) {
    HB_SCOPED_ARENA(scratch);
    size_t *curves;
    HB_TRY(HB_NEW(&scratch, curves, (int64_t)set->count));
    assign_curves(set, read, drawing, curves);
    double least = INFINITY, most = 0;
    fputs("# A block for each of the script's labels.\n# x value low high is_lower_bound\n", drawing->data);
    for (size_t curve = 1; curve <= json_array_size(json_object_get(drawing->variables, "labels")); curve++) {
        reading y = {0};
        for (size_t i = 0; i < set->count; i++) {
            if (curves[i] == curve) {
                y = read(&set->points[i]);
                least = fmin(least, y.low > 0 ? y.low : y.value);
                most = fmax(most, fmax(y.high, y.value));
                fprintf(drawing->data, "%.15g %.9g %.9g %.9g %d\n", set->points[i].x, y.value, y.low, y.high,
                        y.is_lower_bound);
            }
        }
        fputs("\n\n", drawing->data);
        if (!set->axis) {
            hb_drawing_append(
                drawing, "values",
                json_sprintf("%s%s", y.is_lower_bound ? "≥ " : "", hb_quantity_of(y.value, unit).text));
        }
    }
    if (most > 0) {
        drawing->body = set->axis ? "curves.gp" : "rows.gp";
        json_object_update_new(drawing->variables,
                               json_pack("{sssssssfsf}", "heading", heading, "quantity", quantity, "note",
                                         note, "least", least, "most", most));
        if (set->axis) {
            add_ticks(set, drawing);
        }
    }
    return HB_OK;
}

hb_status hb_draw_time(const hb_series_set *set, hb_drawing *drawing) {
    return draw_readings(set, time_of, "Time", "time (s)", "s",
                         "Medians. Bars show the 95% interval, or under six samples the range.", drawing);
}

hb_status hb_draw_speedup(const hb_series_set *set, hb_drawing *drawing) {
    double fastest = INFINITY, slowest = 0;
    bool bounded = false;
    for (size_t i = 0; i < set->count; i++) {
        const json_t *record = set->points[i].record;
        if (speedup_of(&set->points[i]).value > 0 && !hb_json_is(record, "variant", "single")) {
            fastest = fmin(fastest, hb_json_number(record, "baseline_seconds"));
            slowest = fmax(slowest, hb_json_number(record, "baseline_seconds"));
            bounded = bounded || speedup_of(&set->points[i]).is_lower_bound;
        }
    }
    if (slowest == 0) {
        return HB_OK;
    }
    char note[256];
    snprintf(note, sizeof note, "single ran for %s. Bars show the 95%% interval, from six samples up.%s",
             hb_quantity_range(fastest < slowest ? fastest : NAN, slowest, "s").text,
             bounded ? " Arrows: at least, as single timed out." : "");
    return draw_readings(set, speedup_of, "Speedup", "speedup over single (×)", "×", note, drawing);
}

hb_status hb_draw_energy(const hb_series_set *set, hb_drawing *drawing) {
    return draw_readings(set, energy_of, "Energy", "energy per run (J)", "J",
                         "Each label names what was metered. Only equal coverage can be compared.", drawing);
}

hb_status hb_draw_estimates(const hb_series_set *set, hb_drawing *drawing) {
    const json_t *given = set->variables;
    return draw_readings(set, estimate_of, hb_json_text(given, "heading"), hb_json_text(given, "quantity"),
                         hb_json_text(given, "unit"), hb_json_text(given, "note"), drawing);
}
