#include "plots/overview.h"

#include "plots/layout.h"
#include "plots/sections.h"
#include "plots/words.h"
#include "results/compare/compare.h"
#include "results/compare/merge.h"

typedef json_t *namer(const json_t *group);

static json_t *by_host(const json_t *group) {
    return json_string(hb_json_text(hb_run_host(group), "hostname"));
}

static json_t *by_tag(const json_t *group) {
    return json_string(hb_json_text(group, "tag"));
}

static json_t *by_hardware(const json_t *group) {
    const json_t *host = hb_run_host(group), *gpu = json_array_get(json_object_get(host, "gpus"), 0);
    const double cores = hb_json_number(json_object_get(host, "cpu"), "cores");
    return gpu         ? json_sprintf("%s host", hb_json_text(gpu, "name"))
           : cores > 0 ? json_sprintf("%.0f-core host", cores)
                       : json_string("");
}

static json_t *by_machine_id(const json_t *group) {
    json_t *name = by_host(group);
    hb_words_add(name, " ", "%.8s", hb_json_text(hb_run_host(group), "machine_id"));
    return name;
}

static json_t *by_run_id(const json_t *group) {
    return json_string(hb_json_text(group, "run_id"));
}

/* Takes the first way that tells all the groups apart, or else the last. Many hosts share a name. */
static void name_groups(json_t *groups, namer *const *ways) {
    for (size_t distinct = 0; *ways && distinct < json_array_size(groups); ways++) {
        json_t *names = json_object();
        for (size_t i = 0; i < json_array_size(groups); i++) {
            json_t *group = json_array_get(groups, i);
            json_object_set_new(group, "name", (*ways)(group));
            json_object_set(names, hb_json_text(group, "name"), json_null());
        }
        json_object_del(names, "");
        distinct = json_object_size(names);
        json_decref(names);
    }
}

/* Copies of the runs that tried any of `run`'s problems, with only those cases. NULL keeps everything. */
static hb_status narrow(hb_arena *arena, const json_t *runs, const json_t *run, json_t **narrowed) {
    json_t *problems;
    HB_TRY(hb_cases_by_problem(arena, json_object_get(run, "cases"), &problems));
    HB_TRY(hb_json_own(arena, json_array(), narrowed));
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *copy, *cases;
        HB_TRY(hb_json_own(arena, json_copy(json_array_get(runs, i)), &copy));
        HB_TRY(hb_json_own(arena, json_array(), &cases));
        const json_t *all = json_object_get(copy, "cases");
        for (size_t j = 0; j < json_array_size(all); j++) {
            if (!run || json_object_get(problems, hb_json_text(json_array_get(all, j), "problem_id"))) {
                json_array_append(cases, json_array_get(all, j));
            }
        }
        json_object_set(copy, "cases", cases);
        if (!run || json_array_size(cases)) {
            json_array_append(*narrowed, copy);
        }
    }
    return HB_OK;
}

/* The part gets the gallery's figures from the index `first` on. */
static void add_part(json_t *parts, const char *title, const char *lead, json_t *sections,
                     const hb_gallery *gallery, size_t first) {
    hb_sections_tidy(sections);
    if (json_array_size(sections) == 0) {
        return;
    }
    json_t *figures = json_array();
    for (size_t i = first; i < json_array_size(gallery->figures); i++) {
        json_array_append(figures, json_array_get(gallery->figures, i));
    }
    json_array_append_new(parts, json_pack("{ss ss sO so}", "title", title, "lead", lead, "sections",
                                           sections, "figures", figures));
}

static hb_status add_sides(const hb_report_subject *subject, const json_t *sides, hb_gallery *gallery,
                           json_t *parts) {
    HB_SCOPED_ARENA(scratch);
    json_t *sections;
    const size_t first = json_array_size(gallery->figures);
    HB_TRY(hb_json_own(&scratch, json_array(), &sections));
    HB_TRY(subject->run && json_array_size(sides) < 2 ? HB_OK : hb_overview_sides(sides, gallery, sections));
    add_part(parts, subject->apart ? "Runs" : "Machines",
             subject->apart ? "Only problems that two or more of the runs solved are shown."
                            : "Each machine's newest result for each case. Only problems that two or more "
                              "machines solved are shown.",
             sections, gallery, first);
    return HB_OK;
}

static hb_status add_histories(const json_t *machines, hb_gallery *gallery, json_t *parts) {
    HB_SCOPED_ARENA(scratch);
    json_t *sections;
    const size_t first = json_array_size(gallery->figures);
    HB_TRY(hb_json_own(&scratch, json_array(), &sections));
    for (size_t i = 0; i < json_array_size(machines); i++) {
        HB_TRY(hb_overview_history(json_array_get(machines, i), gallery, sections));
    }
    add_part(parts, "History",
             "Commits are in the order of their first runs, each with its newest result for each "
             "case. A + marks edited sources. Times drift from day to day: the gate decides whether a "
             "change is real.",
             sections, gallery, first);
    return HB_OK;
}

static hb_status add_comparison(const json_t *a, const json_t *b, const hb_gallery *gallery, json_t *parts) {
    HB_SCOPED_ARENA(scratch);
    json_t *comparison, *sections;
    HB_TRY(hb_compare_runs(&scratch, a, b, &comparison));
    HB_TRY(hb_layout_comparison(&scratch, a, b, comparison, &sections));
    add_part(parts, "Comparison", HB_COMPARISON_LEAD, sections, gallery, SIZE_MAX);
    return HB_OK;
}

hb_status hb_overview_add(const hb_report_subject *subject, hb_gallery *gallery, json_t *parts) {
    static namer *const of_machines[] = {by_host, by_hardware, by_machine_id, NULL};
    static namer *const of_runs[] = {by_host, by_tag, by_hardware, hb_commit_name, by_run_id, NULL};
    HB_SCOPED_ARENA(scratch);
    json_t *runs, *machines, *sides;
    HB_TRY(narrow(&scratch, subject->runs, subject->run, &runs));
    HB_TRY(hb_runs_by_machine(&scratch, runs, &machines));
    name_groups(machines, of_machines);
    sides = machines;
    if (subject->apart) {
        HB_TRY(hb_runs_apart(&scratch, runs, &sides));
        name_groups(sides, of_runs);
    }
    HB_TRY(add_sides(subject, sides, gallery, parts));
    HB_TRY(add_histories(machines, gallery, parts));
    return subject->apart && json_array_size(runs) == 2
               ? add_comparison(json_array_get(runs, 0), json_array_get(runs, 1), gallery, parts)
               : HB_OK;
}
