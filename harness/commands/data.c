/* hetbench data: downloads a dataset, describes it, or converts it to .npy. */
#include "core/number.h"
#include "datasets/classes.h"
#include "datasets/formats/npy.h"
#include "datasets/memory.h"
#include "datasets/transforms/normalize.h"
#include "datasets/transforms/sparse.h"
#include "harness/command.h"
#include "harness/download.h"
#include "harness/json.h"
#include "harness/output.h"

#include <inttypes.h>
#include <string.h>

enum { KEY_ROWS = HB_FIRST_KEY, KEY_COLS, KEY_SEED, KEY_PART, KEY_NORMALIZE, KEY_MIRROR };
enum { SHOWN_CLASSES = 20 };

typedef enum { TRAIN, LABELS, TEST, TEST_LABELS } data_part;

static const char *const part_names[] = {"train", "labels", "test", "test-labels"};

typedef struct {
    int64_t rows, cols, seed;
    data_part part;
    hb_normalization normalization;
    const char *mirror;
    bool shaping; /* an option was given that `get` has no use for */
} data_choices;

static const struct argp_option options[] = {
    {"rows", KEY_ROWS, "N", 0, "Take the sample of N training rows that fit and run take", 0},
    {"cols", KEY_COLS, "N", 0, "A generator's columns", 0},
    {"seed", KEY_SEED, "N", 0, "The sample's seed (1)", 0},
    {"part", KEY_PART, "PART", 0, "What to save: train (the default), labels, test or test-labels", 0},
    {"normalize", KEY_NORMALIZE, HB_NORMALIZE_CHOICES, 0, HB_NORMALIZE_HELP, 0},
    {"mirror", KEY_MIRROR, "URL", 0, "For get: a folder that has the same files as the set's source", 0},
    {0}};

static hb_status take(void *target, int key, const char *text) {
    data_choices *choices = target;
    if (key == KEY_MIRROR) {
        choices->mirror = text;
        return HB_OK;
    }
    choices->shaping = true;
    if (key == KEY_NORMALIZE) {
        return hb_normalization_find(text, &choices->normalization) == HB_OK
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "--normalize: %s", hb_error());
    }
    if (key == KEY_PART) {
        for (choices->part = TRAIN; choices->part <= TEST_LABELS; choices->part++) {
            if (strcmp(text, part_names[choices->part]) == 0) {
                return HB_OK;
            }
        }
        return HB_FAIL(HB_BAD_INPUT, "--part: '%s' is not train, labels, test or test-labels", text);
    }
    int64_t *count = key == KEY_ROWS ? &choices->rows : key == KEY_COLS ? &choices->cols : &choices->seed;
    if (hb_parse_count(text, count) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "--%s: %s", options[key - HB_FIRST_KEY].name, hb_error());
    }
    return *count || key == KEY_SEED
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "--%s must be 1 or more", options[key - HB_FIRST_KEY].name);
}

static hb_status load(hb_call *call, const data_choices *choices, hb_dataset *dataset) {
    hb_dataset_request request;
    hb_dataset whole;
    HB_TRY(hb_data_request(call->arguments[1], &call->data, &request));
    request.cols = choices->cols;
    request.default_rows = choices->rows;
    HB_TRY(hb_dataset_load(&call->arena, &request, &whole));
    HB_TRY(hb_dataset_sample(&call->arena, &whole, choices->rows ? choices->rows : whole.train.rows,
                             choices->seed, dataset));
    return hb_dataset_normalize(&call->arena, choices->normalization, &whole, dataset);
}

static hb_status add_texts(json_t *document, const char *name, const char *const *texts, int32_t count) {
    HB_TRY(hb_json_set(document, name, json_array()));
    for (int32_t i = 0; i < count; i++) {
        HB_TRY(hb_json_append(json_object_get(document, name), hb_json_string(texts[i])));
    }
    return HB_OK;
}

static double density(const hb_matrix *rows, int64_t nonzeros) {
    return (double)nonzeros / ((double)rows->rows * (double)rows->cols);
}

static hb_status print_json(hb_call *call, const hb_dataset *dataset, const int64_t *sizes) {
    const hb_data_hash hash = hb_dataset_hash(dataset);
    json_t *document;
    HB_TRY(hb_json_own(&call->arena,
                       json_pack("{so ss sI sI sI ss s[]}", "dataset", hb_json_string(dataset->name),
                                 "format", dataset->format, "rows", (json_int_t)dataset->train.rows, "cols",
                                 (json_int_t)dataset->train.cols, "test_rows", (json_int_t)dataset->test.rows,
                                 "data_hash", hash.text, "class_rows"),
                       &document));
    const int64_t nonzeros = hb_matrix_nonzeros(&dataset->train);
    HB_TRY(hb_json_merge(document, json_pack("{sI sf sb}", "nonzeros", (json_int_t)nonzeros, "density",
                                             density(&dataset->train, nonzeros), "sparse",
                                             hb_matrix_is_sparse(&dataset->train))));
    for (int32_t i = 0; i < dataset->class_count; i++) {
        HB_TRY(hb_json_append(json_object_get(document, "class_rows"), json_integer(sizes[i])));
    }
    HB_TRY(add_texts(document, "classes", dataset->classes, dataset->class_count));
    HB_TRY(add_texts(document, "notes", dataset->notes, dataset->note_count));
    return hb_print_json(call, json_incref(document));
}

static hb_status describe(hb_call *call, const hb_dataset *dataset) {
    int64_t *sizes;
    HB_TRY(hb_classes_count_rows(&call->arena, dataset, &sizes));
    if (call->json) {
        return print_json(call, dataset, sizes);
    }
    const hb_data_hash hash = hb_dataset_hash(dataset);
    const int64_t nonzeros = hb_matrix_nonzeros(&dataset->train);
    printf("dataset    %s\nformat     %s\nrows       %" PRId64 "\ncols       %" PRId64 "\ntest rows  %" PRId64
           "\n",
           dataset->name, dataset->format, dataset->train.rows, dataset->train.cols, dataset->test.rows);
    printf("density    %.3g%% (%.1f non-zeros a row), held as %s rows\n",
           100 * density(&dataset->train, nonzeros), (double)nonzeros / (double)dataset->train.rows,
           hb_matrix_is_sparse(&dataset->train) ? "sparse" : "dense");
    printf("hash       %s\nclasses    %d\n", hash.text, dataset->class_count);
    for (int32_t i = 0; i < hb_min(dataset->class_count, SHOWN_CLASSES); i++) {
        printf("%9" PRId64 "  %s\n", sizes[i], dataset->classes[i]);
    }
    if (dataset->class_count > SHOWN_CLASSES) {
        puts("           ... (--json lists them all)");
    }
    for (int32_t i = 0; i < dataset->note_count; i++) {
        printf("note       %s\n", dataset->notes[i]);
    }
    return HB_OK;
}

static hb_status check_destination(const hb_call *call, const char *path) {
    const char *const inputs[] = {call->arguments[1], call->data.labels, call->data.test,
                                  call->data.test_labels};
    const char *extension = strrchr(path, '.');
    if (!extension || strcmp(extension, ".npy") != 0) {
        return HB_FAIL(HB_BAD_INPUT, "%s: the file to save must end in .npy", path);
    }
    return hb_output_spares(path, inputs, HB_COUNT(inputs));
}

/* The file's own values, which float32 could not hold. */
static hb_status add_origin(hb_arena *arena, const hb_matrix *matrix, hb_npy_array *array) {
    double *values;
    HB_TRY(hb_check_memory((double)matrix->rows * (double)matrix->cols * sizeof *values));
    HB_TRY(HB_NEW(arena, values, matrix->rows * matrix->cols));
    for (int64_t i = 0; i < matrix->rows * matrix->cols; i++) {
        values[i] = matrix->values[i] + matrix->origin[i % matrix->cols];
    }
    array->type = HB_NPY_FLOAT64;
    array->values = values;
    return HB_OK;
}

static hb_status save(const hb_dataset *dataset, data_part part, const char *path) {
    HB_SCOPED_ARENA(scratch);
    hb_matrix rows = part == TRAIN || part == LABELS ? dataset->train : dataset->test, *matrix = &rows;
    if (part == TRAIN || part == TEST) {
        HB_TRY(hb_about(path, hb_matrix_make_dense(&scratch, matrix)));
    }
    hb_npy_array array = part == TRAIN || part == TEST
                             ? (hb_npy_array){HB_NPY_FLOAT32, 2, matrix->rows, matrix->cols, matrix->values}
                             : (hb_npy_array){HB_NPY_INT32, 1, matrix->rows, 1, matrix->labels};
    if (!array.values) {
        return HB_FAIL(HB_BAD_INPUT, "%s has no part '%s'", dataset->name, part_names[part]);
    }
    HB_TRY(array.type == HB_NPY_FLOAT32 && matrix->origin ? add_origin(&scratch, matrix, &array) : HB_OK);
    HB_TRY(hb_npy_write(path, &array));
    hb_tell("saved the part '%s' to %s%s", part_names[part], path,
            part == TRAIN && matrix->labels ? "; --part labels saves the labels" : "");
    return HB_OK;
}

static hb_status get(hb_call *call, const data_choices *choices) {
    bool misused = call->argument_count != 2 || choices->shaping;
    for (const struct argp_option *option = hb_data_option_list; option->name; option++) {
        misused |= *hb_data_option(&call->data, option->name) != NULL;
    }
    if (misused) {
        return HB_FAIL(HB_BAD_INPUT, "use `hetbench data get NAME [--mirror URL]`");
    }
    hb_dataset dataset;
    HB_TRY(hb_download_set(&call->arena, call->arguments[1], choices->mirror, &dataset));
    return describe(call, &dataset);
}

hb_status hb_command_data(hb_call *call) {
    static const hb_syntax syntax = {.usage = "get NAME\ninfo D\nsave D FILE.npy",
                                     .most_arguments = 3,
                                     .shared = HB_WITH_DATA,
                                     .options = options,
                                     .take = take};
    data_choices choices = {.seed = 1};
    HB_TRY(hb_parse_options(call, &syntax, &choices));
    const char *action = call->argument_count ? call->arguments[0] : "";
    if (strcmp(action, "get") == 0) {
        return get(call, &choices);
    }
    if (choices.mirror) {
        return HB_FAIL(HB_BAD_INPUT, "--mirror is for `hetbench data get NAME`");
    }
    const bool saving = strcmp(action, "save") == 0;
    if (*action && !saving && strcmp(action, "info") != 0) {
        return HB_FAIL(HB_BAD_INPUT, "unknown action '%s'; data has get, info and save", action);
    }
    if (call->argument_count != (saving ? 3 : 2) || (!saving && choices.part != TRAIN)) {
        return HB_FAIL(HB_BAD_INPUT, "use `hetbench data get NAME`, `hetbench data info D` or "
                                     "`hetbench data save D FILE.npy [--part PART]`");
    }
    if (saving) {
        HB_TRY(check_destination(call, call->arguments[2]));
    }
    hb_dataset dataset;
    HB_TRY(load(call, &choices, &dataset));
    if (saving) {
        HB_TRY(save(&dataset, choices.part, call->arguments[2]));
    }
    return describe(call, &dataset);
}
