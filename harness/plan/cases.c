#include "harness/plan/cases.h"

#include "datasets/dataset.h"
#include "harness/contenders/choice.h"
#include "harness/plan/experiment.h"
#include "harness/plan/params.h"
#include "harness/plan/placement.h"

#include <string.h>
#include <unistd.h>

enum { MOST_CASES = 20000, DEFAULT_SEED = 1 };

/* A point is one choice from each of an experiment's lists, with the parameters beside the other keys. */
typedef struct {
    hb_arena *arena;
    const json_t *experiment;
    json_t *points;
} grid;

/* Gives each point so far every one of the values, if there are any. */
static hb_status cross(grid *all, const char *key, const json_t *values) {
    const size_t count = json_array_size(values), points = json_array_size(all->points);
    if (!count) {
        return HB_OK;
    }
    if (points * count > MOST_CASES) {
        return HB_FAIL(HB_BAD_INPUT, "the lists multiply to more than %d cases", MOST_CASES);
    }
    json_t *crossed;
    HB_TRY(hb_json_own(all->arena, json_array(), &crossed));
    for (size_t i = 0; i < points * count; i++) {
        json_t *point = json_copy(json_array_get(all->points, i / count));
        HB_TRY(hb_json_append(crossed, point));
        HB_TRY(hb_json_set(point, key, json_incref(json_array_get(values, i % count))));
    }
    all->points = crossed;
    return HB_OK;
}

static hb_status cross_setting(grid *all, const char *key) {
    return cross(all, key, json_object_get(all->experiment, key));
}

/* In the table's order, so that the oracle and the baseline come before what is compared with them. */
static hb_status cross_variants(grid *all) {
    const json_t *named = json_object_get(all->experiment, "variant");
    json_t *variants;
    HB_TRY(hb_json_own(all->arena, json_array(), &variants));
    for (const hb_variant *variant = hb_variants; variant->name; variant++) {
        if (named ? hb_json_names(named, variant->name) || hb_json_names(named, "all") : !variant->textbook) {
            HB_TRY(hb_json_append(variants, json_string(variant->name)));
        }
    }
    HB_TRY(hb_contenders_list(all->experiment, variants));
    if (!json_array_size(variants)) {
        json_array_clear(all->points); /* it names only the contenders of other experiments */
    }
    return cross(all, "variant", variants);
}

static hb_status cross_devices(grid *all) {
    const json_t *named = json_object_get(all->experiment, "device");
    if (!hb_json_names(named, "all")) {
        return cross(all, "device", named);
    }
    json_t *devices;
    HB_TRY(hb_json_own(all->arena, json_array(), &devices));
    for (int gpu = 0; gpu < hb_gpus_here(); gpu++) {
        HB_TRY(hb_json_append(devices, json_integer(gpu)));
    }
    return cross(all, "device", devices);
}

static hb_status span(grid *all, const hb_algorithm *algorithm) {
    HB_TRY(hb_json_own(all->arena, json_pack("[{}]"), &all->points));
    HB_TRY(cross_setting(all, "data"));
    HB_TRY(cross_setting(all, "cols"));
    HB_TRY(cross_setting(all, "rows"));
    for (const hb_param_spec *spec = algorithm->params; spec->name; spec++) {
        HB_TRY(
            cross(all, spec->name, json_object_get(json_object_get(all->experiment, "param"), spec->name)));
    }
    HB_TRY(cross_variants(all));
    HB_TRY(cross_setting(all, "ranks"));
    HB_TRY(cross_setting(all, "threads"));
    return cross_devices(all);
}

static hb_status copy_field(json_t *to, const json_t *from, const char *key) {
    return hb_json_copy(to, from, (const char *const[]){key, NULL});
}

/* Equal sources are loaded once, so a source holds only what can change the rows. */
static hb_status describe_source(const json_t *experiment, const json_t *point, hb_role role,
                                 json_t *source) {
    HB_TRY(copy_field(source, point, "data"));
    HB_TRY(copy_field(source, point, "cols"));
    for (const struct argp_option *option = hb_data_option_list; option->name; option++) {
        HB_TRY(copy_field(source, experiment, option->name));
    }
    const char *data = hb_json_text(point, "data");
    const json_t *rows = json_object_get(experiment, "rows");
    if (!hb_dataset_is_generator(data)) {
        return hb_json_set(source, "last-column",
                           json_boolean(role == HB_CLASSIFIER && access(data, F_OK) == 0));
    }
    int64_t most = 0;
    for (size_t i = 0; !strstr(data, "rows=") && i < json_array_size(rows); i++) {
        most = hb_max(most, json_integer_value(json_array_get(rows, i)));
    }
    return hb_json_set(source, "default_rows", json_integer(most));
}

static hb_status describe_case(const grid *all, const hb_algorithm *algorithm, json_t *point,
                               json_t **planned) {
    static const char *const passed_on[] = {"launcher",      "reps",      "sampling-time",
                                            "warm-up-limit", "timeout",   "cpu-watts",
                                            "power-sensor",  "tolerance", NULL};
    const char *name = hb_json_text(point, "variant");
    HB_TRY(hb_json_own(all->arena,
                       json_pack("{ss ss sO* si sO s{s{}}}", "algorithm", algorithm->name, "variant", name,
                                 "contender",
                                 json_object_get(json_object_get(all->experiment, "contender"), name), "seed",
                                 DEFAULT_SEED, "params", point, "plan", "source"),
                       planned));
    const hb_variant *variant;
    hb_problem problem;
    HB_TRY(hb_case_variant(*planned, &variant));
    HB_TRY(hb_case_problem(*planned, &algorithm, &problem));
    HB_TRY(hb_json_set(*planned, "params", hb_params_to_json(&problem.params, variant)));
    HB_TRY(copy_field(*planned, all->experiment, "seed"));

    json_t *plan = json_object_get(*planned, "plan");
    HB_TRY(copy_field(plan, point, "rows"));
    HB_TRY(hb_json_is(all->experiment, "normalize", "none") ? HB_OK
                                                            : copy_field(plan, all->experiment, "normalize"));
    HB_TRY(hb_json_copy(plan, all->experiment, passed_on));
    HB_TRY(describe_source(all->experiment, point, algorithm->role, json_object_get(plan, "source")));
    return hb_place_case(all->experiment, point, variant, *planned);
}

/* A list that means nothing to a variant, such as threads to `single`, gives it equal cases. */
static hb_status add_unless_seen(json_t *cases, json_t *seen, const json_t *experiment, json_t *planned) {
    char *key = json_dumps(planned, JSON_SORT_KEYS | JSON_COMPACT);
    json_t *first = key ? json_object_get(seen, key) : NULL,
           *name = json_object_get(experiment, "experiment");
    const hb_status status = first ? HB_OK : hb_json_set(seen, key, json_incref(planned));
    free(key);
    HB_TRY(status);
    if (!first) {
        first = planned;
        HB_TRY(hb_json_set(json_object_get(planned, "plan"), "experiments", json_array()));
        HB_TRY(hb_json_append(cases, json_incref(planned)));
    }
    json_t *names = json_object_get(json_object_get(first, "plan"), "experiments");
    return name && !hb_json_holds(names, name) ? hb_json_append(names, json_incref(name)) : HB_OK;
}

static hb_status plan_experiment(const json_t *experiment, json_t *seen, json_t *cases) {
    const json_t *named = json_object_get(experiment, "algo");
    if (!json_object_get(experiment, "data")) {
        const char *name = hb_json_optional(experiment, "experiment");
        return name ? HB_FAIL(HB_BAD_INPUT, "the suite's [%s] names no data", name)
                    : HB_FAIL(HB_BAD_INPUT, "--data D is needed: a file, a catalogue name or a generator");
    }
    for (const hb_algorithm *const *algorithm = hb_algorithms; *algorithm; algorithm++) {
        if (named && !hb_json_names(named, (*algorithm)->name)) {
            continue;
        }
        HB_SCOPED_ARENA(scratch);
        grid all = {&scratch, experiment, NULL};
        HB_TRY(span(&all, *algorithm));
        for (size_t i = 0; i < json_array_size(all.points); i++) {
            json_t *planned;
            HB_TRY(describe_case(&all, *algorithm, json_array_get(all.points, i), &planned));
            HB_TRY(add_unless_seen(cases, seen, experiment, planned));
        }
    }
    return HB_OK;
}

hb_status hb_plan_cases(hb_arena *arena, const json_t *experiments, json_t **cases) {
    json_t *seen;
    HB_TRY(hb_json_own(arena, json_object(), &seen));
    HB_TRY(hb_json_own(arena, json_array(), cases));
    for (size_t i = 0; i < json_array_size(experiments); i++) {
        HB_TRY(hb_check_variant_names(json_array_get(experiments, i), experiments));
        HB_TRY(plan_experiment(json_array_get(experiments, i), seen, *cases));
    }
    return HB_OK;
}
