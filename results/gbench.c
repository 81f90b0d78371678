/* A run in the JSON format of Google Benchmark, for its tools. */
#include "results/case.h"
#include "results/exchange.h"
#include "results/statistics.h"

/* Nothing in it depends on the run's other cases, or on where the data was kept. */
static hb_status name_case(hb_arena *arena, const json_t *record, char **name) {
    const char *dataset, *design = hb_case_design(record);
    const int length = hb_case_dataset_stem(record, &dataset);
    HB_TRY(hb_arena_printf(arena, name, "%s/%.*s/%.0fx%.0f/%.8s/%s%s%s/threads:%.0f",
                           hb_json_text(record, "algorithm"), length, dataset,
                           hb_json_number(record, "n_rows"), hb_json_number(record, "n_cols"),
                           hb_json_text(record, "problem_id"), hb_json_text(record, "variant"),
                           *design ? ":" : "", design, hb_json_number(record, "threads")));
    const struct {
        const char *name;
        double value, usual;
    } parts[] = {{"ranks", hb_json_number(record, "ranks"), 1},
                 {"gpu", hb_json_number(json_object_get(record, "plan"), "gpu"), 0},
                 {"cap", hb_json_number(record, "device_memory"), 0}};
    for (size_t i = 0; i < HB_COUNT(parts); i++) {
        if (parts[i].value > parts[i].usual) {
            HB_TRY(hb_arena_printf(arena, name, "%s/%s:%.0f", *name, parts[i].name, parts[i].value));
        }
    }
    return HB_OK;
}

/* compare.py needs a cpu_time, and prints whole units, hence microseconds. Takes `own` over. */
static void add_entry(json_t *benchmarks, json_t *common, double seconds, json_t *own) {
    json_object_update_missing(own, common);
    json_object_update_new(own, json_pack("{sf sf ss}", "real_time", 1e6 * seconds, "cpu_time", 1e6 * seconds,
                                          "time_unit", "us"));
    json_array_append_new(benchmarks, own);
}

/* Cases of one name, which two experiments of a suite can give, pool their samples. */
static hb_status add_family(json_t *benchmarks, const char *name, int family, const json_t *cases) {
    HB_SCOPED_ARENA(scratch);
    const json_t *first = json_array_get(cases, 0);
    json_t *timings, *common;
    char *label, *params;
    HB_TRY(hb_json_own(&scratch, json_array(), &timings));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_array_extend(timings, json_object_get(json_array_get(cases, i), "timings"));
    }
    const int count = (int)json_array_size(timings);
    HB_TRY(hb_json_dump(&scratch, json_object_get(first, "params"), &params));
    HB_TRY(hb_arena_printf(&scratch, &label, "%s %s", hb_json_text(first, "dataset"), params));
    HB_TRY(hb_json_own(&scratch,
                       json_pack("{si si ss si si ss}", "family_index", family, "per_family_instance_index",
                                 0, "run_name", name, "repetitions", count, "threads", 1, "label", label),
                       &common));
    double *samples;
    HB_TRY(HB_NEW(&scratch, samples, count));
    for (int i = 0; i < count; i++) {
        samples[i] = hb_json_number(json_array_get(timings, i), "seconds");
        add_entry(benchmarks, common, samples[i],
                  json_pack("{ss ss si si}", "name", name, "run_type", "iteration", "repetition_index", i,
                            "iterations", 1));
    }
    add_entry(benchmarks, common, hb_summarise(samples, count).median,
              json_pack("{ss+ ss ss ss si}", "name", name, "_median", "run_type", "aggregate",
                        "aggregate_name", "median", "aggregate_unit", "time", "iterations", count));
    return HB_OK;
}

static json_t *context_of(const json_t *run) {
    const json_t *host = hb_run_host(run);
    return json_pack("{ss ss ss sO* si ss ss ss}", "date", hb_json_text(run, "started_at"), "host_name",
                     hb_json_text(host, "hostname"), "executable", "hetbench", "num_cpus",
                     json_object_get(json_object_get(host, "cpu"), "threads"), "json_schema_version", 1,
                     "run_id", hb_json_text(run, "run_id"), "tag", hb_json_text(run, "tag"), "git_commit",
                     hb_json_text(run, "git_commit"));
}

hb_status hb_export_gbench(hb_arena *arena, const json_t *run, json_t **document, int64_t *left_out) {
    HB_SCOPED_ARENA(scratch);
    json_t *cases, *families;
    HB_TRY(hb_cases_standing(&scratch, run, &cases));
    HB_TRY(hb_json_own(&scratch, json_object(), &families));
    *left_out = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i);
        if (hb_case_counts(record) && hb_json_number(record, "seconds") > 0) {
            char *name;
            HB_TRY(name_case(&scratch, record, &name));
            hb_group_add(families, name, record);
        } else {
            ++*left_out;
        }
    }
    HB_TRY(hb_json_own(arena, json_pack("{so s[]}", "context", context_of(run), "benchmarks"), document));
    const char *name;
    int family = 0;
    json_object_foreach(families, name, cases) {
        HB_TRY(add_family(json_object_get(*document, "benchmarks"), name, family++, cases));
    }
    return HB_OK;
}
