/* Turns a request into a dataset: finds each source, joins the splits and settles the classes. */
#include "datasets/dataset.h"

#include "datasets/catalogue/catalogue.h"
#include "datasets/classes.h"
#include "datasets/formats/file.h"
#include "datasets/formats/table/follow.h"
#include "datasets/generators/generator.h"
#include "datasets/memory.h"
#include "datasets/notes.h"
#include "datasets/transforms/sparse.h"

#include <inttypes.h>
#include <string.h>

/* A name wins over a file of that name, so that it means the same data in every folder. */
static hb_status read_source(hb_arena *arena, const hb_file *source, hb_split *train, hb_split *test) {
    if (source->request->entry) {
        return hb_catalogue_read(arena, source->request->entry, train, test);
    }
    if (hb_dataset_is_generator(source->path)) {
        const char *generator;
        HB_TRY(hb_catalogue_generator(arena, source->path, source->request->default_rows, &generator));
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
    if (!hb_file_path_length(source->path)) {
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
    return hb_check_text_options(request->header, request->decimal);
}

/* Outside a table that the user gave, the options would do nothing. */
static hb_status check_column_options(const hb_dataset_request *request, hb_split *train) {
    const bool no_label = request->label_column && strcmp(request->label_column, "none") == 0;
    if ((!train->table || !train->note) &&
        ((request->label_column && !no_label) || request->label_index || request->ignore_columns)) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s: --label-column, --label-index and --ignore-columns are for CSV and ARFF files; "
                       "give other data its labels with --labels",
                       request->data);
    }
    if (no_label) {
        train->labels = (hb_labels){0};
    }
    return HB_OK;
}

static hb_status match(hb_arena *arena, hb_split *train, hb_split *test) {
    HB_TRY(hb_splits_make_alike(arena, train, test));
    const hb_origins *ours = &train->origins, *theirs = &test->origins;
    if (ours->count != theirs->count ||
        (ours->count && memcmp(ours->columns, theirs->columns, ours->count * sizeof *ours->columns) != 0)) {
        return HB_FAIL(HB_BAD_INPUT, "the test rows and the training rows have different offsets taken out; "
                                     "write the test rows to a file with `hetbench data save`");
    }
    return hb_table_check_headings(train->table, test->table);
}

/* Without --test, they come from the file of the training rows. */
static hb_status read_test(hb_arena *arena, const hb_dataset_request *request, const hb_split *train,
                           hb_split *test) {
    hb_dataset_request for_test = *request;
    for_test.default_rows = 0;
    hb_split rows = {0}, own_test = {0};
    HB_TRY(read_source(arena,
                       &(hb_file){.path = request->test ? request->test : request->data,
                                  .request = &for_test,
                                  .train = train},
                       &rows, &own_test));
    *test = own_test.rows ? own_test : rows;
    return HB_OK;
}

static hb_status read_splits(hb_arena *arena, const hb_dataset_request *request, hb_split *train,
                             hb_split *test) {
    HB_TRY(read_source(arena, &(hb_file){.path = request->data, .request = request}, train, test));
    HB_TRY(check_column_options(request, train));
    if (request->test || train->has_test) {
        HB_TRY(read_test(arena, request, train, test));
    }
    if (test->rows) {
        HB_TRY(hb_about(request->test ? request->test : request->data, match(arena, train, test)));
    }
    if (request->labels) {
        HB_TRY(hb_file_read_labels(arena, &(hb_file){request->labels, .request = request}, train));
    }
    if (!request->test_labels) {
        return HB_OK;
    }
    if (!test->rows || !train->labels.ids) {
        return HB_FAIL(HB_BAD_INPUT, "--test-labels needs %s",
                       test->rows ? "labels for the training rows (--labels)" : "test rows (--test)");
    }
    return hb_file_read_labels(arena, &(hb_file){request->test_labels, .request = request, .train = train},
                               test);
}

/* They are read as test rows are, so they follow the training rows' columns and offsets. */
static hb_status read_centres(hb_arena *arena, const hb_dataset_request *request, hb_split train,
                              hb_matrix *centres) {
    hb_split given = {0};
    const hb_dataset_request text = {.decimal = request->decimal, .encoding = request->encoding};
    HB_TRY(hb_file_read(arena, &(hb_file){request->centres, .request = &text, .train = &train}, &given));
    if (given.cols != train.cols || given.indices) {
        return given.indices
                   ? HB_FAIL(HB_BAD_INPUT, "%s: give the centres as an array or a table, not as LIBSVM text",
                             request->centres)
                   : HB_FAIL(HB_BAD_INPUT,
                             "%s: the centres have %" PRId64 " columns, and the training rows %" PRId64,
                             request->centres, given.cols, train.cols);
    }
    HB_TRY(hb_about(request->centres, match(arena, &train, &given)));
    *centres = hb_split_matrix(&given);
    return HB_OK;
}

static hb_status set_origin(hb_arena *arena, const hb_origins *origins, hb_dataset *dataset) {
    double *origin;
    HB_TRY(hb_check_memory((double)dataset->train.cols * sizeof *origin));
    HB_TRY(HB_NEW(arena, origin, dataset->train.cols));
    for (int64_t i = 0; i < origins->count; i++) {
        origin[origins->columns[i].column] = origins->columns[i].origin;
    }
    dataset->train.origin = origin;
    dataset->test.origin = dataset->test.rows ? origin : NULL;
    dataset->centres.origin = dataset->centres.rows ? origin : NULL;
    return HB_OK;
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
                            .unmarked = train.table && train.table->unmarked && !request->labels,
                            .shuffled = hb_dataset_is_generator(request->data)};
    if (test.rows) {
        dataset->test = hb_split_matrix(&test);
    }
    HB_TRY(request->centres ? read_centres(arena, request, train, &dataset->centres) : HB_OK);
    HB_TRY(train.origins.count ? set_origin(arena, &train.origins, dataset) : HB_OK);
    HB_TRY(hb_classes_assign(arena, &train.labels, &test.labels, dataset));
    return hb_notes_write(arena, request, &train, &test, dataset);
}
