/* Curves along what a run varied besides the axis of its sets. */
#include "plots/figures/series.h"
#include "plots/names.h"

/* The threads, the ranks, the tuning, and for a user's program its other parameters. */
static hb_texts axes_of(hb_arena *arena, const hb_case *one, const char *main_axis) {
    hb_texts axes = {0};
    HB_ADD(arena, axes, "threads");
    HB_ADD(arena, axes, "ranks");
    HB_EACH (param, one->params) {
        if (hb_is_tuning(one, param.name) || (one->baseline && !hb_same(param.name, main_axis))) {
            hb_texts_include(arena, &axes, param.name);
        }
    }
    return axes;
}

/* Drops the curves that have a single point. */
static void label_curves(hb_arena *arena, hb_series_set *set) {
    hb_cases cases = {0};
    hb_map lengths = {0};
    HB_EACH (point, set->points) {
        HB_ADD(arena, cases, (hb_case *)point.one);
    }
    const hb_surroundings *among = hb_survey(arena, cases);
    hb_points labelled = {0}, kept = {0};
    HB_EACH (point, set->points) {
        point.label =
            hb_label_if_approximate(arena, hb_label_along(arena, among, point.one, set->axis), point.one);
        hb_texts_include(arena, hb_map_ensure(arena, &lengths, point.label, sizeof(hb_texts)),
                         hb_format(arena, "%a", point.x));
        HB_ADD(arena, labelled, point);
    }
    HB_EACH (point, labelled) {
        if (((hb_texts *)hb_map_get(&lengths, point.label))->count > 1) {
            HB_ADD(arena, kept, point);
        }
    }
    set->points = kept;
}

/* Equal for sweeps that differ only in their numbers. */
static const char *family_of(hb_arena *arena, const hb_series_set *set) {
    const char *key = hb_join(arena, set->subject, "\n", set->axis);
    HB_EACH (part, hb_case_setting(arena, set->points.items[0].one)) {
        key = hb_join(arena, key, "\n", hb_value_text(part));
    }
    return key;
}

hb_series_sets hb_further_sweeps(hb_arena *arena, hb_series_sets sets) {
    hb_map sweeps = {0}, largest = {0}, main_axes = {0};
    HB_EACH (set, sets) {
        hb_map_entry *main_axis = hb_map_at(arena, &main_axes, set->subject);
        main_axis->value = main_axis->value ? main_axis->value : (void *)set->axis;
    }
    HB_EACH (set, sets) {
        HB_EACH (point, set->points) {
            HB_EACH (axis, axes_of(arena, point.one, hb_map_get(&main_axes, set->subject))) {
                const char *setting = hb_setting_without(arena, point.one, axis);
                point.x = hb_place_along(point.one, axis);
                if (!isnan(point.x)) {
                    hb_series_set *sweep = hb_map_ensure(
                        arena, &sweeps, hb_format(arena, "%s\n%s\n%s", set->subject, axis, setting),
                        sizeof *sweep);
                    *sweep = (hb_series_set){set->subject, setting, axis, .points = sweep->points};
                    hb_series_insert(arena, sweep, point);
                }
            }
        }
    }
    HB_EACH (entry, sweeps) {
        hb_series_set *sweep = entry->value;
        if (sweep->points.count < 2) {
            continue;
        }
        label_curves(arena, sweep);
        if (sweep->points.count) {
            hb_map_entry *best = hb_map_at(arena, &largest, family_of(arena, sweep));
            const hb_series_set *other = best->value;
            best->value =
                !other || hb_case_size(sweep->points.items[0].one) > hb_case_size(other->points.items[0].one)
                    ? sweep
                    : best->value;
        }
    }
    hb_series_sets found = {0};
    HB_EACH (entry, largest) {
        HB_ADD(arena, found, entry->value);
    }
    return found;
}
