/* Turns a request into a dataset: finds each source, joins the splits and settles the classes. */
#include "datasets/dataset.h"

#include "datasets/catalogue/catalogue.h"
#include "datasets/classes.h"
#include "datasets/formats/file.h"
#include "datasets/formats/text.h"
#include "datasets/generators/generator.h"
#include "datasets/notes.h"
#include "datasets/transforms/sparse.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* A name wins over a file of that name, so that it means the same data in every folder. */
static hb_status read_source(hb_arena *arena, const hb_file *source, hb_split *train, hb_split *test) {
    if (source->request->entry) {
        return hb_catalogue_read(arena, source->request->entry, train, test);
    }
    if (hb_dataset_is_generator(source->path)) {
        const char *generator;
        HB_TRY(hb_catalogue_stand_in(arena, source->path, source->request->default_rows, &generator));
        return hb_about(source->path, hb_generate(arena, generator, source->request, train, test));
    }
    const hb_catalogue_entry *entries;
    int count;
    char *names = "";
    HB_TRY(hb_catalogue_list(arena, &entries, &count));
    for (int i = 0; i < count; i++) {
        if (strcmp(source->path, entries[i].name) == 0) {
            return hb_catalogue_read(arena, &entries[i], train, test);
        }
        HB_TRY(hb_arena_printf(arena, &names, "%s%s, ", names, entries[i].name));
    }
    if (access(source->path, F_OK) != 0 && errno == ENOENT) {
        HB_TRY(hb_generator_append_names(arena, &names));
        return HB_FAIL(HB_BAD_INPUT, "%s: no such file or dataset; the names are %s", source->path, names);
    }
    return hb_file_read(arena, source, train);
}

static hb_status check_request(const hb_dataset_request *request) {
    if (!request->data || !*request->data) {
        return HB_FAIL(HB_BAD_INPUT, "no data was given; name a file, a dataset or a generator");
    }
    if (request->cols && !hb_dataset_is_generator(request->data)) {
        return HB_FAIL(HB_BAD_INPUT, "--cols is for generators, and %s is not one", request->data);
    }
    if (request->label_column && request->label_index) {
        return HB_FAIL(HB_BAD_INPUT, "give --label-column or --label-index, not both");
    }
    return HB_OK;
}

/* Only text that the user gave has a note on its columns. Outside a table the options would do nothing. */
static hb_status check_column_options(const hb_dataset_request *request, hb_split *train) {
    const bool no_label = request->label_column && strcmp(request->label_column, "none") == 0;
    if ((!train->note || train->indices) &&
        ((request->label_column && !no_label) || request->label_index || request->ignore_columns)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s: --label-column, --label-index and --ignore-columns are for CSV files; "
                       "give other data its labels with --labels",
                       request->data);
    }
    if (no_label) {
        train->labels = (hb_labels){0};
    }
    return HB_OK;
}

static bool has_heading(const hb_split *split, const char *heading) {
    for (int64_t col = 0; col < split->cols; col++) {
        if (strcasecmp(split->headings[col], heading) == 0) {
            return true;
        }
    }
    return false;
}

static hb_status match(hb_arena *arena, hb_split *train, hb_split *test) {
    HB_TRY(hb_splits_make_alike(arena, train, test));
    for (int64_t col = 0; train->headings && test->headings && col < train->cols; col++) {
        if (strcasecmp(train->headings[col], test->headings[col]) != 0) {
            /* "# training rows" and "# test rows" may differ, but "# x y" and "# y x" may not. */
            if ((train->commented || test->commented) && !has_heading(train, test->headings[col])) {
                break;
            }
            return HB_FAIL(HB_BAD_INPUT,
                           "feature %" PRId64 " is \"%s\" in the test rows, and \"%s\" in the training rows",
                           col + 1, hb_text_quotable(test->headings[col]),
                           hb_text_quotable(train->headings[col]));
        }
    }
    return HB_OK;
}

static hb_status read_test(hb_arena *arena, const hb_dataset_request *request, const hb_split *train,
                           hb_split *test) {
    hb_dataset_request for_test = *request;
    for_test.default_rows = 0;
    hb_split rows = {0}, own_test = {0};
    HB_TRY(read_source(arena, &(hb_file){.path = request->test, .request = &for_test, .train = train}, &rows,
                       &own_test));
    *test = own_test.rows ? own_test : rows;
    return HB_OK;
}

static hb_status read_splits(hb_arena *arena, const hb_dataset_request *request, hb_split *train,
                             hb_split *test) {
    HB_TRY(read_source(arena, &(hb_file){.path = request->data, .request = request}, train, test));
    HB_TRY(check_column_options(request, train));
    if (request->test) {
        HB_TRY(read_test(arena, request, train, test));
    }
    if (test->rows) {
        HB_TRY(hb_about(request->test ? request->test : request->data, match(arena, train, test)));
    }
    if (request->labels) {
        HB_TRY(hb_file_read_labels(arena, request->labels, train));
    }
    if (!request->test_labels) {
        return HB_OK;
    }
    if (!test->rows || !train->labels.ids) {
        return HB_FAIL(HB_BAD_INPUT, "--test-labels needs %s",
                       test->rows ? "labels for the training rows (--labels)" : "test rows (--test)");
    }
    return hb_file_read_labels(arena, request->test_labels, test);
}

hb_status hb_dataset_load(hb_arena *arena, const hb_dataset_request *request, hb_dataset *dataset) {
    hb_split train = {0}, test = {0};
    char *name;
    HB_TRY(check_request(request));
    HB_TRY(read_splits(arena, request, &train, &test));
    HB_TRY(hb_arena_printf(arena, &name, "%s", basename(request->data)));
    *dataset = (hb_dataset){.name = name,
                            .format = train.format,
                            .train = hb_split_matrix(&train),
                            .unmarked = train.unmarked && !request->labels,
                            .shuffled = hb_dataset_is_generator(request->data)};
    if (test.rows) {
        dataset->test = hb_split_matrix(&test);
    }
    HB_TRY(hb_classes_assign(arena, &train.labels, &test.labels, dataset));
    return hb_notes_write(arena, request, &train, &test, dataset);
}
