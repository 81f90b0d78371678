#include "results/history/merge.h"

#include "results/model/identity.h"

/* A wrong answer hides an older right one; a skipped case does not. */
static void merge(hb_arena *arena, hb_run_group *group) {
    hb_map newest = {0};
    HB_EACH (run, group->runs) {
        HB_EACH (one, hb_run_standing_cases(arena, run)) {
            if (!hb_case_is(one, HB_CASE_SKIPPED) && !hb_case_is(one, HB_CASE_PENDING)) {
                hb_map_at(arena, &newest, hb_case_key(arena, one))->value = one;
            }
        }
        group->merged = *run;
    }
    group->merged.cases = (hb_cases){0};
    HB_EACH (entry, newest) {
        HB_ADD(arena, group->merged.cases, entry->value);
    }
}

static hb_run_groups group_by(hb_arena *arena, hb_runs runs,
                              const char *(*key_of)(hb_arena *arena, const hb_run_record *run)) {
    hb_map keys = {0};
    hb_run_groups groups = {0};
    HB_EACH (run, runs) {
        hb_run_group *group = hb_map_ensure(arena, &keys, key_of(arena, run), sizeof *group);
        HB_ADD(arena, group->runs, run);
    }
    HB_EACH (entry, keys) {
        merge(arena, entry->value);
        HB_ADD(arena, groups, entry->value);
    }
    return groups;
}

static const char *machine_of(hb_arena *arena, const hb_run_record *run) {
    (void)arena;
    return hb_or(hb_run_host(run)->machine_id, "");
}

/* Where the sources were edited, or came without a checkout, only the program itself tells them apart. */
static const char *commit_of(hb_arena *arena, const hb_run_record *run) {
    const bool exact = run->git_commit && !strstr(run->git_commit, "-dirty");
    return hb_join(arena, run->git_commit, " ", exact ? NULL : hb_run_build_id(run));
}

static const char *id_of(hb_arena *arena, const hb_run_record *run) {
    (void)arena;
    return run->run_id;
}

hb_run_groups hb_runs_by_machine(hb_arena *arena, hb_runs runs) {
    hb_runs in_order = {0};
    HB_EACH (run, runs) {
        size_t place = in_order.count;
        HB_ADD(arena, in_order, run);
        for (; place > 0 && strcmp(in_order.items[place - 1]->started_at, run->started_at) > 0; place--) {
            in_order.items[place] = in_order.items[place - 1];
        }
        in_order.items[place] = run;
    }
    return group_by(arena, in_order, machine_of);
}

hb_run_groups hb_runs_by_commit(hb_arena *arena, hb_runs runs) {
    return group_by(arena, runs, commit_of);
}

hb_run_groups hb_runs_apart(hb_arena *arena, hb_runs runs) {
    return group_by(arena, runs, id_of);
}
