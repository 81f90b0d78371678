#include "harness/plan/cases.h"

#include "core/system/git.h"
#include "harness/machine/build.h"
#include "harness/machine/meters/energy.h"
#include "harness/plan/code.h"
#include "harness/suites/experiment.h"
#include "harness/workloads/builtin/cases.h"
#include "harness/workloads/builtin/staging.h"
#include "harness/workloads/program/benchmarks.h"
#include "harness/workloads/program/cases.h"
#include "results/json.h"
#include "results/model/record.h"

/* `heads` keeps each folder's commit, since asking git takes two processes. */
static const char *commit_of(hb_arena *arena, const hb_experiment *experiment, const hb_case *one,
                             hb_map *heads) {
    if (hb_is_set(experiment, HB_SET_COMMIT) || !one->command) {
        return hb_or(hb_setting_text(experiment, HB_SET_COMMIT), hb_git_commit);
    }
    hb_map_entry *head = hb_map_at(arena, heads, hb_experiment_folder(arena, experiment));
    if (!head->value) {
        const char *commit = hb_git_head(arena, head->key);
        head->value = (char *)(commit ? commit : hb_or(hb_git_head(arena, "."), ""));
    }
    return *(char *)head->value ? head->value : NULL;
}

/* A list that means nothing to a variant, such as threads to `single`, gives it equal cases. */
static hb_case *first_of_its_kind(hb_arena *arena, hb_map *seen, hb_case *one) {
    HB_SCOPED_ARENA(scratch);
    hb_case bare = *one;
    bare.plan.given_params = (hb_texts){0};
    const char *key = hb_json_line(&scratch, hb_record_value(&scratch, NULL, &hb_case_type, &bare));
    hb_map_entry *entry = hb_map_at(arena, seen, hb_copy_text(arena, key));
    entry->value = entry->value ? entry->value : one;
    return entry->value;
}

hb_status hb_plan_cases(hb_arena *arena, hb_experiments experiments, hb_cases *cases) {
    HB_SCOPED_ARENA(scratch);
    hb_map seen = {0}, heads = {0};
    *cases = (hb_cases){0};
    HB_EACH (experiment, experiments) {
        hb_cases own = {0};
        HB_TRY(hb_experiments_check_variants(experiments, experiment));
        HB_TRY(
            (hb_runs_programs(experiment) ? hb_plan_programs : hb_plan_algorithms)(arena, experiment, &own));
        HB_EACH (one, own) {
            one->code_commit = commit_of(arena, experiment, one, &heads);
            hb_case *first = first_of_its_kind(&scratch, &seen, one);
            if (first == one) {
                HB_ADD(arena, *cases, one);
            }
            if (experiment->name) {
                hb_texts_include(arena, &first->plan.experiments, experiment->name);
            }
        }
    }
    return HB_OK;
}

hb_status hb_plan_one_case(hb_arena *arena, hb_experiment *settings, const char *why_one, hb_case **one) {
    const hb_experiments experiments = {&settings, .count = 1};
    hb_cases cases;
    HB_TRY(hb_experiments_check_params(experiments, settings->of[HB_SET_PARAM]));
    HB_TRY(hb_plan_cases(arena, experiments, &cases));
    *one = cases.count == 1 ? cases.items[0] : NULL;
    return *one ? HB_OK
                : HB_FAIL(HB_BAD_INPUT, "%s, and these options make %zu; lists are for `run`", why_one,
                          cases.count);
}

hb_status hb_stage_cases(hb_arena *arena, const char *scratch, hb_cases cases) {
    HB_TRY(hb_stage_data(arena, scratch, cases));
    HB_EACH (one, cases) {
        HB_TRY(hb_case_is(one, HB_CASE_SKIPPED)
                   ? HB_OK
                   : hb_meters_check(&(hb_meter_options){.power_sensor = one->plan.power_sensor}));
    }
    return HB_OK;
}

hb_status hb_prepare_cases(hb_arena *arena, const char *scratch, hb_experiments experiments,
                           hb_cases *cases) {
    hb_map files = {0};
    HB_TRY(hb_run_builds(experiments, NULL));
    HB_TRY(hb_find_benchmarks(arena, cases, NULL));
    HB_EACH (one, *cases) {
        one->code_id = hb_code_id(arena, one, &files);
    }
    return hb_stage_cases(arena, scratch, *cases);
}

hb_status hb_prepare_again(hb_arena *arena, const char *scratch, hb_cases cases) {
    hb_map files = {0};
    HB_EACH (one, cases) {
        if (one->plan.program && !hb_same(one->code_id, hb_code_id(arena, one, &files))) {
            return HB_FAIL(HB_BAD_INPUT, "the program %s has changed since the run began; start a new run",
                           one->variant);
        }
    }
    return hb_stage_cases(arena, scratch, cases);
}
