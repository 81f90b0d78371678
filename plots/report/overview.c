/* The parts of a report that set runs against one another. */
#include "plots/format.h"
#include "plots/report/parts.h"
#include "results/model/identity.h"

#include <inttypes.h>

enum { MOST_SIDES = 8 };

typedef const char *namer(hb_arena *arena, const hb_run_record *run);

static const char *by_host(hb_arena *arena, const hb_run_record *run) {
    return hb_copy_text(arena, hb_run_host(run)->hostname);
}

static const char *by_tag(hb_arena *arena, const hb_run_record *run) {
    return hb_copy_text(arena, run->tag);
}

static const char *by_hardware(hb_arena *arena, const hb_run_record *run) {
    const hb_host *host = hb_run_host(run);
    return host->gpus.count      ? hb_join(arena, host->gpus.items[0]->name, " ", "host")
           : host->cpu.cores > 0 ? hb_format(arena, "%" PRId64 "-core host", host->cpu.cores)
                                 : NULL;
}

static const char *by_machine_id(hb_arena *arena, const hb_run_record *run) {
    return hb_join(arena, by_host(arena, run), " ",
                   hb_format(arena, "%.8s", hb_or(hb_run_host(run)->machine_id, "")));
}

static const char *by_commit(hb_arena *arena, const hb_run_record *run) {
    return hb_commit_name(arena, hb_run_commit(run));
}

static const char *by_run_id(hb_arena *arena, const hb_run_record *run) {
    return hb_copy_text(arena, run->run_id);
}

/* Takes the first way that tells all the groups apart, or else the last. Many hosts share a name. */
static hb_run_groups named(hb_arena *arena, hb_run_groups groups, namer *const *ways) {
    for (size_t distinct = 0; *ways && distinct < groups.count; ways++) {
        hb_map names = {0};
        hb_map_at(arena, &names, "");
        HB_EACH (group, groups) {
            group->name = hb_or((*ways)(arena, &group->merged), "");
            hb_map_at(arena, &names, group->name);
        }
        distinct = names.count - 1;
    }
    return groups;
}

/* Copies of the runs that tried any of `run`'s problems, with only those cases. */
static hb_runs narrow(hb_arena *arena, hb_runs runs, const hb_run_record *run) {
    const hb_map problems = hb_cases_by_problem(arena, run->cases);
    hb_runs narrowed = {0};
    HB_EACH (whole, runs) {
        hb_run_record *copy = hb_duplicate(arena, whole, sizeof *copy);
        copy->cases = (hb_cases){0};
        HB_EACH (one, whole->cases) {
            if (hb_map_get(&problems, hb_or(one->problem_id, ""))) {
                HB_ADD(arena, copy->cases, one);
            }
        }
        if (copy->cases.count) {
            HB_ADD(arena, narrowed, copy);
        }
    }
    return narrowed;
}

void hb_part_add(hb_arena *arena, hb_document *document, hb_part part) {
    hb_sections_tidy(&part.sections);
    if (part.sections.count || part.figures.count) {
        HB_ADD(arena, document->parts, hb_duplicate(arena, &part, sizeof part));
    }
}

void hb_add_overview(hb_figure_list *figures, const hb_report_subject *subject, hb_document *document) {
    static namer *const of_machines[] = {by_host, by_hardware, by_machine_id, NULL};
    static namer *const of_runs[] = {by_host, by_tag, by_hardware, by_commit, by_run_id, NULL};
    hb_arena *arena = figures->arena;
    const hb_run_record *run = subject->run;
    const bool apart = subject->apart;
    const hb_runs runs = run ? narrow(arena, subject->runs, run) : subject->runs;
    const hb_run_groups kinds = named(arena, hb_runs_by_hardware(arena, runs), of_machines);
    const hb_run_groups hosts = named(arena, hb_runs_by_machine(arena, runs), of_machines);
    const hb_run_groups machines =
        hosts.count > MOST_SIDES ? kinds : hosts; /* a hosted runner is a new host each time */
    const hb_run_groups sides = apart ? named(arena, hb_runs_apart(arena, runs), of_runs) : machines;

    hb_part part = {
        apart ? "Runs" : "Machines",
        .lead = apart ? "Only problems that two or more of the runs solved are shown."
                      : "Each machine's newest result for each case. Only problems that two or more machines "
                        "solved are shown."};
    size_t before = figures->figures.count;
    if (!run || sides.count > 1) {
        hb_add_sides(figures, sides, &part.sections);
    }
    part.figures = hb_figures_since(figures, before);
    hb_part_add(arena, document, part);

    part = (hb_part){"History",
                     .lead = "Commits are in git's order where it is known, else in the order of their first "
                             "runs, each with its newest result for each "
                             "case. A + marks edited sources. Times drift from day to day: the gate decides "
                             "whether a change is real."};
    before = figures->figures.count;
    HB_EACH (hardware, kinds) {
        hb_add_history(figures, hardware, subject->commit_order, &part.sections);
    }
    part.figures = hb_figures_since(figures, before);
    hb_part_add(arena, document, part);

    if (apart && runs.count == 2) {
        hb_comparison comparison = hb_compare_runs(arena, runs.items[0], runs.items[1]);
        hb_find_differences(arena, &comparison);
        part = (hb_part){"Comparison", .lead = HB_COMPARISON_LEAD};
        hb_add_comparison(arena, &comparison, &part.sections);
        hb_part_add(arena, document, part);
    }
}
