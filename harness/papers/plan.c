#include "harness/papers/plan.h"

#include "datasets/catalogue/catalogue.h"
#include "harness/papers/paper.h"
#include "harness/plan/cases.h"
#include "harness/plan/experiment.h"
#include "harness/plan/staging.h"
#include "plots/paper_figures.h"
#include "results/claims/judge.h"
#include "results/claims/selection.h"

#include <unistd.h>

enum { FEWEST_PROCESSES = 6 };

/* The command line describes a board. An experiment that names an OpenCL device of its own is not on it. */
static hb_status apply_settings(json_t *experiment, const json_t *settings) {
    static const char *const of_board[] = {"opencl-platform", "opencl-device", "opencl-binary",
                                           "power-sensor"};
    HB_SCOPED_ARENA(scratch);
    json_t *own;
    HB_TRY(hb_json_own(&scratch, json_deep_copy(settings), &own));
    for (size_t i = 0; json_object_get(experiment, "opencl-device") && i < HB_COUNT(of_board); i++) {
        json_object_del(own, of_board[i]);
    }
    return hb_experiment_overlay(experiment, own);
}

static hb_status use_stand_ins(json_t *experiment) {
    HB_SCOPED_ARENA(scratch);
    json_t *data = json_object_get(experiment, "data");
    for (size_t i = 0; i < json_array_size(data); i++) {
        const hb_catalogue_entry *entry;
        HB_TRY(hb_catalogue_find(&scratch, json_string_value(json_array_get(data, i)), &entry));
        if (entry && entry->missing && entry->stand_in) {
            hb_tell("[%s] runs on a generated stand-in, since %s is %s",
                    hb_json_text(experiment, "experiment"), entry->name, entry->missing);
            json_array_set_new(data, i, json_sprintf(HB_STAND_IN "%s", entry->name));
        }
    }
    return HB_OK;
}

static hb_status plan_paper(hb_arena *arena, json_t *paper, const json_t *settings, json_t *all) {
    json_t *experiments = json_object_get(paper, "experiments"), *cases;
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        HB_TRY(apply_settings(json_array_get(experiments, i), settings));
        HB_TRY(use_stand_ins(json_array_get(experiments, i)));
    }
    HB_TRY(hb_experiments_refuse_sim(experiments));
    HB_TRY(hb_plan_cases(arena, experiments, &cases));
    json_object_del(paper, "experiments");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *planned = json_array_get(cases, i);
        HB_TRY(
            hb_json_merge(json_object_get(planned, "plan"),
                          json_pack("{sO sb}", "paper", json_object_get(paper, "name"), "metered", false)));
        HB_TRY(hb_json_append(all, json_incref(planned)));
    }
    return HB_OK;
}

static hb_status meter(const json_t *record) {
    return hb_json_set(json_object_get(record, "plan"), "metered", json_true());
}

static hb_status prepare_claim(const json_t *cases, const json_t *paper, const json_t *claim) {
    HB_SCOPED_ARENA(scratch);
    json_t *selected;
    HB_TRY(hb_claim_check(cases, paper, claim));
    HB_TRY(hb_select_cases(&scratch, cases, paper, claim, &selected));
    for (size_t i = 0; hb_json_is(claim, "measure", "energy") && i < json_array_size(selected); i++) {
        const json_t *record = json_array_get(selected, i);
        if (hb_case_matches(record, json_object_get(claim, "subject")) ||
            hb_case_matches(record, json_object_get(claim, "baseline"))) {
            HB_TRY(meter(record));
        }
    }
    return HB_OK;
}

static hb_status prepare_figure(const json_t *cases, const json_t *paper, const json_t *figure) {
    HB_SCOPED_ARENA(scratch);
    json_t *shown;
    HB_TRY(hb_paper_figure_cases(&scratch, cases, paper, figure, &shown));
    HB_TRY(hb_paper_figure_check(figure, shown));
    for (size_t i = 0; hb_json_names(json_object_get(figure, "kind"), "energy") && i < json_array_size(shown);
         i++) {
        HB_TRY(meter(json_array_get(shown, i)));
    }
    return HB_OK;
}

static hb_status prepare_all(const json_t *cases, const json_t *paper, const char *list,
                             hb_status (*prepare)(const json_t *, const json_t *, const json_t *)) {
    const json_t *items = json_object_get(paper, list);
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (prepare(cases, paper, json_array_get(items, i)) != HB_OK) {
            return hb_paper_blame(paper, json_array_get(items, i));
        }
    }
    return HB_OK;
}

hb_status hb_papers_plan(hb_arena *arena, const char *scratch, json_t *papers, const json_t *settings,
                         json_t **cases) {
    HB_TRY(hb_json_own(arena, json_array(), cases));
    for (size_t i = 0; i < json_array_size(papers); i++) {
        HB_TRY(plan_paper(arena, json_array_get(papers, i), settings, *cases));
    }
    HB_TRY(hb_stage_data(scratch, *cases));
    for (size_t i = 0; i < json_array_size(papers); i++) {
        HB_TRY(prepare_all(*cases, json_array_get(papers, i), "claims", prepare_claim));
        HB_TRY(prepare_all(*cases, json_array_get(papers, i), "figures", prepare_figure));
    }
    return HB_OK;
}

/* Claims that share a case share its repeat, which then serves the most demanding of them. */
static hb_status plan_repeat(const json_t *first, const json_t *claim, json_t *repeats) {
    static const char *const planned[] = {
        "algorithm", "dataset", "variant", "problem_id", "data_hash", "n_rows",        "n_cols", "seed",
        "params",    "threads", "ranks",   "device",     "contender", "device_memory", "plan",   NULL};
    static const char *const checked[] = {"answer_hash", "error", "checked_rows", "signature", NULL};
    if (!hb_case_repeat(repeats, first)) {
        json_t *repeat = json_object();
        HB_TRY(hb_json_append(repeats, repeat));
        HB_TRY(hb_json_copy(repeat, first, planned));
        json_t *plan = json_object_get(repeat, "plan");
        HB_TRY(hb_json_merge(plan, json_pack("{sO si sb s{}}", "repeats", json_object_get(first, "case_id"),
                                             "processes", FEWEST_PROCESSES, "metered", false, "verified")));
        HB_TRY(hb_json_copy(json_object_get(plan, "verified"), first, checked));
    }
    const json_t *repeat = hb_case_repeat(repeats, first);
    json_t *plan = json_object_get(repeat, "plan");
    HB_TRY(hb_json_is(claim, "measure", "energy") ? meter(repeat) : HB_OK);
    return hb_json_set(
        plan, "processes",
        json_integer(hb_max(hb_json_integer(plan, "processes"), hb_json_integer(claim, "processes"))));
}

static hb_status plan_repeats(const json_t *run, const json_t *paper, json_t *repeats) {
    const json_t *cases = json_object_get(run, "cases"), *claims = json_object_get(paper, "claims");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (hb_json_is(record, "status", "pending") &&
            hb_json_is(json_object_get(record, "plan"), "paper", hb_json_text(paper, "name"))) {
            return HB_OK;
        }
    }
    for (size_t c = 0; c < json_array_size(claims); c++) {
        HB_SCOPED_ARENA(scratch);
        json_t *verdict;
        HB_TRY(hb_claim_judge(&scratch, run, paper, json_array_get(claims, c), &verdict));
        for (size_t i = 0; i < json_array_size(cases); i++) {
            const json_t *first = json_array_get(cases, i);
            if (hb_json_holds(json_object_get(verdict, "to_repeat"), json_object_get(first, "case_id"))) {
                HB_TRY(plan_repeat(first, json_array_get(claims, c), repeats));
            }
        }
    }
    return HB_OK;
}

/* A resumed run has staged only the rows of the cases that were pending. */
static hb_status stage_missing(const char *folder, const json_t *repeats) {
    HB_SCOPED_ARENA(scratch);
    json_t *missing;
    HB_TRY(hb_json_own(&scratch, json_array(), &missing));
    for (size_t i = 0; i < json_array_size(repeats); i++) {
        char *path;
        HB_TRY(hb_staged_path(&scratch, folder, json_array_get(repeats, i), &path));
        HB_TRY(access(path, F_OK) == 0 ? HB_OK
                                       : hb_json_append(missing, json_incref(json_array_get(repeats, i))));
    }
    return hb_stage_data(folder, missing);
}

hb_status hb_paper_add_repeats(hb_sweep *sweep, const json_t *paper) {
    HB_SCOPED_ARENA(scratch);
    json_t *run, *repeats;
    HB_TRY(hb_store_read_run(&scratch, sweep->store, sweep->run_id, &run));
    HB_TRY(hb_json_own(&scratch, json_array(), &repeats));
    HB_TRY(plan_repeats(run, paper, repeats));
    HB_TRY(stage_missing(sweep->driver.scratch, repeats));
    HB_TRY(hb_store_add_cases(sweep->store, sweep->run_id, repeats));
    return json_array_extend(sweep->cases, repeats) == 0 ? HB_OK
                                                         : HB_FAIL(HB_NO_MEMORY, "out of host memory");
}
