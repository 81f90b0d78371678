/* One machine over commits. */
#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"

enum { MOST_COMMITS = 40 }; /* more could not be told apart in a figure */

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

/* Variants' times lie decades apart, which would hide a change of a tenth. So each curve is over its own
 * first time. One that has a single point has no history. */
static void add_figure(hb_figure_list *figures, const char *machine, hb_texts ticks, hb_points points) {
    hb_arena *arena = figures->arena;
    const hb_case *first = points.items[0].one;
    hb_series_set set = {hb_case_subject(arena, first),
                         hb_describe(arena, hb_object(NULL, hb_case_setting(arena, first))),
                         .axis = "commit"};
    hb_cases cases = {0};
    hb_map curves = {0};
    HB_EACH (point, points) {
        HB_ADD(arena, cases, (hb_case *)point.one);
    }
    const hb_surroundings *among = hb_survey(arena, cases);
    HB_EACH (point, points) {
        hb_points *curve =
            hb_map_ensure(arena, &curves, hb_case_label(arena, among, point.one), sizeof *curve);
        HB_ADD(arena, *curve, point);
    }
    HB_EACH (entry, curves) {
        const hb_points curve = *(hb_points *)entry->value;
        const double start = curve.items[0].one->outcome.seconds;
        HB_EACH (point, curve.count > 1 ? curve : (hb_points){0}) {
            point.label = hb_format(arena, "%s (%s)", entry->key, hb_quantity(arena, start, "s"));
            point.estimate = hb_estimate_scaled(hb_estimate_time(point.one), 1 / start);
            hb_series_insert(arena, &set, point);
        }
    }
    hb_series_describe(arena, &set, hb_format(arena, "History of %s", machine),
                       "time over the curve's first (×)", "×",
                       "The key has each curve's first median. " HB_BARS);
    HB_ADD(arena, set.variables, hb_text_array(arena, "commits", ticks));
    if (set.points.count) {
        hb_figure_add_kind(figures, &set, "history", hb_draw_estimates);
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

void hb_add_history(hb_figure_list *figures, const hb_run_group *machine, hb_sections *sections) {
    hb_arena *arena = figures->arena;
    const hb_run_groups all = hb_runs_by_commit(arena, machine->runs);
    const size_t older = all.count > MOST_COMMITS ? all.count - MOST_COMMITS : 0,
                 before = figures->figures.count;
    const hb_run_groups commits = {all.items + older, .count = all.count - older};
    hb_texts ticks = {0};
    HB_EACH (commit, commits) {
        const char *name = hb_commit_name(arena, commit->merged.git_commit);
        HB_ADD(arena, ticks, *name ? name : "unknown");
    }
    HB_EACH (problem, commits.count > 1 ? gather(arena, commits) : (hb_map){0}) {
        add_figure(figures, machine->name, ticks, *(hb_points *)problem->value);
    }
    if (figures->figures.count == before) {
        return;
    }
    hb_section *section = hb_section_add(arena, sections, machine->name,
                                         "commit|newest run|tag|time, geometric mean|against|not drawn");
    for (size_t i = 0; i < commits.count; i++) {
        add_row(arena, commits, ticks, i, section);
    }
    if (older) {
        section->remark =
            hb_format(arena, "Earlier commits, not shown: %zu. Name their runs with --run.", older);
    }
}
