/* A constructed reproduction of one claim, for the tests of results/ and plots/. */
#pragma once

#include "results/model/identity.h"
#include "results/statistics/estimate.h"
#include "results/tests/testing.h"

typedef struct {
    hb_arena *arena;
    hb_run_record *run;
    hb_paper *paper;
    hb_claim *claim;
} hb_study;

static inline hb_study hb_study_begin(hb_arena *arena, const char *claim) {
    hb_run_record *run =
        hb_changed(arena, &hb_run_record_type, NULL,
                   "{'run_id': 'r', 'started_at': 't', 'plan': {'papers': [{'name': 'p', 'scale': 'full'}]},"
                   "'hosts': [{'machine_id': 'm', 'hardware_id': 'h', 'cpu': {'usable_cores': 8}}]}");
    const hb_claim *blank = hb_changed(arena, &hb_claim_type, NULL, "{'id': 'c'}");
    const hb_study study = {arena, run, run->plan.papers.items[0],
                            hb_changed(arena, &hb_claim_type, blank, claim)};
    HB_ADD(arena, study.paper->claims, study.claim);
    return study;
}

/* Lays the fields of a JSON object over those of the claim. */
static inline void hb_study_amend(const hb_study *study, const char *fields) {
    *study->claim = *(hb_claim *)hb_changed(study->arena, &hb_claim_type, study->claim, fields);
}

/* Three quarters of each sample go to the phase `map`. */
static inline hb_case *hb_study_append(const hb_study *study, hb_case *one, int processes, double least,
                                       double most) {
    hb_arena *arena = study->arena;
    one->outcome.timings = (hb_samples){0};
    for (int i = 0; i < processes; i++) {
        hb_sample_record *sample = HB_RECORD(arena, hb_sample_record);
        sample->process = i;
        sample->seconds = least + (most - least) * i / 5;
        sample->phase_seconds = HB_VALUES(arena, hb_real("map", 0.75 * sample->seconds),
                                          hb_real("reduce", 0.25 * sample->seconds));
        sample->energy = one->outcome.energy;
        HB_ADD(arena, one->outcome.timings, sample);
    }
    one->case_id = (int64_t)study->run->cases.count + 1;
    one->plan.paper = study->paper->name;
    hb_outcome_summarise(&one->outcome);
    HB_ADD(arena, study->run->cases, one);
    hb_run_link_repeats(study->run);
    return one;
}

/* A case of one sample, or of none if that is 0. It is `ok` unless `fields` says otherwise. */
static inline hb_case *hb_study_add(const hb_study *study, const char *variant, int rows, double seconds,
                                    const char *fields) {
    hb_arena *arena = study->arena;
    hb_case *one = hb_changed(
        arena, &hb_case_type, NULL,
        "{'algorithm': 'kmeans', 'dataset': 'blobs', 'variant': '', 'n_cols': 4, 'seed': 1, 'ranks': 1,"
        "'params': {'k': 8}, 'status': 'ok', 'phases': [{'name': 'map'}, {'name': 'reduce'}],"
        "'per_rank': [{'rank': 0, 'hostname': 'a'}]}");
    one->variant = variant;
    one->n_rows = rows;
    one->data_hash = hb_format(arena, "%d", rows);
    one = hb_changed(arena, &hb_case_type, one, fields);
    hb_identify_problem(arena, one, (hb_values){0}, false);
    return hb_study_append(study, one, seconds > 0, seconds, seconds);
}

/* The case again in six processes, whose times rise evenly from `least` to `most`. */
static inline hb_case *hb_study_repeat(const hb_study *study, const hb_case *first, double least, double most,
                                       const char *fields) {
    hb_case *one = hb_changed(study->arena, &hb_case_type, first, fields);
    one->plan.repeats = first->case_id;
    return hb_study_append(study, one, 6, least, most);
}
