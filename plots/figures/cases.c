/* Which figures a run gets that follows no paper. */
#include "plots/figures/figure_list.h"
#include "plots/format.h"

/* A curve gets one timeline: that of its largest problem. */
static void add_timelines(hb_figure_list *list, hb_series_set set) {
    const hb_points points = set.points;
    hb_map largest = {0};
    for (size_t i = 0; i < points.count; i++) {
        if (points.items[i].one->outcome.spans.count) {
            hb_map_at(list->arena, &largest, points.items[i].label)->value = &points.items[i];
        }
    }
    for (size_t i = 0; i < points.count; i++) {
        set.points = (hb_points){points.items + i, .count = 1};
        if (hb_map_get(&largest, points.items[i].label) == &points.items[i]) {
            hb_figure_add_kind(list, &set, "timeline", hb_draw_timeline);
        }
    }
}

static void add_metrics(hb_figure_list *list, hb_series_set set, const char *suffix) {
    hb_texts names = {0};
    HB_EACH (point, set.points) {
        HB_EACH (metric, point.one->outcome.metrics) {
            if (hb_metric_is_shown(metric)) {
                hb_texts_include(list->arena, &names, metric->name);
            }
        }
    }
    HB_EACH (name, names) {
        set.metric = name;
        hb_figure_add_kind(list, &set, hb_join(list->arena, hb_metric_label(name), "-", suffix),
                           hb_draw_metric);
    }
}

void hb_figures_add_cases(hb_figure_list *list, hb_cases cases) {
    hb_arena *arena = list->arena;
    const hb_series_sets sets = hb_sort_into_sets(arena, hb_points_of(arena, cases));
    HB_EACH (set, sets) {
        hb_figure_add_kind(list, set, "time", hb_draw_time);
        hb_figure_add_kind(list, set, "speedup", hb_draw_speedup);
        hb_figure_add_kind(list, set, "phases", hb_draw_phases);
        hb_figure_add_kind(list, set, "energy", hb_draw_energy);
        add_metrics(list, *set, NULL);
        add_timelines(list, *set);
    }
    HB_EACH (set, hb_further_sweeps(arena, sets)) {
        const char *suffix = hb_format(arena, "by-%s", set->axis);
        hb_figure_add_kind(list, set, hb_join(arena, "time", "-", suffix), hb_draw_time);
        hb_figure_add_kind(list, set, hb_join(arena, "speedup", "-", suffix), hb_draw_speedup);
        hb_figure_add_kind(list, set, hb_join(arena, "energy", "-", suffix), hb_draw_energy);
        add_metrics(list, *set, suffix);
    }
}
