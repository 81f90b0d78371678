/* A paper's figure as a set of labelled points. */
#include "core/stand_in.h"
#include "plots/figures/series.h"
#include "plots/format.h"
#include "plots/names.h"
#include "results/claims/selection.h"

static const char *axis_of(const hb_paper_figure *figure) {
    return hb_same(figure->along, "cols") ? "columns" : figure->along;
}

/* A baseline may have no place on the axis, as a serial program has none along the threads. */
hb_status hb_paper_figure_check(const hb_paper_figure *figure, hb_cases shown) {
    const char *axis = axis_of(figure);
    bool has_baseline = !figure->baseline.count, has_axis = !axis;
    HB_EACH (one, shown) {
        has_baseline |= hb_case_matches(one, figure->baseline);
        has_axis |= axis && !isnan(hb_place_along(one, axis));
    }
    return !shown.count   ? HB_FAIL(HB_BAD_INPUT, "its experiments have no case that it shows")
           : !has_axis    ? HB_FAIL(HB_BAD_INPUT,
                                    "along: '%s' is not rows, cols, ranks, threads or a numeric parameter", axis)
           : has_baseline ? HB_OK
                          : HB_FAIL(HB_BAD_INPUT, "its experiments have no case of the baseline");
}

static void add_matches(hb_arena *arena, hb_cases shown, hb_values selector, const char *axis,
                        hb_cases *cases) {
    HB_EACH (one, shown) {
        bool wanted = (!selector.count || hb_case_matches(one, selector)) &&
                      !hb_case_is(one, HB_CASE_SKIPPED) && (!axis || !isnan(hb_place_along(one, axis)));
        HB_EACH (earlier, *cases) {
            wanted &= earlier != one;
        }
        if (wanted) {
            HB_ADD(arena, *cases, one);
        }
    }
}

/* In the order of the figure's `show`; or else the baseline, then experiment by experiment. */
static hb_cases order_cases(hb_arena *arena, const hb_paper_figure *figure, hb_cases shown) {
    hb_values selectors = hb_values_copy(arena, figure->show);
    if (!figure->show.count) {
        if (figure->baseline.count) {
            HB_ADD(arena, selectors, hb_object(NULL, figure->baseline));
        }
        HB_EACH (name, figure->experiment) {
            HB_ADD(arena, selectors, hb_object(NULL, HB_VALUES(arena, hb_text("experiment", name))));
        }
        HB_ADD(arena, selectors, hb_object(NULL, (hb_values){0}));
    }
    hb_cases cases = {0};
    HB_EACH (selector, selectors) {
        add_matches(arena, shown, hb_value_members(selector), axis_of(figure), &cases);
    }
    return cases;
}

/* Returns the parts of the setting that all the cases share. `telling` gets those that differ on one dataset
 * for a reason other than the axis. */
static hb_values sort_settings(hb_arena *arena, hb_cases cases, const char *axis, hb_texts *telling) {
    hb_values common = hb_case_setting(arena, cases.items[0]);
    for (size_t i = 0; i < cases.count; i++) {
        const hb_case *one = cases.items[i];
        const hb_values own = hb_case_setting(arena, one);
        for (size_t j = 0; j < i; j++) {
            const hb_case *other = cases.items[j];
            const hb_values theirs = hb_case_setting(arena, other);
            const bool beside = hb_same(other->dataset, one->dataset) &&
                                (!axis || hb_place_along(other, axis) == hb_place_along(one, axis));
            HB_EACH (part, own) {
                if (hb_value_equal(part, hb_values_get(theirs, part.name))) {
                    continue;
                }
                common =
                    hb_values_have(common, part.name) ? hb_values_without(arena, common, part.name) : common;
                if (beside) {
                    hb_texts_include(arena, telling, part.name);
                }
            }
        }
    }
    return common;
}

static const char *describe_common(hb_arena *arena, hb_values common) {
    for (size_t i = 0; i < common.count; i++) {
        if (common.items[i].kind == HB_VALUE_REAL) {
            common.items[i] = hb_text(common.items[i].name, hb_format(arena, "%.4g", common.items[i].real));
        }
    }
    return hb_describe(arena, hb_object(NULL, common));
}

hb_series_set *hb_paper_series(hb_arena *arena, const hb_paper_figure *figure, hb_cases shown) {
    const hb_cases cases = order_cases(arena, figure, shown);
    hb_series_set *set = HB_MAKE(arena, hb_series_set, .axis = axis_of(figure));
    if (!cases.count) {
        return set;
    }
    hb_texts workloads = {0}, datasets = {0}, devices = {0}, telling = {0};
    HB_EACH (one, cases) {
        hb_texts_include(arena, &workloads, one->workload);
        hb_texts_include(arena, &datasets, one->dataset);
        if (one->device) {
            hb_texts_include(arena, &devices, one->device);
        }
    }
    const char *dataset = datasets.count > 1 ? "several datasets" : hb_join_all(arena, datasets, "");
    dataset = hb_format(arena, "%.*s", (int)strcspn(dataset, hb_is_stand_in(dataset) ? "" : ":"), dataset);
    set->subject =
        hb_join(arena, workloads.count > 1 ? "several algorithms" : hb_join_all(arena, workloads, ""), " on ",
                dataset);
    set->subject =
        hb_join(arena, set->subject, ", with ", devices.count == 1 ? hb_join_all(arena, devices, "") : NULL);
    set->setting = describe_common(arena, sort_settings(arena, cases, set->axis, &telling));
    const hb_surroundings *among = hb_survey(arena, cases);
    HB_EACH (one, cases) {
        const char *label = hb_join(arena, datasets.count > 1 ? hb_case_experiment(arena, one) : NULL, ": ",
                                    hb_label_along(arena, among, one, set->axis));
        HB_EACH (part, hb_case_setting(arena, one)) {
            if (hb_texts_have(telling, part.name)) {
                label = hb_format(arena, "%s, %s=%s", label, part.name, hb_describe(arena, part));
            }
        }
        hb_series_insert(arena, set,
                         (hb_point){one, label, .x = set->axis ? hb_place_along(one, set->axis) : 0});
    }
    return set;
}
