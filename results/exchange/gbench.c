/* A run in the JSON format of Google Benchmark, for its tools. */
#include "results/exchange/exchange.h"
#include "results/json.h"
#include "results/statistics/summary.h"

#include <inttypes.h>

/* Nothing in it depends on the run's other cases, or on where the data was kept. */
static const char *name_of(hb_arena *arena, const hb_case *one) {
    const char *name = hb_join(arena, one->workload, "/", hb_case_dataset_stem(arena, one));
    if (one->n_rows > 0) {
        name = hb_format(arena, "%s/%" PRId64 "x%" PRId64, name, one->n_rows, one->n_cols);
    }
    const char *variant = hb_join(arena, one->variant, ":", hb_case_design(one));
    HB_EACH (param, one->tuning) {
        variant = hb_join(arena, variant, ":", hb_value_typed(arena, hb_values_get(one->params, param)));
    }
    name = hb_format(arena, "%s/%.8s/%s/threads:%" PRId64, name, hb_or(one->problem_id, ""), variant,
                     one->threads);
    const struct {
        const char *name;
        int64_t value, usual;
    } parts[] = {{"ranks", one->ranks, 1}, {"gpu", one->plan.gpu, 0}, {"cap", one->device_memory, 0}};
    for (size_t i = 0; i < HB_COUNT(parts); i++) {
        if (parts[i].value > parts[i].usual) {
            name = hb_format(arena, "%s/%s:%" PRId64, name, parts[i].name, parts[i].value);
        }
    }
    return name;
}

/* compare.py needs a cpu_time, and prints whole units, hence microseconds. */
static hb_value entry(hb_arena *arena, hb_values own, hb_values common, double seconds) {
    hb_values_update(arena, &own, common);
    hb_values_update(arena, &own,
                     HB_VALUES(arena, hb_real("real_time", 1e6 * seconds), hb_real("cpu_time", 1e6 * seconds),
                               hb_text("time_unit", "us")));
    return hb_object(NULL, own);
}

/* Cases of one name, which two experiments of a suite can give, pool their samples. */
static void add_family(hb_arena *arena, const char *name, int64_t family, hb_cases cases,
                       hb_values *benchmarks) {
    hb_reals samples = {0};
    HB_EACH (one, cases) {
        HB_EACH (sample, one->outcome.timings) {
            HB_ADD(arena, samples, sample->seconds);
        }
    }
    const int64_t count = (int64_t)samples.count;
    const char *label = hb_join(arena, cases.items[0]->dataset, " ",
                                hb_json_line(arena, hb_object(NULL, cases.items[0]->params)));
    const hb_values common =
        HB_VALUES(arena, hb_integer("family_index", family), hb_integer("per_family_instance_index", 0),
                  hb_text("run_name", name), hb_integer("repetitions", count), hb_integer("threads", 1),
                  hb_text("label", label));
    for (int64_t i = 0; i < count; i++) {
        const hb_values own = HB_VALUES(arena, hb_text("name", name), hb_text("run_type", "iteration"),
                                        hb_integer("repetition_index", i), hb_integer("iterations", 1));
        HB_ADD(arena, *benchmarks, entry(arena, own, common, samples.items[i]));
    }
    const hb_values own = HB_VALUES(arena, hb_text("name", hb_format(arena, "%s_median", name)),
                                    hb_text("run_type", "aggregate"), hb_text("aggregate_name", "median"),
                                    hb_text("aggregate_unit", "time"), hb_integer("iterations", count));
    HB_ADD(arena, *benchmarks, entry(arena, own, common, hb_summarise(samples.items, count).median));
}

hb_values hb_export_gbench(hb_arena *arena, const hb_run_record *run, int64_t *left_out) {
    const hb_cases standing = hb_run_standing_cases(arena, run);
    hb_map families = {0};
    *left_out = 0;
    HB_EACH (one, standing) {
        if (hb_case_counts(one) && one->outcome.seconds > 0 && !one->outcome.disturbed) {
            hb_group_add(arena, &families, name_of(arena, one), one);
        } else {
            ++*left_out;
        }
    }
    hb_values benchmarks = {0};
    for (size_t i = 0; i < families.count; i++) {
        add_family(arena, families.items[i]->key, (int64_t)i, hb_group(families.items[i]->value),
                   &benchmarks);
    }
    const hb_host *host = hb_run_host(run);
    const hb_values context =
        HB_VALUES(arena, hb_text("date", run->started_at), hb_text("host_name", hb_or(host->hostname, "")),
                  hb_text("executable", "hetbench"), hb_integer("num_cpus", hb_max(host->cpu.threads, 1)),
                  hb_integer("json_schema_version", 1), hb_text("run_id", run->run_id),
                  hb_text("tag", hb_or(run->tag, "")), hb_text("git_commit", hb_or(run->git_commit, "")));
    return HB_VALUES(arena, hb_object("context", context), hb_array_of("benchmarks", benchmarks));
}
