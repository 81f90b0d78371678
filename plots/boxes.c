/* Where one run's time went: by phase, and by pipeline stage. */
#include "plots/figure.h"
#include "plots/words.h"

#include <math.h>

static void note_place(const hb_series_set *set, double x, hb_drawing *drawing) {
    if (set->axis) {
        json_object_set_new(drawing->variables, "setting",
                            json_sprintf("%s=%.15g, %s", set->axis, x, set->setting));
    }
}

/* A phase without a time adds nothing: fmax passes over NaN. */
static double seconds_of_phases(const json_t *phases, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count && i < json_array_size(phases); i++) {
        sum += fmax(0, hb_json_number(json_array_get(phases, i), "seconds"));
    }
    return sum;
}

static double phased_seconds(const hb_point *point) {
    return seconds_of_phases(json_object_get(point->record, "phases"), SIZE_MAX);
}

/* The largest of the problems that the most variants finished. */
static double fullest_place(const hb_series_set *set) {
    double place = NAN;
    for (size_t i = 0, here = 0, most = 1; i < set->count; i++) {
        if (i > 0 && set->points[i].x != set->points[i - 1].x) {
            here = 0;
        }
        here += phased_seconds(&set->points[i]) > 0;
        if (here >= most) {
            most = here;
            place = set->points[i].x;
        }
    }
    return place;
}

hb_status hb_draw_phases(const hb_series_set *set, hb_drawing *drawing) {
    const double place = fullest_place(set);
    size_t row = 0;
    fputs("# Rows and phases count along the script's labels and phases.\n# row phase from_percent "
          "to_percent seconds\n",
          drawing->data);
    for (const hb_point *point = set->points; point < set->points + set->count; point++) {
        const double total = phased_seconds(point);
        if (point->x != place || total == 0) {
            continue;
        }
        row++;
        hb_drawing_append(drawing, "labels", json_string(point->label));
        hb_drawing_append(drawing, "values",
                          json_string(hb_quantity_of(hb_json_number(point->record, "seconds"), "s").text));
        const json_t *phases = json_object_get(point->record, "phases");
        for (size_t i = 0; i < json_array_size(phases); i++) {
            const json_t *phase = json_array_get(phases, i);
            fprintf(drawing->data, "%zu %zu %.3f %.3f %.9g\n", row,
                    hb_drawing_index(drawing, "phases", hb_json_text(phase, "name")),
                    100 * seconds_of_phases(phases, i) / total,
                    100 * seconds_of_phases(phases, i + 1) / total, hb_json_number(phase, "seconds"));
        }
        drawing->body = "phases.gp";
    }
    note_place(set, place, drawing);
    json_object_update_new(
        drawing->variables,
        json_pack("{ssss}", "heading", "Time by phase", "note",
                  "Shares of the phases' median times. The whole run's median is on the right."));
    return HB_OK;
}

/* Ranks have clocks of their own, so a timeline shows one of them. */
static bool is_beside(const json_t *span, const json_t *other) {
    return hb_json_is(span, "phase", hb_json_text(other, "phase")) &&
           json_equal(json_object_get(span, "rank"), json_object_get(other, "rank"));
}

/* A span of the phase and rank that were busy longest. */
static const json_t *busiest(const json_t *spans) {
    const json_t *best = json_array_get(spans, 0);
    double most = 0;
    for (size_t i = 0; i < json_array_size(spans); i++) {
        const json_t *span = json_array_get(spans, i);
        if (i > 0 && is_beside(span, json_array_get(spans, i - 1))) {
            continue;
        }
        double busy = 0;
        for (size_t j = i; j < json_array_size(spans); j++) {
            const json_t *other = json_array_get(spans, j);
            busy +=
                is_beside(span, other) ? hb_json_number(other, "end") - hb_json_number(other, "start") : 0;
        }
        if (busy > most) {
            most = busy;
            best = span;
        }
    }
    return best;
}

hb_status hb_draw_timeline(const hb_series_set *set, hb_drawing *drawing) {
    const hb_point *point = &set->points[set->count - 1];
    static const char *const stages[] = {"stage", "upload", "compute", "download", "merge"};
    for (size_t i = 0; i < HB_COUNT(stages); i++) {
        hb_drawing_index(drawing, "labels", stages[i]);
    }
    const json_t *spans = json_object_get(point->record, "spans"), *chosen = busiest(spans);
    double first = INFINITY, last = -INFINITY;
    fputs("# Rows count along the script's labels.\n# row tile start_ms end_ms\n", drawing->data);
    for (size_t i = 0; i < json_array_size(spans); i++) {
        const json_t *span = json_array_get(spans, i);
        if (is_beside(span, chosen)) {
            const double start = 1000 * hb_json_number(span, "start"),
                         end = 1000 * hb_json_number(span, "end");
            first = fmin(first, start);
            last = fmax(last, end);
            fprintf(drawing->data, "%zu %.0f %.9g %.9g\n",
                    hb_drawing_index(drawing, "labels", hb_json_text(span, "stage")),
                    hb_json_number(span, "tile"), start, end);
        }
    }
    json_t *note = json_sprintf("The first tiles of the phase %s", hb_json_text(chosen, "phase"));
    hb_words_add_value(note, ", on rank ", json_object_get(chosen, "rank"));
    hb_words_add(note, ". ", "A tile keeps its colour through the stages.");
    note_place(set, point->x, drawing);
    json_object_update_new(drawing->variables,
                           json_pack("{ss+sososo}", "heading", "Pipeline of ", point->label, "note", note,
                                     "first", hb_json_measured(first), "last", hb_json_measured(last)));
    drawing->body = last > first ? "timeline.gp" : NULL;
    return HB_OK;
}
