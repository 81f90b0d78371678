/* One kind of hardware over commits. */
#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"
#include "results/history/timeline.h"

enum { MOST_COMMITS = 40 }; /* in the table */

/* Maps each problem to its verified cases, whose x is their commit's position from 1. */
static hb_map gather(hb_arena *arena, hb_run_groups commits) {
    hb_map problems = {0};
    for (size_t i = 0; i < commits.count; i++) {
        HB_EACH (one, commits.items[i]->merged.cases) {
            if (one->problem_id && hb_case_counts(one) && hb_estimate_time(one).kind) {
                hb_points *points = hb_map_ensure(arena, &problems, one->problem_id, sizeof *points);
                HB_ADD(arena, *points, {one, .x = (double)i + 1});
            }
        }
    }
    return problems;
}

/* Whatever can step: the time, and each metric that a report shows. */
static hb_estimate value_of(const hb_case *one, const char *name) {
    const hb_metric_record *metric = name ? hb_case_metric(one, name) : NULL;
    return !name    ? hb_estimate_time(one)
           : metric ? (hb_estimate){metric->value, metric->low, metric->high, HB_INTERVAL_RANGE}
                    : HB_NO_ESTIMATE;
}

typedef struct {
    hb_figure_list *figures;
    const char *hardware;
    hb_texts ticks; /* the commits' names */
    const hb_surroundings *among;
    hb_section *steps;
} history;

/* Lists a curve's steps, and gives them to its figure. */
static void add_steps(const history *of, const char *label, hb_points curve, const char *metric,
                      const char *unit, hb_series_set *set) {
    hb_arena *arena = of->figures->arena;
    hb_timeline timeline = {.metric = hb_or(metric, HB_SECONDS)};
    HB_EACH (point, curve) {
        HB_ADD(arena, timeline.readings, {.value = value_of(point.one, metric).value});
    }
    const double start = value_of(curve.items[0].one, metric).value;
    HB_EACH (step, hb_timeline_steps(arena, &timeline)) {
        const hb_point last = curve.items[step.position - 1], first = curve.items[step.position];
        const char *commit = of->ticks.items[(size_t)first.x - 1];
        hb_series_add_step(arena, set, first.x, step.before / start, step.after / start, commit);
        HB_ROW(arena, of->steps, hb_problem_name(arena, of->among, first.one), label,
               hb_metric_label(timeline.metric), of->ticks.items[(size_t)last.x - 1], commit,
               hb_metric_text(arena, step.before, unit), hb_metric_text(arena, step.after, unit),
               hb_format(arena, "%+.0f%%", 100 * (step.after / step.before - 1)));
    }
}

/* Variants' values lie decades apart, which would hide a change of a tenth. So each curve is over its own
 * first value. One that has a single point has no history. The time is always drawn, and a metric where it
 * has a step. */
static void add_figure(const history *of, hb_points points, const char *metric, const char *unit) {
    hb_arena *arena = of->figures->arena;
    if (!points.count) {
        return;
    }
    const hb_case *first = points.items[0].one;
    hb_series_set set = {hb_case_subject(arena, first), hb_setting_without(arena, first, NULL),
                         .axis = "commit"};
    hb_cases cases = {0};
    hb_map curves = {0};
    HB_EACH (point, points) {
        HB_ADD(arena, cases, (hb_case *)point.one);
    }
    const hb_surroundings *among = hb_survey(arena, cases);
    HB_EACH (point, points) {
        if (value_of(point.one, metric).value > 0) {
            hb_points *curve =
                hb_map_ensure(arena, &curves, hb_case_label(arena, among, point.one), sizeof *curve);
            HB_ADD(arena, *curve, point);
        }
    }
    HB_EACH (entry, curves) {
        const hb_points curve = *(hb_points *)entry->value;
        const double start = value_of(curve.items[0].one, metric).value;
        const char *label = hb_format(arena, "%s (%s)", entry->key, hb_quantity(arena, start, unit));
        HB_EACH (point, curve.count > 1 ? curve : (hb_points){0}) {
            point.label = label;
            point.estimate = hb_estimate_scaled(value_of(point.one, metric), 1 / start);
            hb_series_insert(arena, &set, point);
        }
        add_steps(of, entry->key, curve, metric, unit, &set);
    }
    const bool has_steps = set.variables.count;
    const char *title = metric ? hb_metric_label(metric) : NULL;
    hb_series_describe(arena, &set, hb_format(arena, "History of %s", of->hardware),
                       hb_format(arena, "%s over the curve's first (×)", hb_or(title, "time")), "×",
                       hb_join(arena, "The key has each curve's first median. " HB_BARS, " ",
                               has_steps ? "Arrows: steps." : NULL));
    HB_ADD(arena, set.variables, hb_text_array(arena, "commits", of->ticks));
    if (set.points.count && (!metric || has_steps)) {
        hb_figure_add_kind(of->figures, &set, hb_join(arena, "history", "-", title), hb_draw_estimates);
    }
}

static void add_problem(const history *of, hb_points points) {
    hb_texts names = {0};
    add_figure(of, points, NULL, "s");
    HB_EACH (point, points) {
        HB_EACH (metric, point.one->outcome.metrics) {
            if (hb_metric_is_shown(metric) && !hb_texts_have(names, metric->name)) {
                HB_ADD(of->figures->arena, names, metric->name);
                add_figure(of, points, metric->name, hb_or(metric->unit, ""));
            }
        }
    }
}

/* Against the nearest earlier commit with which it shares a case. */
static void add_row(hb_arena *arena, hb_run_groups commits, hb_texts ticks, size_t index,
                    hb_section *section) {
    const hb_run_record *commit = &commits.items[index]->merged;
    hb_mean mean = {0};
    size_t earlier = index;
    while (earlier > 0 && !mean.cases) {
        HB_SCOPED_ARENA(scratch);
        mean = hb_compare_runs(&scratch, &commits.items[--earlier]->merged, commit).geometric_mean;
    }
    hb_texts faults = {0};
    HB_EACH (one, commit->cases) {
        if (!hb_case_counts(one) || one->outcome.disturbed) {
            HB_ADD(arena, faults,
                   hb_format(arena, "%s on %s: %s", one->workload, one->variant,
                             hb_case_counts(one) ? "disturbed" : hb_status_name(one)));
        }
    }
    HB_ROW(arena, section, ticks.items[index], commit->run_id, commit->tag, hb_mean_text(arena, mean),
           mean.cases ? ticks.items[earlier] : NULL, hb_join_all(arena, faults, "; "));
}

void hb_add_history(hb_figure_list *figures, const hb_run_group *hardware, hb_texts commit_order,
                    hb_sections *sections) {
    hb_arena *arena = figures->arena;
    const hb_run_groups commits = hb_runs_by_commit(arena, hardware->runs);
    const size_t older = commits.count > MOST_COMMITS ? commits.count - MOST_COMMITS : 0,
                 before = figures->figures.count;
    hb_sort_commits(commits, commit_order);
    history of = {
        figures, hardware->name, .among = hb_survey(arena, hardware->merged.cases),
        .steps = hb_section_add(arena, sections, hb_format(arena, "Steps on %s", hardware->name),
                                "problem|variant|metric|last commit before|first after|before|after|change")};
    of.steps->of_cases = true;
    HB_EACH (commit, commits) {
        const char *name = hb_commit_name(arena, hb_run_commit(&commit->merged));
        HB_ADD(arena, of.ticks, *name ? name : "unknown");
    }
    HB_EACH (problem, commits.count > 1 ? gather(arena, commits) : (hb_map){0}) {
        add_problem(&of, *(hb_points *)problem->value);
    }
    if (figures->figures.count == before) {
        return;
    }
    hb_section *section = hb_section_add(arena, sections, hardware->name,
                                         "commit|newest run|tag|time, geometric mean|against|not drawn");
    for (size_t i = older; i < commits.count; i++) {
        add_row(arena, commits, of.ticks, i, section);
    }
    if (older) {
        section->remark = hb_format(arena, "Earlier commits, drawn but not listed: %zu.", older);
    }
}
