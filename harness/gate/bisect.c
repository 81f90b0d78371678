#include "harness/gate/bisect.h"

#include "core/system/git.h"
#include "harness/gate/sides.h"
#include "harness/gate/summary.h"
#include "harness/workloads/program/benchmarks.h"
#include "plots/names.h"

/* A case that regressed between the two ends, and by how much. Only these are gated on the way. */
typedef struct {
    hb_case *planned;
    const char *metric;
    double log_ratio;
} regression;

typedef struct {
    hb_gate model;
    hb_experiments experiments;
    const char *folder; /* of the commit that is being tried */
    HB_LIST(regression) regressions;
} search;

static hb_status gate_commit(const search *state, const char *commit, hb_cases cases, hb_gate *gate) {
    *gate = state->model;
    hb_gate_party *candidate = &gate->sides[HB_CANDIDATE];
    HB_TRY(hb_checkout_open(gate->arena, state->experiments, state->folder, commit, candidate));
    HB_TRY(hb_run_builds(state->experiments, candidate->checkout));
    HB_EACH (one, cases) {
        HB_TRY(hb_gate_add(gate, one));
    }
    HB_TRY(hb_gate_check_sides(gate));
    gate->deadline = hb_now() + gate->budget;
    return hb_gate_measure(gate);
}

static const char *sentence_of(const hb_gate *gate, const hb_gate_case *one) {
    return hb_format(gate->arena, "%s %s: %s", one->planned->workload,
                     hb_case_label(gate->arena, NULL, one->planned), hb_gate_sentence(gate->arena, one));
}

/* How much worse a case has become, as a logarithm, if it has regressed; else NaN. */
static double regression_of(const hb_gate_case *one) {
    return one->verdict == HB_GATE_REGRESSION ? one->telling->test.change.median
           : one->verdict == HB_GATE_BROKEN && hb_case_is(one->planned, HB_CASE_TIMEOUT) ? INFINITY
                                                                                         : NAN;
}

/* A gate that stays undecided still tells the two levels apart, if its whole interval lies on one side of the
 * midpoint between them. */
static hb_commit_state state_of(const hb_gate_case *one, regression known) {
    if (one->verdict == HB_GATE_PASS || !isnan(regression_of(one))) {
        return one->verdict == HB_GATE_PASS ? HB_COMMIT_GOOD : HB_COMMIT_BAD;
    }
    HB_EACH (metric, one->metrics) {
        const hb_summary change = metric->test.change;
        if (hb_gate_compared(one->verdict) && hb_same(metric->name, known.metric)) {
            return change.low > known.log_ratio / 2    ? HB_COMMIT_BAD
                   : change.high < known.log_ratio / 2 ? HB_COMMIT_GOOD
                                                       : HB_COMMIT_UNTESTABLE;
        }
    }
    return HB_COMMIT_UNTESTABLE;
}

static hb_commit_trial try_commit(const search *state, const char *commit) {
    hb_arena *arena = state->model.arena;
    hb_cases cases = {0};
    HB_EACH (known, state->regressions) {
        HB_ADD(arena, cases, known.planned);
    }
    hb_gate gate;
    if (gate_commit(state, commit, cases, &gate) != HB_OK) {
        return (hb_commit_trial){commit, HB_COMMIT_UNTESTABLE, .detail = hb_copy_text(arena, hb_error())};
    }
    hb_commit_trial trial = {.commit = commit};
    for (size_t i = 0; i < cases.count && trial.state != HB_COMMIT_BAD; i++) {
        const hb_commit_state own = state_of(gate.cases.items[i], state->regressions.items[i]);
        if (!trial.state || own != HB_COMMIT_GOOD) {
            const double share =
                fmin(regression_of(gate.cases.items[i]) / state->regressions.items[i].log_ratio, 1);
            trial = (hb_commit_trial){commit, own, sentence_of(&gate, gate.cases.items[i]), share};
        }
    }
    return trial;
}

static void note(hb_arena *arena, hb_commit_trial trial, hb_bisection *found) {
    static const char *const words[] = {
        [HB_COMMIT_GOOD] = "good", [HB_COMMIT_BAD] = "bad", [HB_COMMIT_UNTESTABLE] = "passed over"};
    HB_ADD(arena, found->trials, trial);
    found->explained = trial.state == HB_COMMIT_BAD ? trial.share : found->explained;
    hb_tell("%.12s is %s: %s", trial.commit, words[trial.state], trial.detail);
}

static hb_status find_regressions(search *state, const char *bad, hb_cases cases, hb_bisection *found) {
    hb_gate gate;
    HB_TRY(gate_commit(state, bad, cases, &gate));
    const hb_gate_case *unsettled = NULL;
    for (size_t i = 0; i < cases.count; i++) {
        const hb_gate_case *one = gate.cases.items[i];
        if (!isnan(regression_of(one))) {
            HB_ADD(gate.arena, state->regressions, {cases.items[i], one->telling->name, regression_of(one)});
            if (!found->trials.count) {
                note(gate.arena, (hb_commit_trial){bad, HB_COMMIT_BAD, sentence_of(&gate, one), 1}, found);
            }
        } else if (one->verdict != HB_GATE_PASS && one->verdict != HB_GATE_SKIPPED) {
            unsettled = one;
        }
    }
    return state->regressions.count ? HB_OK
           : unsettled
               ? HB_FAIL(HB_FAILED, "no regression was confirmed at %.12s: %s", bad,
                         sentence_of(&gate, unsettled))
               : HB_FAIL(HB_BAD_INPUT, "%.12s passes the gate against %.12s, so there is nothing to find",
                         bad, found->last_good);
}

/* The untried position in [first, beyond) that is nearest to its middle, or `beyond`. */
static size_t next_to_try(const hb_commit_state *states, size_t first, size_t beyond) {
    size_t best = beyond;
    const double middle = ((double)first + (double)beyond - 1) / 2;
    for (size_t i = first; i < beyond; i++) {
        if (!states[i] && (best == beyond || fabs((double)i - middle) < fabs((double)best - middle))) {
            best = i;
        }
    }
    return best;
}

hb_status hb_bisect(const hb_gate *model, hb_experiments experiments, hb_cases cases, const char *folder,
                    const char *good, const char *bad, hb_bisection *found) {
    hb_arena *arena = model->arena;
    search state = {*model, experiments, .folder = hb_format(arena, "%s/candidate", folder)};
    hb_gate_party *baseline = &state.model.sides[HB_BASELINE];
    hb_texts commits;
    state.model.quiet = state.model.accept_answers = true;
    HB_TRY(hb_checkout_open(arena, experiments, hb_format(arena, "%s/baseline", folder), good, baseline));
    *found = (hb_bisection){.root = baseline->checkout->root, .last_good = baseline->commit};
    HB_TRY(hb_git_resolve(arena, found->root, bad, &bad));
    HB_TRY(hb_git_between(arena, found->root, baseline->commit, bad, &commits));
    if (!commits.count) {
        return HB_FAIL(HB_BAD_INPUT, "GOOD and BAD are the same commit");
    }
    HB_TRY(hb_run_builds(experiments, baseline->checkout));
    hb_texts folders = {0}; /* the user's own copy is not built */
    HB_EACH (one, cases) {
        HB_ADD(arena, folders,
               one->plan.program ? hb_in_checkout(arena, baseline->checkout, one->plan.program->folder)
                                 : NULL);
    }
    HB_TRY(hb_find_benchmarks(arena, &cases, folders.items));
    HB_TRY(find_regressions(&state, bad, cases, found));

    hb_commit_state *states = hb_allocate(arena, commits.count, sizeof *states);
    size_t first = 0, first_bad = commits.count - 1; /* the commits before `first` are good */
    for (size_t next; (next = next_to_try(states, first, first_bad)) < first_bad;) {
        const hb_commit_trial trial = try_commit(&state, commits.items[next]);
        note(arena, trial, found);
        states[next] = trial.state;
        first = trial.state == HB_COMMIT_GOOD ? next + 1 : first;
        first_bad = trial.state == HB_COMMIT_BAD ? next : first_bad;
    }
    found->last_good = first ? commits.items[first - 1] : found->last_good;
    found->suspects = (hb_texts){commits.items + first, .count = first_bad + 1 - first};
    return HB_OK;
}
