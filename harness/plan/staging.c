#include "harness/plan/staging.h"

#include "datasets/formats/packed.h"
#include "datasets/transforms/normalize.h"
#include "datasets/transforms/sparse.h"
#include "harness/command.h"
#include "harness/contenders/choice.h"
#include "harness/meters/energy.h"
#include "harness/plan/params.h"
#include "harness/plan/placement.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static json_t *planned_field(const json_t *planned, const char *name) {
    return json_object_get(json_object_get(planned, "plan"), name);
}

hb_status hb_staged_path(hb_arena *arena, const char *scratch, const json_t *planned, char **path) {
    return hb_arena_printf(arena, path, "%s/%s.%s", scratch, hb_json_text(planned, "data_hash"),
                           json_is_true(planned_field(planned, "sparse")) ? "sparse" : "rows");
}

void hb_problem_use(hb_problem *problem, const hb_algorithm *algorithm, const json_t *planned,
                    const hb_dataset *dataset) {
    const bool predicts =
        algorithm->role != HB_CLUSTERER ||
        (algorithm->labels_test_rows && hb_json_optional(planned_field(planned, "source"), "test"));
    problem->train = dataset->train;
    problem->test = predicts && dataset->test.total ? dataset->test : (hb_matrix){0};
    problem->classes = dataset->class_count;
}

static void tell_notes(const hb_dataset *dataset, int32_t first) {
    for (int32_t i = first; i < dataset->note_count; i++) {
        hb_tell("%s", dataset->notes[i]);
    }
}

static hb_status load(hb_arena *arena, const json_t *source, hb_dataset *dataset) {
    hb_data_options options = {0};
    for (const struct argp_option *option = hb_data_option_list; option->name; option++) {
        *hb_data_option(&options, option->name) = hb_json_optional(source, option->name);
    }
    hb_dataset_request request;
    HB_TRY(hb_data_request(hb_json_text(source, "data"), &options, &request));
    request.cols = hb_json_integer(source, "cols");
    request.default_rows = hb_json_integer(source, "default_rows");
    request.last_column_is_label = json_is_true(json_object_get(source, "last-column"));
    HB_TRY(hb_dataset_load(arena, &request, dataset));
    tell_notes(dataset, 0);
    return HB_OK;
}

/* Sparse rows and their dense twin share a hash, but their times must not be compared as one problem's. */
static hb_status identify_problem(const hb_problem *problem, json_t *planned) {
    HB_SCOPED_ARENA(scratch);
    char *text;
    HB_TRY(hb_arena_printf(&scratch, &text, "%s %s %" PRIu64 "%s", hb_json_text(planned, "algorithm"),
                           hb_json_text(planned, "data_hash"), problem->seed,
                           hb_matrix_is_sparse(&problem->train) ? " sparse" : ""));
    for (int i = 0; problem->params.specs[i].name; i++) {
        const char *name = problem->params.specs[i].name;
        char value[HB_PARAM_TEXT];
        if (strcmp(name, "design") != 0) {
            HB_TRY(hb_arena_printf(&scratch, &text, "%s %s=%s", text, name,
                                   hb_params_format(&problem->params, i, value)));
        }
    }
    return hb_json_set(planned, "problem_id", json_sprintf("%016" PRIx64, XXH64(text, strlen(text), 0)));
}

static hb_status complete(const hb_dataset *sample, const char *hash, json_t *planned) {
    const hb_algorithm *algorithm;
    const hb_variant *variant;
    hb_problem problem;
    HB_TRY(hb_case_problem(planned, &algorithm, &problem));
    HB_TRY(hb_case_variant(planned, &variant));
    hb_problem_use(&problem, algorithm, planned, sample);
    const hb_status status = algorithm->prepare(&problem);
    if (status != HB_OK) {
        return HB_FAIL(status, "%s on %s: %s", algorithm->name, sample->name, hb_error());
    }
    HB_TRY(hb_json_merge(planned, json_pack("{so ss sI sI so}", "dataset", hb_json_string(sample->name),
                                            "data_hash", hash, "n_rows", (json_int_t)sample->train.rows,
                                            "n_cols", (json_int_t)sample->train.cols, "params",
                                            hb_params_to_json(&problem.params, variant))));
    return identify_problem(&problem, planned);
}

/* A sample as it was read, and made dense once a case needs that. */
typedef struct {
    hb_arena *arena;
    hb_dataset read, dense;
    hb_data_hash hash;
} sample_forms;

static hb_status dense_form(sample_forms *sample, const char *user, const hb_dataset **dense) {
    *dense = &sample->dense;
    const hb_status status = hb_dataset_make_dense(sample->arena, &sample->dense);
    return status == HB_OK ? HB_OK
                           : HB_FAIL(status, "%s cannot take the sparse rows of %s; %s", user,
                                     sample->read.name, hb_error());
}

/* Contenders and OpenCL designs take dense rows, whatever their algorithm can do. Where those do not fit, the
   case is skipped, so that the other variants still run. */
static hb_status write_rows(const char *scratch, sample_forms *sample, const hb_dataset *rows,
                            json_t *planned) {
    const hb_variant *variant;
    HB_TRY(hb_case_variant(planned, &variant));
    if (hb_json_optional(planned, "contender") || variant->device == HB_DEVICE_OPENCL) {
        const hb_status status = dense_form(sample, hb_json_text(planned, "variant"), &rows);
        if (status != HB_OK) {
            return status == HB_BAD_INPUT && !hb_json_is(planned, "status", "pending") ? hb_skip_case(planned)
                                                                                       : status;
        }
    }
    if (hb_matrix_is_sparse(&rows->train)) {
        HB_TRY(hb_json_set(json_object_get(planned, "plan"), "sparse", json_true()));
    }
    char *path;
    HB_TRY(hb_staged_path(sample->arena, scratch, planned, &path));
    return access(path, F_OK) == 0 ? HB_OK : hb_packed_write(path, rows);
}

static hb_status stage_case(const char *scratch, sample_forms *sample, json_t *planned) {
    const hb_algorithm *algorithm;
    const hb_dataset *rows = &sample->read;
    HB_TRY(hb_algorithm_find(hb_json_text(planned, "algorithm"), &algorithm));
    if (!algorithm->sparse) {
        HB_TRY(dense_form(sample, algorithm->name, &rows));
    }
    if (!hb_json_optional(planned, "data_hash")) {
        HB_TRY(complete(rows, sample->hash.text, planned));
    } else if (!hb_json_is(planned, "data_hash", sample->hash.text)) {
        return HB_FAIL(HB_BAD_INPUT, "the data in %s has changed since the run began", rows->name);
    }
    if (hb_json_is(planned, "status", "skipped")) {
        return HB_OK;
    }
    HB_TRY(hb_meters_check(
        &(hb_meter_options){.power_sensor = json_string_value(planned_field(planned, "power-sensor"))}));
    return write_rows(scratch, sample, rows, planned);
}

static bool same_source(const json_t *a, const json_t *b) {
    return json_equal(planned_field(a, "source"), planned_field(b, "source"));
}

static bool same_but_for_last_column(const json_t *a, const json_t *b) {
    json_t *source = json_copy(planned_field(a, "source")), *other = planned_field(b, "source");
    if (json_object_get(other, "last-column")) {
        json_object_set(source, "last-column", json_object_get(other, "last-column"));
    }
    const bool same = json_equal(source, other);
    json_decref(source);
    return same || same_source(a, b);
}

static int64_t sample_rows(const json_t *planned) {
    return json_integer_value(planned_field(planned, "rows"));
}

static const char *normalization_of(const json_t *planned) {
    const char *name = json_string_value(planned_field(planned, "normalize"));
    return name ? name : "none";
}

/* Rows that will be made dense anyway are normalised as dense ones. */
static bool normalized_as_dense(const json_t *planned) {
    const hb_algorithm *algorithm;
    return planned_field(planned, "normalize") &&
           hb_algorithm_find(hb_json_text(planned, "algorithm"), &algorithm) == HB_OK && !algorithm->sparse;
}

static bool same_sample(const json_t *a, const json_t *b) {
    return sample_rows(a) == sample_rows(b) && hb_json_integer(a, "seed") == hb_json_integer(b, "seed") &&
           strcmp(normalization_of(a), normalization_of(b)) == 0 &&
           normalized_as_dense(a) == normalized_as_dense(b);
}

/* Moves the first of the cases, and all that are like it, into a new array. */
static hb_status take_group(hb_arena *arena, json_t *cases, bool (*alike)(const json_t *, const json_t *),
                            json_t **group) {
    HB_TRY(hb_json_own(arena, json_array(), group));
    const json_t *first = json_array_get(cases, 0);
    for (size_t i = 0; i < json_array_size(cases);) {
        json_t *planned = json_array_get(cases, i);
        if (alike(first, planned)) {
            HB_TRY(hb_json_append(*group, json_incref(planned)));
            json_array_remove(cases, i);
        } else {
            i++;
        }
    }
    return HB_OK;
}

static hb_status normalize(const json_t *planned, const hb_dataset *whole, sample_forms *sample) {
    hb_normalization normalization;
    const hb_dataset *rows = &sample->read;
    HB_TRY(hb_normalization_find(normalization_of(planned), &normalization));
    if (normalized_as_dense(planned)) {
        HB_TRY(dense_form(sample, hb_json_text(planned, "algorithm"), &rows));
    }
    hb_dataset result = *rows;
    HB_TRY(hb_dataset_normalize(sample->arena, normalization, whole, &result));
    tell_notes(&result, rows->note_count);
    sample->read = sample->dense = result;
    return HB_OK;
}

static hb_status stage_samples(const char *scratch, const hb_dataset *whole, json_t *cases) {
    while (json_array_size(cases)) {
        HB_SCOPED_ARENA(arena);
        json_t *group;
        HB_TRY(take_group(&arena, cases, same_sample, &group));
        const json_t *first = json_array_get(group, 0);
        hb_dataset sample = *whole;
        if (sample_rows(first)) {
            HB_TRY(hb_dataset_sample(&arena, whole, sample_rows(first),
                                     (uint64_t)hb_json_integer(first, "seed"), &sample));
        }
        sample_forms forms = {.arena = &arena, .read = sample, .dense = sample};
        HB_TRY(normalize(first, whole, &forms));
        forms.hash = hb_dataset_hash(&forms.read);
        for (size_t i = 0; i < json_array_size(group); i++) {
            HB_TRY(stage_case(scratch, &forms, json_array_get(group, i)));
        }
    }
    return HB_OK;
}

hb_status hb_stage_data(const char *scratch, json_t *cases) {
    HB_SCOPED_ARENA(outer);
    json_t *left;
    HB_TRY(hb_json_own(&outer, json_copy(cases), &left));
    while (json_array_size(left)) {
        HB_SCOPED_ARENA(arena);
        json_t *group;
        hb_dataset whole;
        HB_TRY(load(&arena, planned_field(json_array_get(left, 0), "source"), &whole));
        HB_TRY(take_group(&arena, left, whole.unmarked ? same_source : same_but_for_last_column, &group));
        HB_TRY(stage_samples(scratch, &whole, group));
    }
    return HB_OK;
}
