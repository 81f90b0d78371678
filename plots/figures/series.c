#include "plots/figures/series.h"

#include "plots/format.h"

void hb_series_insert(hb_arena *arena, hb_series_set *set, hb_point point) {
    size_t place = set->points.count;
    HB_ADD(arena, set->points, point);
    for (; place > 0 && set->points.items[place - 1].x > point.x; place--) {
        set->points.items[place] = set->points.items[place - 1];
    }
    set->points.items[place] = point;
}

hb_points hb_points_of(hb_arena *arena, hb_cases cases) {
    const hb_surroundings *among = hb_survey(arena, cases);
    hb_points points = {0};
    HB_EACH (one, cases) {
        HB_ADD(arena, points, {.one = one, .label = hb_case_label(arena, among, one)});
    }
    return points;
}

double hb_place_along(const hb_case *one, const char *axis) {
    static const char *const own[] = {"rows", "columns", "threads", "ranks", NULL};
    const int64_t counts[] = {one->n_rows, one->n_cols, one->threads, one->ranks};
    const int position = hb_position(own, axis);
    return position < 0 || hb_values_have(one->params, axis)
               ? hb_value_number(hb_values_get(one->params, axis))
           : counts[position] > 0 ? (double)counts[position]
                                  : NAN;
}

const char *hb_label_along(hb_arena *arena, const hb_surroundings *among, const hb_case *one,
                           const char *axis) {
    hb_case plain = *one;
    plain.threads = hb_same(axis, "threads") ? HB_NONE : one->threads;
    plain.ranks = hb_same(axis, "ranks") ? HB_NONE : one->ranks;
    plain.params = hb_values_without(arena, one->params, axis);
    return hb_case_label(arena, among, &plain);
}

const char *hb_label_if_approximate(hb_arena *arena, const char *label, const hb_case *one) {
    return hb_join(arena, label, ", ", hb_case_is(one, HB_CASE_APPROXIMATE) ? "approximate" : NULL);
}

/* The first part of the setting that varies over the points, and is a number in all of them. */
static const char *choose_axis(hb_arena *arena, hb_points points) {
    HB_EACH (part, hb_case_setting(arena, points.items[0].one)) {
        bool varies = false, numeric = !hb_same(part.name, "seed");
        HB_EACH (point, points) {
            const double place = hb_place_along(point.one, part.name);
            numeric &= !isnan(place);
            varies |= place != hb_value_number(part);
        }
        if (varies && numeric) {
            return part.name;
        }
    }
    return NULL;
}

const char *hb_setting_without(hb_arena *arena, const hb_case *one, const char *axis) {
    return hb_describe(arena, hb_object(NULL, hb_values_without(arena, hb_case_setting(arena, one), axis)));
}

static bool is_drawn(const hb_case *one) {
    return hb_case_counts(one) && one->outcome.seconds > 0;
}

hb_series_sets hb_sort_into_sets(hb_arena *arena, hb_points points) {
    hb_map subjects = {0}, axes = {0}, by_setting = {0};
    HB_EACH (point, points) {
        if (is_drawn(point.one)) {
            hb_points *own = hb_map_ensure(arena, &subjects, hb_case_subject(arena, point.one), sizeof *own);
            HB_ADD(arena, *own, point);
        }
    }
    HB_EACH (entry, subjects) {
        hb_map_at(arena, &axes, entry->key)->value = (void *)choose_axis(arena, *(hb_points *)entry->value);
    }
    HB_EACH (point, points) {
        if (!is_drawn(point.one)) {
            continue;
        }
        const char *subject = hb_case_subject(arena, point.one), *axis = hb_map_get(&axes, subject);
        const char *setting = hb_setting_without(arena, point.one, axis);
        hb_series_set *set =
            hb_map_ensure(arena, &by_setting, hb_join(arena, subject, "\n", setting), sizeof *set);
        *set = (hb_series_set){subject, setting, axis, .points = set->points};
        point.label = hb_label_if_approximate(arena, point.label, point.one);
        point.x = axis ? hb_place_along(point.one, axis) : 0;
        hb_series_insert(arena, set, point);
    }
    hb_series_sets sets = {0};
    HB_EACH (entry, by_setting) {
        hb_series_set *set = entry->value;
        /* The axis varies over the dataset's cases, but perhaps not over this set's. One point is no curve.
         */
        if (set->points.items[0].x == set->points.items[set->points.count - 1].x) {
            set->axis = NULL;
            set->setting = hb_setting_without(arena, set->points.items[0].one, NULL);
        }
        HB_ADD(arena, sets, set);
    }
    return sets;
}
