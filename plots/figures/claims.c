/* The pictures that sum a reproduction up. Each has a row for a claim, with marks of several kinds along it.
 */
#include "plots/figures/figure_list.h"
#include "plots/format.h"
#include "plots/names.h"

/* gnuplot's point types. The one before each is its hollow twin. */
enum { SQUARE = 5, CIRCLE = 7, TRIANGLE = 9, INVERTED_TRIANGLE = 11, DIAMOND = 13 };

typedef struct {
    const char *title; /* in the key, or "" */
    int64_t colour, point_type;
} mark_kind;

typedef struct {
    double row; /* from 1 */
    hb_estimate estimate;
    bool one_sample;
} mark;

typedef HB_LIST(mark) marks;

typedef struct {
    hb_drawing *drawing;
    hb_map kinds; /* the marks of each, in the order of the script's `keys` */
    size_t rows;
    double least, most;
} chart;

static void include(chart *on, double value) {
    if (value > 0 && isfinite(value)) {
        on->least = fmin(on->least, value);
        on->most = fmax(on->most, value);
    }
}

/* The paper's range, or else its threshold, is drawn into the row, unless `scale` is 0. */
static void add_row(chart *on, const char *label, const char *text, const hb_claim *claim, double scale) {
    const bool has_range = claim->claimed.count == 2;
    const double low = scale * (has_range ? claim->claimed.items[0] : claim->threshold);
    const double high = scale * (has_range ? claim->claimed.items[1] : claim->threshold);
    on->rows++;
    HB_EACH (value, HB_VALUES(on->drawing->arena, hb_text("labels", label), hb_text("values", text),
                              hb_real("claimed_low", low), hb_real("claimed_high", high))) {
        hb_drawing_append(on->drawing, value);
    }
    include(on, low);
    include(on, high);
}

static void add_mark(chart *on, mark_kind kind, double offset, hb_estimate estimate, bool one_sample) {
    hb_arena *arena = on->drawing->arena;
    if (!(estimate.value > 0)) {
        return;
    }
    const size_t known = on->kinds.count;
    marks *own = hb_map_ensure(
        arena, &on->kinds, hb_format(arena, "%s %d %d", kind.title, (int)kind.colour, (int)kind.point_type),
        sizeof *own);
    if (on->kinds.count > known) {
        hb_drawing_append(on->drawing, hb_text("keys", kind.title));
        hb_drawing_append(on->drawing, hb_integer("colours", kind.colour));
        hb_drawing_append(on->drawing, hb_integer("point_types", kind.point_type));
    }
    HB_ADD(arena, *own, {(double)on->rows + offset, estimate, one_sample});
    include(on, estimate.value);
    include(on, estimate.low);
    include(on, estimate.high);
}

static void finish(const chart *on) {
    hb_drawing *drawing = on->drawing;
    fputs("# A block for each of the script's keys.\n# row " HB_ESTIMATE_COLUMNS "\n", drawing->data);
    HB_EACH (entry, on->kinds) {
        HB_EACH (one, *(marks *)entry->value) {
            hb_drawing_put(drawing, one.row, one.estimate, one.one_sample ? HB_ONE_SAMPLE : HB_NO_DOUBT);
        }
        fputs("\n\n", drawing->data);
    }
    hb_values_update(drawing->arena, &drawing->variables,
                     HB_VALUES(drawing->arena, hb_real("least", on->least), hb_real("most", on->most),
                               hb_integer("wide", 1)));
    drawing->body = on->kinds.count ? "claims.gp" : NULL;
}

static void draw_verdicts(const hb_series_set *set, hb_drawing *drawing) {
    static const int64_t colours[] = {[HB_NOT_TESTABLE] = 0x888888,
                                      [HB_NOT_REPRODUCED] = 0xCC3311,
                                      [HB_INCONCLUSIVE] = 0xC99700,
                                      [HB_REPRODUCED] = 0x117733};
    chart on = {drawing, .least = 1, .most = 1};
    HB_EACH (result, set->claims) {
        const double scale = 1 / result->claim->threshold;
        const mark_kind kind = {"", colours[result->verdict], CIRCLE - (result->substitutes.count > 0)};
        add_row(&on, result->claim->id, hb_verdict_text(drawing->arena, result), result->claim, scale);
        HB_EACH (point, result->points) {
            if (point.subject) {
                add_mark(&on, kind, 0, hb_estimate_scaled(point.estimate, scale),
                         hb_rests_on_one_sample(point.estimate, point.subject, point.baseline));
            }
        }
    }
    finish(&on);
}

void hb_figures_add_verdicts(hb_figure_list *list, hb_evaluations evaluations) {
    hb_series_set set = {"", "", .claims = evaluations};
    hb_series_describe(list->arena, &set, "Each claim against its measurement",
                       "measurement over the claim's threshold (×)", "×",
                       "A black tick is the threshold, and a band the paper's range. Hollow: something was "
                       "substituted. A capacity has no mark.");
    hb_figure_add(list, "claims", &set, draw_verdicts);
}

static bool is_builtin(const hb_case *baseline, const char *variant) {
    return !baseline->baseline && hb_same(baseline->variant, variant);
}

static int64_t most_threads(hb_evaluations claims) {
    int64_t most = 0;
    HB_EACH (result, claims) {
        HB_EACH (other, result->alternatives) {
            most = hb_max(most, is_builtin(other.baseline, "openmp") ? other.baseline->threads : 0);
        }
    }
    return most;
}

/* A paper may give `openmp` fewer threads than the machine has, so the key counts them. */
static mark_kind kind_of(hb_arena *arena, hb_alternative other, int64_t most) {
    const int64_t threads = other.baseline->threads;
    if (is_builtin(other.baseline, "openmp")) {
        return (mark_kind){hb_format(arena, "%d thread%s", (int)threads, threads == 1 ? "" : "s"), 0x3399CC,
                           threads == most ? TRIANGLE : INVERTED_TRIANGLE};
    }
    return is_builtin(other.baseline, "textbook")            ? (mark_kind){"textbook loops", 0x999933, SQUARE}
           : is_builtin(other.baseline, HB_BUILTIN_BASELINE) ? (mark_kind){"one tuned core", 0x332288, CIRCLE}
           : other.is_own ? (mark_kind){"the claim's own", 0x882255, DIAMOND}
                          : (mark_kind){"another program", 0x555555, SQUARE};
}

/* A row for each claim and problem. */
static void draw_baselines(const hb_series_set *set, hb_drawing *drawing) {
    hb_arena *arena = drawing->arena;
    const int64_t threads = most_threads(set->claims);
    chart on = {drawing, .least = 1, .most = 1};
    HB_EACH (result, set->claims) {
        hb_map problems = {0};
        HB_EACH (other, result->alternatives) {
            hb_alternatives *own = hb_map_ensure(arena, &problems, other.subject->problem_id, sizeof *own);
            HB_ADD(arena, *own, other);
        }
        HB_EACH (problem, problems) {
            const hb_alternatives own = *(hb_alternatives *)problem->value;
            add_row(&on, hb_join(arena, result->claim->id, ", ", hb_case_extent(arena, own.items[0].subject)),
                    hb_alternatives_range(arena, own), result->claim, own.items[0].is_judged);
            HB_EACH (other, own) {
                const mark_kind kind = kind_of(arena, other, threads);
                const bool one_sample = hb_rests_on_one_sample(other.speedup, other.subject, other.baseline);
                const double offset = other.without_transfers.kind ? 0.2 : 0;
                add_mark(&on, kind, -offset, other.speedup, one_sample);
                add_mark(&on, (mark_kind){"", kind.colour, kind.point_type - 1}, offset,
                         one_sample ? hb_estimate_exact(other.without_transfers.value)
                                    : other.without_transfers,
                         false);
            }
        }
    }
    finish(&on);
}

void hb_figures_add_baselines(hb_figure_list *list, hb_evaluations evaluations) {
    hb_series_set set = {"", "", .claims = evaluations};
    hb_series_describe(list->arena, &set, "Each speedup against its range of baselines", "speedup (×)", "×",
                       "Only judged rows have a black tick, the threshold. A band is the paper's range. "
                       "Hollow marks leave out the transfers.");
    hb_figure_add(list, "baselines", &set, draw_baselines);
}
