/* Where one run's time went: by phase, and by pipeline stage. */
#include "plots/figures/figure.h"
#include "plots/format.h"

#include <inttypes.h>

static void set_words(const hb_series_set *set, double x, const char *heading, const char *note,
                      hb_drawing *drawing) {
    hb_arena *arena = drawing->arena;
    const char *place = set->axis ? hb_format(arena, "%s=%.15g", set->axis, x) : NULL;
    hb_values_update(arena, &drawing->variables,
                     HB_VALUES(arena, hb_text("setting", hb_join(arena, place, ", ", set->setting)),
                               hb_text("heading", heading), hb_text("note", note)));
}

/* A phase without a time adds nothing: fmax passes over NaN. */
static double phased_seconds(const hb_case *one) {
    double sum = 0;
    HB_EACH (phase, one->outcome.phases) {
        sum += fmax(0, phase->seconds);
    }
    return sum;
}

/* The largest of the problems that the most variants finished. */
static double fullest_place(hb_points points) {
    double place = NAN;
    for (size_t i = 0, here = 0, most = 1; i < points.count; i++) {
        here = i > 0 && points.items[i].x != points.items[i - 1].x ? 0 : here;
        here += phased_seconds(points.items[i].one) > 0;
        if (here >= most) {
            most = here;
            place = points.items[i].x;
        }
    }
    return place;
}

void hb_draw_phases(const hb_series_set *set, hb_drawing *drawing) {
    const double place = fullest_place(set->points);
    size_t row = 0;
    fputs("# Rows and phases count along the script's labels and phases.\n# row phase from_percent "
          "to_percent seconds\n",
          drawing->data);
    HB_EACH (point, set->points) {
        const double total = phased_seconds(point.one);
        if (point.x != place || total == 0) {
            continue;
        }
        row++;
        HB_ADD(drawing->arena, drawing->cases, point.one);
        hb_drawing_append(drawing, hb_text("labels", point.label));
        hb_drawing_append(drawing,
                          hb_text("values", hb_quantity(drawing->arena, point.one->outcome.seconds, "s")));
        double before = 0;
        HB_EACH (phase, point.one->outcome.phases) {
            const double after = before + fmax(0, phase->seconds);
            fprintf(drawing->data, "%zu %zu %.3f %.3f %.9g\n", row,
                    hb_drawing_index(drawing, "phases", phase->name), 100 * before / total,
                    100 * after / total, phase->seconds);
            before = after;
        }
        drawing->body = "phases.gp";
    }
    set_words(set, place, "Time by phase",
              "Shares of the phases' median times. The whole run's median is on the right.", drawing);
}

/* Ranks have clocks of their own, so a timeline shows one of them. */
static const char *track_of(hb_arena *arena, const hb_span_record *span) {
    return hb_format(arena, span->rank == HB_NONE ? "%s" : "%s, on rank %" PRId64, span->phase, span->rank);
}

/* The phase and rank that were busy longest. */
static const char *busiest_track(hb_arena *arena, const hb_case *one) {
    hb_map busy = {0};
    HB_EACH (span, one->outcome.spans) {
        *(double *)hb_map_ensure(arena, &busy, track_of(arena, span), sizeof(double)) +=
            span->end - span->start;
    }
    const hb_map_entry *best = NULL;
    HB_EACH (entry, busy) {
        best = !best || *(double *)entry->value > *(double *)best->value ? entry : best;
    }
    return best ? best->key : "";
}

void hb_draw_timeline(const hb_series_set *set, hb_drawing *drawing) {
    static const char *const stages[] = {"stage", "upload", "compute", "download", "merge"};
    hb_arena *arena = drawing->arena;
    const hb_point point = set->points.items[set->points.count - 1];
    const char *track = busiest_track(arena, point.one);
    HB_ADD(arena, drawing->cases, point.one);
    for (size_t i = 0; i < HB_COUNT(stages); i++) {
        hb_drawing_index(drawing, "labels", stages[i]);
    }
    double first = INFINITY, last = -INFINITY;
    fputs("# Rows count along the script's labels.\n# row tile start_ms end_ms\n", drawing->data);
    HB_EACH (span, point.one->outcome.spans) {
        if (hb_same(track_of(arena, span), track)) {
            first = fmin(first, 1000 * span->start);
            last = fmax(last, 1000 * span->end);
            fprintf(drawing->data, "%zu %" PRId64 " %.9g %.9g\n",
                    hb_drawing_index(drawing, "labels", span->stage), span->tile, 1000 * span->start,
                    1000 * span->end);
        }
    }
    set_words(set, point.x, hb_format(arena, "Pipeline of %s", point.label),
              hb_format(arena, "The first tiles of the phase %s. A tile keeps its colour through the stages.",
                        track),
              drawing);
    hb_values_update(arena, &drawing->variables,
                     HB_VALUES(arena, hb_real("first", first), hb_real("last", last)));
    drawing->body = last > first ? "timeline.gp" : NULL;
}
