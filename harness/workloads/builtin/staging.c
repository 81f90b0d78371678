#include "harness/workloads/builtin/staging.h"

#include "core/number.h"
#include "datasets/formats/npy.h"
#include "datasets/formats/packed.h"
#include "datasets/transforms/normalize.h"
#include "datasets/transforms/sparse.h"
#include "harness/suites/settings.h"
#include "harness/workloads/builtin/problem.h"
#include "results/json.h"
#include "results/model/identity.h"
#include "results/model/record.h"

#include <inttypes.h>
#include <unistd.h>

const char *hb_staged_path(hb_arena *arena, const char *scratch, const hb_case *one) {
    return hb_format(arena, "%s/%s.%s", scratch, one->data_hash, one->plan.sparse ? "sparse" : "rows");
}

const char *hb_staged_row_numbers(hb_arena *arena, const char *scratch, const hb_case *one) {
    return hb_format(arena, "%s/%s.npy", scratch, one->data_hash);
}

static const char *option_of(const hb_source *source, hb_setting setting) {
    return hb_value_text(hb_values_get(source->options, hb_settings[setting].name));
}

hb_status hb_source_load(hb_arena *arena, const hb_source *source, hb_dataset *dataset) {
    hb_dataset_request request = {.data = source->data,
                                  .labels = option_of(source, HB_SET_LABELS),
                                  .test = option_of(source, HB_SET_TEST),
                                  .test_labels = option_of(source, HB_SET_TEST_LABELS),
                                  .centres = option_of(source, HB_SET_CENTRES),
                                  .label_column = option_of(source, HB_SET_LABEL_COLUMN),
                                  .ignore_columns = option_of(source, HB_SET_IGNORE_COLUMNS),
                                  .header = option_of(source, HB_SET_HEADER),
                                  .decimal = option_of(source, HB_SET_DECIMAL),
                                  .encoding = option_of(source, HB_SET_ENCODING),
                                  .cols = hb_max(source->cols, 0),
                                  .default_rows = hb_max(source->default_rows, 0),
                                  .last_column_is_label = source->last_column};
    const char *index = option_of(source, HB_SET_LABEL_INDEX);
    if (index && (hb_parse_count(index, &request.label_index) != HB_OK || !request.label_index)) {
        return HB_FAIL(HB_BAD_INPUT, "--label-index: '%s' is not a column's number, counted from 1", index);
    }
    return hb_dataset_load(arena, &request, dataset);
}

hb_texts hb_source_files(hb_arena *arena, const hb_source *source) {
    hb_texts files = {0};
    HB_ADD(arena, files, source->data);
    for (hb_setting setting = HB_SET_LABELS; setting <= HB_SET_CENTRES; setting++) {
        HB_ADD(arena, files, option_of(source, setting));
    }
    return files;
}

static void tell_notes(const hb_dataset *dataset, int32_t first) {
    for (int32_t i = first; i < dataset->note_count; i++) {
        hb_tell("%s", dataset->notes[i]);
    }
}

/* A sample as it was read, and made dense once a case needs that. */
typedef struct {
    hb_arena *lasting, *arena; /* for the cases' fields, and for the rows */
    const char *scratch;
    hb_dataset read, dense;
    hb_data_hash hash;
} sample_forms;

static hb_status complete(const sample_forms *sample, const hb_dataset *rows, const hb_builtin_case *known,
                          hb_case *one) {
    hb_problem problem = hb_problem_with(known, one, rows);
    const hb_status status = known->algorithm->prepare(&problem);
    if (status != HB_OK) {
        return HB_FAIL(status, "%s on %s: %s", one->workload, rows->name, hb_error());
    }
    hb_arena *arena = sample->lasting;
    one->dataset = hb_copy_text(arena, rows->name);
    one->data_hash = hb_copy_text(arena, sample->hash.text);
    one->n_rows = rows->train.rows;
    one->n_cols = rows->train.cols;
    one->plan.guessed = problem.guessed;
    one->params = hb_params_values(arena, &problem.params, known->variant);
    hb_identify_problem(arena, one, hb_neutral_params(arena, known->algorithm),
                        hb_matrix_is_sparse(&rows->train));
    return HB_OK;
}

static hb_status dense_form(sample_forms *sample, const char *user, const hb_dataset **dense) {
    *dense = &sample->dense;
    const hb_status status = hb_dataset_make_dense(sample->arena, &sample->dense);
    return status == HB_OK ? HB_OK
                           : HB_FAIL(status, "%s cannot take the sparse rows of %s; %s", user,
                                     sample->read.name, hb_error());
}

/* Contenders and OpenCL designs take dense rows, whatever their algorithm can do. Where those do not fit, a
 * new case is skipped, so that the other variants still run. */
static hb_status write_rows(sample_forms *sample, const hb_dataset *rows, hb_case *one) {
    const hb_status status =
        one->command || one->plan.opencl ? dense_form(sample, one->variant, &rows) : HB_OK;
    if (status == HB_BAD_INPUT && !one->run_id) {
        hb_case_end(sample->lasting, one, HB_CASE_SKIPPED, hb_error());
        return HB_OK;
    }
    HB_TRY(status);
    one->plan.sparse = hb_matrix_is_sparse(&rows->train);
    const char *path = hb_staged_path(sample->arena, sample->scratch, one);
    return access(path, F_OK) == 0 ? HB_OK : hb_packed_write(path, rows);
}

static hb_status stage_case(sample_forms *sample, hb_case *one) {
    hb_builtin_case known;
    const hb_dataset *rows = &sample->read;
    HB_TRY(hb_builtin_case_read(one, &known));
    HB_TRY(known.algorithm->sparse ? HB_OK : dense_form(sample, one->workload, &rows));
    HB_TRY(one->data_hash ? HB_OK : complete(sample, rows, &known, one));
    if (!hb_same(one->data_hash, sample->hash.text)) {
        return HB_FAIL(HB_BAD_INPUT, "the data in %s has changed since the run began", rows->name);
    }
    return hb_case_is(one, HB_CASE_SKIPPED) ? HB_OK : write_rows(sample, rows, one);
}

/* Rows that will be made dense anyway are normalised as dense ones. */
static bool normalized_as_dense(const hb_case *one) {
    const hb_algorithm *algorithm;
    return one->plan.normalize && hb_algorithm_find(one->workload, &algorithm) == HB_OK && !algorithm->sparse;
}

static hb_status normalize(const hb_case *one, const hb_dataset *whole, sample_forms *sample) {
    hb_normalization normalization;
    const hb_dataset *rows = &sample->read;
    HB_TRY(hb_normalization_find(hb_or(one->plan.normalize, "none"), &normalization));
    HB_TRY(normalized_as_dense(one) ? dense_form(sample, one->workload, &rows) : HB_OK);
    hb_dataset result = *rows;
    HB_TRY(hb_dataset_normalize(sample->arena, normalization, whole, &result));
    tell_notes(&result, rows->note_count);
    sample->read = sample->dense = result;
    return HB_OK;
}

static hb_status write_row_numbers(const sample_forms *sample, const hb_dataset *whole, const hb_case *one) {
    int64_t *numbers;
    HB_TRY(hb_dataset_sample_rows(sample->arena, whole, one->plan.rows, (uint64_t)one->seed, &numbers));
    return hb_npy_write(hb_staged_row_numbers(sample->arena, sample->scratch, one),
                        &(hb_npy_array){HB_NPY_INT64, 1, one->plan.rows, 1, numbers});
}

/* The cases all take the same sample. */
static hb_status stage_sample(hb_arena *lasting, const char *scratch, const hb_dataset *whole,
                              hb_cases cases) {
    HB_SCOPED_ARENA(arena);
    const hb_case *first = cases.items[0];
    const bool sampled = first->plan.rows > 0;
    sample_forms sample = {lasting, &arena, scratch, .read = *whole};
    HB_TRY(sampled ? hb_dataset_sample(&arena, whole, first->plan.rows, (uint64_t)first->seed, &sample.read)
                   : HB_OK);
    sample.dense = sample.read;
    HB_TRY(normalize(first, whole, &sample));
    sample.hash = hb_dataset_hash(&sample.read);
    HB_EACH (one, cases) {
        HB_TRY(stage_case(&sample, one));
    }
    return sampled ? write_row_numbers(&sample, whole, first) : HB_OK;
}

/* The cases' sources differ at most in `last_column`. Those for which that matters are left in the list. */
static hb_status stage_source(hb_arena *lasting, const char *scratch, hb_cases *cases) {
    HB_SCOPED_ARENA(arena);
    const hb_source *source = &cases->items[0]->plan.source;
    hb_dataset whole;
    HB_TRY(hb_source_load(&arena, source, &whole));
    tell_notes(&whole, 0);
    hb_map samples = {0};
    hb_cases left = {0};
    HB_EACH (one, *cases) {
        if (whole.unmarked && one->plan.source.last_column != source->last_column) {
            HB_ADD(lasting, left, one);
        } else {
            hb_group_add(&arena, &samples,
                         hb_format(&arena, "%" PRId64 " %" PRId64 " %s %d", one->plan.rows, one->seed,
                                   hb_or(one->plan.normalize, ""), normalized_as_dense(one)),
                         one);
        }
    }
    *cases = left;
    HB_EACH (entry, samples) {
        HB_TRY(stage_sample(lasting, scratch, &whole, hb_group(entry->value)));
    }
    return HB_OK;
}

hb_status hb_stage_data(hb_arena *arena, const char *scratch, hb_cases cases) {
    HB_SCOPED_ARENA(keys);
    hb_map sources = {0};
    HB_EACH (one, cases) {
        hb_source source = one->plan.source;
        source.last_column = false;
        if (!one->plan.program) {
            hb_group_add(&keys, &sources,
                         hb_json_line(&keys, hb_record_value(&keys, NULL, &hb_source_type, &source)), one);
        }
    }
    HB_EACH (entry, sources) {
        for (hb_cases left = hb_group(entry->value); left.count;) {
            HB_TRY(stage_source(arena, scratch, &left));
        }
    }
    return HB_OK;
}
