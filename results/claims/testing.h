/* A constructed reproduction of one claim, for the tests of results/ and plots/. */
#pragma once

#include "results/records.h"
#include "results/testing.h"

typedef struct {
    hb_arena *arena;
    json_t *paper, *claim, *cases;
} hb_study;

static inline hb_study hb_study_begin(hb_arena *arena, const char *claim) {
    const hb_study study = {arena, hb_parsed(arena, "{'name': 'p', 'scale': 'full', 'claims': []}"),
                            hb_parsed(arena, claim), hb_parsed(arena, "[]")};
    json_array_append(json_object_get(study.paper, "claims"), study.claim);
    return study;
}

static inline json_t *hb_study_run(const hb_study *study) {
    json_t *run = hb_parsed(study->arena, "{'hosts': [{'cpu': {'usable_cores': 8}}]}");
    json_object_update_new(run,
                           json_pack("{s{s[O]} sO}", "plan", "papers", study->paper, "cases", study->cases));
    return run;
}

/* Three quarters of each sample go to the phase `map`. */
static inline json_t *hb_study_append(const hb_study *study, json_t *record, int processes, double least,
                                      double most, const char *fields) {
    json_t *timings = json_array();
    json_object_update_recursive(record, hb_parsed(study->arena, fields));
    for (int i = 0; i < processes; i++) {
        const double seconds = least + (most - least) * i / 5;
        json_array_append_new(timings,
                              json_pack("{si sf s{sf sf} sO*}", "process", i, "seconds", seconds,
                                        "phase_seconds", "map", 0.75 * seconds, "reduce", 0.25 * seconds,
                                        "energy", json_object_get(record, "energy")));
    }
    json_object_update_new(
        record, json_pack("{so si}", "timings", timings, "case_id", (int)json_array_size(study->cases) + 1));
    assert_ok(hb_record_summarise(record));
    json_array_append(study->cases, record);
    return record;
}

/* A case of one sample, or of none if that is 0. It is `ok` unless `fields` says otherwise. */
static inline json_t *hb_study_add(const hb_study *study, const char *variant, int rows, double seconds,
                                   const char *fields) {
    json_t *record =
        hb_parsed(study->arena, "{'algorithm': 'kmeans', 'dataset': 'blobs', 'n_cols': 4, 'seed': 1,"
                                "'ranks': 1, 'params': {'k': 8}, 'plan': {'paper': 'p'}, 'status': 'ok',"
                                "'phases': [{'name': 'map'}, {'name': 'reduce'}],"
                                "'per_rank': [{'hostname': 'a'}]}");
    json_object_update_new(record,
                           json_pack("{ss si so so}", "variant", variant, "n_rows", rows, "data_hash",
                                     json_sprintf("%d", rows), "problem_id", json_sprintf("%d", rows)));
    return hb_study_append(study, record, seconds > 0, seconds, seconds, fields);
}

/* The case again in six processes, whose times rise evenly from `least` to `most`. */
static inline void hb_study_repeat(const hb_study *study, const json_t *first, double least, double most,
                                   const char *fields) {
    json_t *record;
    assert_ok(hb_json_own(study->arena, json_deep_copy(first), &record));
    json_object_set(json_object_get(record, "plan"), "repeats", json_object_get(first, "case_id"));
    hb_study_append(study, record, 6, least, most, fields);
}
