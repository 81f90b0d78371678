#include "results/model/identity.h"

#include "core/number.h"

#include <inttypes.h>
#include <xxhash.h>

/* 2 and 2.0 must give one text. */
static const char *assignment(hb_arena *arena, hb_value param) {
    char number[HB_REAL_TEXT];
    return hb_format(arena, "%s=%s", param.name,
                     isnan(hb_value_number(param)) ? hb_value_typed(arena, param)
                                                   : hb_format_real(hb_value_number(param), number));
}

/* Stored runs hold these ids, so the text that is hashed can never change. */
void hb_identify_problem(hb_arena *arena, hb_case *one, hb_values neutral, bool sparse) {
    const char *text = hb_format(arena, "%s %s %" PRId64 "%s", one->workload, hb_or(one->data_hash, "-"),
                                 one->seed, sparse ? " sparse" : "");
    HB_EACH (param, one->params) {
        if (!hb_is_tuning(one, param.name) && !hb_value_equal(param, hb_values_get(neutral, param.name))) {
            text = hb_join(arena, text, " ", assignment(arena, param));
        }
    }
    one->problem_id = hb_format(arena, "%016" PRIx64, (uint64_t)XXH64(text, strlen(text), 0));
}

/* With `shared`, only among the parameters that both have. */
static const char *differing_param(const hb_case *a, const hb_case *b, hb_texts may_differ, bool shared) {
    HB_EACH (param, a->params) {
        const hb_value other = hb_values_get(b->params, param.name);
        if (!hb_is_tuning(a, param.name) && !hb_texts_have(may_differ, param.name) &&
            !(shared && other.kind == HB_VALUE_NULL) && !hb_value_equal(param, other)) {
            return param.name;
        }
    }
    return NULL;
}

bool hb_same_problem(const hb_case *a, const hb_case *b, hb_texts may_differ) {
    return hb_same(a->problem_id, b->problem_id) ||
           (may_differ.count && hb_same(a->workload, b->workload) && hb_same(a->data_hash, b->data_hash) &&
            a->seed == b->seed && !differing_param(a, b, may_differ, false));
}

const char *hb_problem_difference(const hb_case *a, const hb_case *b) {
    const hb_texts none = {0};
    const char *name = hb_or(differing_param(a, b, none, true), a->seed == b->seed ? NULL : "seed");
    return hb_or(name, hb_or(differing_param(a, b, none, false), differing_param(b, a, none, false)));
}

bool hb_answers_differ(const hb_case *a, const hb_case *b) {
    return a->revision == b->revision && !hb_case_is_contender(a) && !hb_case_is_contender(b) &&
           a->outcome.signature && b->outcome.signature &&
           !hb_signatures_agree(a->outcome.signature, b->outcome.signature);
}

const char *hb_implementation_key(hb_arena *arena, const hb_case *one) {
    const char *key = hb_format(arena, "%s/%s/%" PRId64 "/%s", hb_or(one->problem_id, ""), one->variant,
                                one->device_memory, hb_or(hb_case_design(one), ""));
    HB_EACH (name, one->tuning) {
        key = hb_join(arena, key, "/", assignment(arena, hb_values_get(one->params, name)));
    }
    return key;
}

/* Machines differ in cores and GPUs, and so in what a suite's defaults become. Each round of pairing asks
 * for one part fewer of the placement to be equal. */
typedef enum { ANY_PLACEMENT, SAME_RANKS, SAME_THREADS, SAME_DEVICE } likeness;

static const char *key_of(hb_arena *arena, const hb_case *one, likeness asked) {
    return hb_format(arena, "%s/%" PRId64 "/%" PRId64 "/%s", hb_implementation_key(arena, one),
                     asked >= SAME_RANKS ? one->ranks : 0, asked >= SAME_THREADS ? one->threads : 0,
                     asked >= SAME_DEVICE ? hb_or(one->device, "") : "");
}

const char *hb_case_key(hb_arena *arena, const hb_case *one) {
    return key_of(arena, one, SAME_DEVICE);
}

hb_map hb_cases_by_problem(hb_arena *arena, hb_cases cases) {
    hb_map problems = {0};
    HB_EACH (one, cases) {
        if (one->problem_id) {
            hb_group_add(arena, &problems, one->problem_id, one);
        }
    }
    return problems;
}

/* The positions, in each of the two lists, of the unpaired cases that have one key. */
typedef struct {
    HB_LIST(size_t) positions[2];
} candidates;

hb_case **hb_pair_cases(hb_arena *arena, hb_cases a, hb_cases b) {
    hb_case **partners = hb_allocate(arena, a.count, sizeof(void *));
    bool *taken = hb_allocate(arena, b.count, sizeof *taken);
    for (int asked = SAME_DEVICE; asked >= ANY_PLACEMENT; asked--) {
        HB_SCOPED_ARENA(scratch);
        hb_map alike = {0};
        for (size_t i = 0; i < a.count + b.count; i++) {
            const bool of_b = i >= a.count;
            const size_t position = of_b ? i - a.count : i;
            const hb_case *one = (of_b ? b : a).items[position];
            if (one->problem_id && (of_b ? !taken[position] : !partners[position])) {
                candidates *found =
                    hb_map_ensure(&scratch, &alike, key_of(&scratch, one, asked), sizeof *found);
                HB_ADD(&scratch, found->positions[of_b], position);
            }
        }
        HB_EACH (entry, alike) {
            const candidates *found = entry->value;
            const size_t in_a = found->positions[0].count, in_b = found->positions[1].count;
            /* Unequal counts of threads or ranks are paired only where there is no choice. */
            for (size_t i = 0; i < in_a && i < in_b && (asked >= SAME_THREADS || in_a + in_b == 2); i++) {
                partners[found->positions[0].items[i]] = b.items[found->positions[1].items[i]];
                taken[found->positions[1].items[i]] = true;
            }
        }
    }
    return partners;
}
