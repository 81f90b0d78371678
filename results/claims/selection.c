#include "results/claims/selection.h"

#include "core/stand_in.h"
#include "results/model/identity.h"

static bool has_value(const hb_case *one, hb_value wanted) {
    if (hb_same(wanted.name, "experiment")) {
        return hb_texts_have(one->plan.experiments, hb_value_text(wanted));
    }
    const hb_value own[] = {hb_text("variant", one->variant), hb_integer("threads", one->threads),
                            hb_integer("ranks", one->ranks)};
    const hb_values holder = hb_values_have(one->params, wanted.name)
                                 ? one->params
                                 : (hb_values){(hb_value *)own, .count = HB_COUNT(own)};
    return hb_value_equal(hb_values_get(holder, wanted.name), wanted);
}

bool hb_case_matches(const hb_case *one, hb_values selector) {
    HB_EACH (wanted, selector) {
        if (!has_value(one, wanted)) {
            return false;
        }
    }
    return selector.count;
}

hb_cases hb_select_cases(hb_arena *arena, hb_cases cases, const hb_paper *paper, hb_texts experiments) {
    hb_cases selected = {0};
    HB_EACH (one, cases) {
        bool inside = !experiments.count;
        HB_EACH (name, experiments) {
            inside |= hb_texts_have(one->plan.experiments, name);
        }
        if (inside && hb_same(one->plan.paper, paper->name) && one->plan.repeats <= 0) {
            HB_ADD(arena, selected, one);
        }
    }
    return selected;
}

/* Whether no case on its dataset is larger, or smaller. */
static bool is_at(hb_cases cases, const hb_case *one, hb_at at) {
    const int sign = (at == HB_AT_LARGEST) - (at == HB_AT_SMALLEST);
    HB_EACH (other, sign ? cases : (hb_cases){0}) {
        if (hb_same(other->dataset, one->dataset) && sign * (hb_case_size(other) - hb_case_size(one)) > 0) {
            return false;
        }
    }
    return true;
}

hb_cases hb_figure_cases(hb_arena *arena, hb_cases cases, const hb_paper *paper,
                         const hb_paper_figure *figure) {
    hb_cases wanted = {0}, shown = {0};
    HB_EACH (one, hb_select_cases(arena, cases, paper, figure->experiment)) {
        bool matches = !figure->show.count || hb_case_matches(one, figure->baseline);
        HB_EACH (selector, figure->show) {
            matches |= hb_case_matches(one, hb_value_members(selector));
        }
        if (matches) {
            HB_ADD(arena, wanted, one);
        }
    }
    HB_EACH (one, wanted) {
        if (is_at(wanted, one, figure->at)) {
            HB_ADD(arena, shown, one);
        }
    }
    return shown;
}

static double time_or_infinity(const hb_case *one) {
    return hb_case_counts(one) ? one->outcome.seconds : INFINITY;
}

hb_case *hb_find_baseline(hb_cases selected, const hb_case *subject, hb_values subject_selector,
                          hb_values baseline) {
    HB_SCOPED_ARENA(scratch);
    hb_texts may_differ = {0};
    HB_EACH (param, subject->params) {
        if (hb_values_have(subject_selector, param.name) || hb_values_have(baseline, param.name)) {
            HB_ADD(&scratch, may_differ, param.name);
        }
    }
    hb_case *best = NULL;
    HB_EACH (other, selected) {
        if (other != subject && hb_case_matches(other, baseline) &&
            hb_same_problem(subject, other, may_differ) &&
            (!best || time_or_infinity(other) < time_or_infinity(best))) {
            best = other;
        }
    }
    return best;
}

const char *hb_case_generated_for(const hb_case *one) {
    return hb_after(one->plan.source.data, HB_STAND_IN);
}
