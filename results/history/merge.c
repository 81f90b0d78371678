#include "results/history/merge.h"

#include "results/history/timeline.h"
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

static const char *hardware_of(hb_arena *arena, const hb_run_record *run) {
    (void)arena;
    return hb_or(hb_run_host(run)->hardware_id, "");
}

const char *hb_run_commit(const hb_run_record *run) {
    HB_EACH (one, run->cases) {
        if (one->command && one->code_commit) {
            return one->code_commit;
        }
    }
    return run->git_commit;
}

/* Where the sources were edited, or came without a checkout, only the programs themselves tell them apart. */
static const char *version_of(hb_arena *arena, const char *commit, const char *program) {
    return commit && !strstr(commit, "-dirty") ? commit : hb_join(arena, commit, " ", program);
}

static const char *commit_of(hb_arena *arena, const hb_run_record *run) {
    hb_texts versions = {0};
    HB_EACH (one, run->cases) {
        const bool is_own = !one->command || (!one->code_commit && hb_case_is_contender(one));
        hb_texts_include(
            arena, &versions,
            is_own ? version_of(arena, hb_or(one->code_commit, run->git_commit), hb_run_build_id(run))
                   : version_of(arena, one->code_commit, one->code_id));
    }
    return hb_join_all(arena, versions, " ");
}

static const char *id_of(hb_arena *arena, const hb_run_record *run) {
    (void)arena;
    return run->run_id;
}

static hb_runs oldest_first(hb_arena *arena, hb_runs runs) {
    hb_runs in_order = {0};
    HB_EACH (run, runs) {
        size_t place = in_order.count;
        HB_ADD(arena, in_order, run);
        for (; place > 0 && strcmp(in_order.items[place - 1]->started_at, run->started_at) > 0; place--) {
            in_order.items[place] = in_order.items[place - 1];
        }
        in_order.items[place] = run;
    }
    return in_order;
}

hb_run_groups hb_runs_by_machine(hb_arena *arena, hb_runs runs) {
    return group_by(arena, oldest_first(arena, runs), machine_of);
}

hb_run_groups hb_runs_by_hardware(hb_arena *arena, hb_runs runs) {
    return group_by(arena, oldest_first(arena, runs), hardware_of);
}

void hb_sort_commits(hb_run_groups commits, hb_texts order) {
    HB_SCOPED_ARENA(scratch);
    const hb_map ranks = hb_commit_order(&scratch, order, (hb_texts){0});
    size_t *sorted = hb_allocate(&scratch, commits.count, sizeof *sorted), rank = 0;
    for (size_t i = 0; i < commits.count; i++) {
        hb_run_group *group = commits.items[i];
        const size_t *known = hb_map_get(&ranks, hb_or(hb_run_commit(&group->merged), ""));
        size_t place = i;
        for (rank = known ? *known : rank; place > 0 && sorted[place - 1] > rank; place--) {
            sorted[place] = sorted[place - 1];
            commits.items[place] = commits.items[place - 1];
        }
        sorted[place] = rank;
        commits.items[place] = group;
    }
}

hb_run_groups hb_runs_by_commit(hb_arena *arena, hb_runs runs) {
    return group_by(arena, runs, commit_of);
}

hb_run_groups hb_runs_apart(hb_arena *arena, hb_runs runs) {
    return group_by(arena, runs, id_of);
}
