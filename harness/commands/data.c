/* hetbench data: downloads a dataset, describes it, or converts it to .npy. */
#include "core/files.h"
#include "datasets/catalogue/download.h"
#include "datasets/classes.h"
#include "datasets/formats/npy.h"
#include "datasets/memory.h"
#include "datasets/transforms/normalize.h"
#include "datasets/transforms/sparse.h"
#include "harness/commands/command.h"
#include "harness/workloads/builtin/cases.h"
#include "harness/workloads/builtin/staging.h"

#include <inttypes.h>
#include <string.h>

enum { KEY_PART = HB_FIRST_KEY, KEY_MIRROR };
enum { SHOWN_CLASSES = 20 };

typedef enum { TRAIN, LABELS, TEST, TEST_LABELS } data_part;

static const char *const part_names[] = {"train", "labels", "test", "test-labels", NULL};

typedef struct {
    data_part part;
    const char *mirror;
} data_choices;

static const struct argp_option options[] = {
    {"part", KEY_PART, "PART", 0, "What to save: train (the default), labels, test or test-labels", 0},
    {"mirror", KEY_MIRROR, "URL", 0, "For get: a folder that has the same files as the set's source", 0},
    {0}};

static hb_status take(void *target, int key, const char *text) {
    data_choices *choices = target;
    if (key == KEY_MIRROR) {
        choices->mirror = text;
        return HB_OK;
    }
    const int part = hb_position(part_names, text);
    choices->part = (data_part)hb_max(part, TRAIN);
    return part >= 0 ? HB_OK
                     : HB_FAIL(HB_BAD_INPUT, "--part: '%s' is not train, labels, test or test-labels", text);
}

/* The sample is the one that `fit` and `run` take. */
static hb_status load(hb_call *call, hb_source source, hb_dataset *dataset) {
    const hb_experiment *settings = &call->settings;
    if (settings->of[HB_SET_ROWS].count > 1 || settings->of[HB_SET_COLS].count > 1) {
        return HB_FAIL(HB_BAD_INPUT, "--rows and --cols take one number here; lists are for `run`");
    }
    hb_dataset whole;
    hb_normalization normalization;
    source.cols = hb_setting_integer(settings, HB_SET_COLS, HB_NONE);
    HB_TRY(hb_normalization_find(hb_or(hb_setting_text(settings, HB_SET_NORMALIZE), "none"), &normalization));
    HB_TRY(hb_source_load(&call->arena, &source, &whole));
    HB_TRY(hb_dataset_sample(&call->arena, &whole,
                             hb_setting_integer(settings, HB_SET_ROWS, whole.train.rows),
                             (uint64_t)hb_setting_integer(settings, HB_SET_SEED, 1), dataset));
    return hb_dataset_normalize(&call->arena, normalization, &whole, dataset);
}

static double density(const hb_matrix *rows, int64_t nonzeros) {
    return (double)nonzeros / ((double)rows->rows * (double)rows->cols);
}

static hb_status print_json(hb_call *call, const hb_dataset *dataset, const int64_t *sizes) {
    const hb_data_hash hash = hb_dataset_hash(dataset);
    const hb_matrix *train = &dataset->train;
    const int64_t nonzeros = hb_matrix_nonzeros(train);
    hb_arena *arena = &call->arena;
    hb_values class_rows = {0};
    for (int32_t i = 0; i < dataset->class_count; i++) {
        HB_ADD(arena, class_rows, hb_integer(NULL, sizes[i]));
    }
    const hb_texts classes = {(const char **)dataset->classes, .count = (size_t)dataset->class_count};
    const hb_texts notes = {(const char **)dataset->notes, .count = (size_t)dataset->note_count};
    return hb_print_json(
        call, HB_VALUES(arena, hb_text("dataset", dataset->name), hb_text("format", dataset->format),
                        hb_integer("rows", train->rows), hb_integer("cols", train->cols),
                        hb_integer("test_rows", dataset->test.rows), hb_text("data_hash", hash.text),
                        hb_array_of("class_rows", class_rows), hb_integer("nonzeros", nonzeros),
                        hb_real("density", density(train, nonzeros)),
                        hb_boolean("sparse", hb_matrix_is_sparse(train)),
                        hb_text_array(arena, "classes", classes), hb_text_array(arena, "notes", notes)));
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

static hb_status check_destination(hb_texts inputs, const char *path) {
    const char *extension = strrchr(path, '.');
    if (!extension || strcmp(extension, ".npy") != 0) {
        return HB_FAIL(HB_BAD_INPUT, "%s: the file to save must end in .npy", path);
    }
    return hb_spare_inputs(path, inputs);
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
    if (call->argument_count != 2 || choices->part != TRAIN ||
        hb_experiment_values(&call->arena, &call->settings, HB_ALL_SETTINGS).count) {
        return HB_FAIL(HB_BAD_INPUT, "use `hetbench data get NAME [--mirror URL]`");
    }
    hb_dataset dataset;
    HB_TRY(hb_download_set(&call->arena, call->arguments[1], choices->mirror, &dataset));
    return describe(call, &dataset);
}

hb_status hb_command_data(hb_call *call) {
    static const hb_syntax syntax = {.usage = "get NAME\ninfo D\nsave D FILE.npy",
                                     .most_arguments = 3,
                                     .settings = HB_FROM(HB_SET_ROWS, HB_SET_THREADS) | HB_DATA_SETTINGS,
                                     .options = options,
                                     .take = take};
    data_choices choices = {0};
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
    const hb_source source = hb_source_of(&call->arena, &call->settings, call->arguments[1]);
    if (saving) {
        HB_TRY(check_destination(hb_source_files(&call->arena, &source), call->arguments[2]));
    }
    hb_dataset dataset;
    HB_TRY(load(call, source, &dataset));
    if (saving) {
        HB_TRY(save(&dataset, choices.part, call->arguments[2]));
    }
    return describe(call, &dataset);
}
