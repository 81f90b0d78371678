#include "harness/plan/papers.h"

#include "core/stand_in.h"
#include "datasets/catalogue/catalogue.h"
#include "harness/plan/cases.h"
#include "harness/suites/experiment.h"
#include "harness/workloads/builtin/staging.h"
#include "plots/figures/series.h"
#include "results/claims/evaluate.h"
#include "results/claims/selection.h"
#include "results/model/record.h"

#include <unistd.h>

enum { FEWEST_PROCESSES = 6 };

/* The command line describes a board. An experiment that names an OpenCL device of its own is not on it. */
static hb_experiment *with_options(hb_arena *arena, const hb_experiment *experiment, hb_experiment options) {
    static const hb_setting of_board[] = {HB_SET_OPENCL_PLATFORM, HB_SET_OPENCL_DEVICE, HB_SET_OPENCL_BINARY,
                                          HB_SET_POWER_SENSOR};
    for (size_t i = 0; hb_is_set(experiment, HB_SET_OPENCL_DEVICE) && i < HB_COUNT(of_board); i++) {
        options.of[of_board[i]] = (hb_values){0};
    }
    return hb_experiment_overlay(arena, experiment, &options);
}

static hb_status generate_missing_data(hb_arena *arena, const hb_experiment *experiment) {
    const hb_values data = experiment->of[HB_SET_DATA];
    for (size_t i = 0; !hb_runs_programs(experiment) && i < data.count; i++) {
        const hb_catalogue_entry *entry;
        HB_TRY(hb_catalogue_find(arena, data.items[i].text, &entry));
        if (entry && entry->missing && entry->stand_in) {
            hb_tell("[%s] runs on a generated stand-in, since %s is %s", experiment->name, entry->name,
                    entry->missing);
            data.items[i].text = hb_format(arena, HB_STAND_IN "%s", entry->name);
        }
    }
    return HB_OK;
}

static hb_status plan_paper(hb_arena *arena, hb_paper_suite suite, const hb_experiment *options,
                            hb_experiments *all, hb_cases *cases) {
    hb_experiments experiments = {0};
    hb_cases own;
    HB_EACH (original, suite.experiments) {
        hb_experiment *experiment = with_options(arena, original, *options);
        HB_TRY(generate_missing_data(arena, experiment));
        HB_ADD(arena, experiments, experiment);
        HB_ADD(arena, *all, experiment);
    }
    HB_TRY(hb_experiments_refuse_sim(experiments));
    HB_TRY(hb_plan_cases(arena, experiments, &own));
    HB_EACH (one, own) {
        one->plan.paper = suite.paper->name;
        one->plan.metered = one->plan.program;
        HB_ADD(arena, *cases, one);
    }
    return HB_OK;
}

static hb_status prepare_paper(hb_cases cases, const hb_paper *paper) {
    HB_SCOPED_ARENA(scratch);
    HB_EACH (claim, paper->claims) {
        if (hb_claim_check(cases, paper, claim) != HB_OK) {
            return hb_paper_blame(paper, claim->line, claim->id);
        }
        HB_EACH (one, hb_select_cases(&scratch, cases, paper, claim->experiment)) {
            one->plan.metered |=
                claim->measure == HB_MEASURE_ENERGY &&
                (hb_case_matches(one, claim->subject) || hb_case_matches(one, claim->baseline));
        }
    }
    HB_EACH (figure, paper->figures) {
        const hb_cases shown = hb_figure_cases(&scratch, cases, paper, figure);
        if (hb_paper_figure_check(figure, shown) != HB_OK) {
            return hb_paper_blame(paper, figure->line, figure->id);
        }
        HB_EACH (one, shown) {
            one->plan.metered |= hb_texts_have(figure->kind, "energy");
        }
    }
    return HB_OK;
}

hb_status hb_plan_papers(hb_arena *arena, const char *scratch, hb_paper_suites papers,
                         const hb_experiment *options, hb_cases *cases) {
    hb_experiments experiments = {0};
    *cases = (hb_cases){0};
    HB_EACH (suite, papers) {
        HB_TRY(plan_paper(arena, suite, options, &experiments, cases));
    }
    HB_TRY(hb_prepare_cases(arena, scratch, experiments, cases));
    HB_EACH (suite, papers) {
        HB_TRY(prepare_paper(*cases, suite.paper));
    }
    return HB_OK;
}

/* Claims that share a case share its repeat, which then serves the most demanding of them. */
static void plan_repeat(hb_arena *arena, const hb_case *first, const hb_claim *claim, hb_cases *repeats) {
    hb_case *repeat = NULL;
    HB_EACH (known, *repeats) {
        repeat = known->plan.repeats == first->case_id ? known : repeat;
    }
    if (!repeat) {
        repeat = hb_duplicate(arena, first, sizeof *first);
        repeat->outcome = hb_blank_outcome();
        repeat->plan.repeats = first->case_id;
        repeat->plan.processes = FEWEST_PROCESSES;
        repeat->plan.metered = false;
        HB_ADD(arena, *repeats, repeat);
    }
    repeat->plan.metered |= claim->measure == HB_MEASURE_ENERGY;
    repeat->plan.processes = hb_max(repeat->plan.processes, claim->processes);
}

hb_status hb_plan_repeats(hb_arena *arena, const char *scratch, const hb_run_record *run,
                          const hb_paper *paper, hb_cases *repeats) {
    *repeats = (hb_cases){0};
    HB_EACH (one, run->cases) {
        if (hb_case_is(one, HB_CASE_PENDING) && hb_same(one->plan.paper, paper->name)) {
            return HB_OK;
        }
    }
    HB_EACH (claim, paper->claims) {
        const hb_cases wanted = hb_evaluate_claim(arena, run, paper, claim)->to_repeat;
        HB_EACH (first, run->cases) {
            HB_EACH (other, wanted) {
                if (other == first) {
                    plan_repeat(arena, first, claim, repeats);
                }
            }
        }
    }
    /* A resumed run has staged only the rows of the cases that were pending. */
    hb_cases unstaged = {0};
    HB_EACH (repeat, *repeats) {
        if (repeat->plan.program || access(hb_staged_path(arena, scratch, repeat), F_OK) != 0) {
            HB_ADD(arena, unstaged, repeat);
        }
    }
    return hb_prepare_again(arena, scratch, unstaged);
}
