/* A dataset from a file, the catalogue or a generator. All of a dataset's memory belongs to the arena given.
 */
#pragma once

#include "core/arena.h"
#include "core/matrix.h"

/* What the user asked for. Start from {0}: NULL and 0 mean "not given". */
typedef struct {
    const char *data;           /* D: a file, a catalogue name or a generator */
    const char *labels;         /* --labels */
    const char *test;           /* --test */
    const char *test_labels;    /* --test-labels */
    const char *centres;        /* --centres */
    const char *label_column;   /* --label-column: a heading, or "none" */
    int64_t label_index;        /* --label-index, from 1 */
    const char *ignore_columns; /* --ignore-columns: headings or numbers, with commas between */
    const char *header;         /* --header: "yes" or "no" */
    const char *decimal;        /* --decimal: "point" or "comma" */
    const char *encoding;       /* --encoding: a name that iconv knows */
    int64_t cols;               /* --cols; an error unless D is a generator */
    int64_t default_rows;       /* for a generator that gives no rows=: the largest of --rows */
    bool last_column_is_label;  /* in a table where nothing else marks the label: svm and lda */

    const struct hb_catalogue_entry *entry; /* if set, read in place of what D names */
} hb_dataset_request;

/* The label of a test row whose class no training row has. No prediction equals it. */
enum { HB_UNSEEN_CLASS = -1 };

typedef struct {
    const char *name;   /* to show and store: a catalogue name, a file's base name, a generator's settings */
    const char *format; /* such as "csv", "npy" or "generator" */
    hb_matrix train;    /* sparse or dense, and the test rows are of the same kind */
    hb_matrix test;     /* 0 rows where there is none */
    hb_matrix centres;  /* likewise: points among the training rows, without labels, and never sharded */
    const char *const *classes; /* by value if all are numbers, else by bytes; each has a training row */
    int32_t class_count;        /* 0 without labels */
    const char *const *notes;   /* for the user: which columns were taken as what */
    int32_t note_count;
    bool shuffled; /* the rows are in random order already, so the first ones are a fair sample */
    bool unmarked; /* the request's last_column_is_label decided whether there are labels */
} hb_dataset;

/* Fails with HB_BAD_INPUT, or with HB_UNAVAILABLE and the fix for a catalogue entry that is not installed. */
hb_status hb_dataset_load(hb_arena *arena, const hb_dataset_request *request, hb_dataset *dataset);

/* Whether D names a generator, and so takes --cols. */
bool hb_dataset_is_generator(const char *data);

/* `rows` of the training rows, in their original order, with all the test rows. For one seed, a smaller
   sample is a subset of a larger one. Classes that the sample lacks are dropped and the labels renumbered.
   The sample shares memory with `whole`. Asking for more rows than there are is HB_BAD_INPUT. */
hb_status hb_dataset_sample(hb_arena *arena, const hb_dataset *whole, int64_t rows, uint64_t seed,
                            hb_dataset *sample);

/* The numbers, from 0, of the rows of that sample. */
hb_status hb_dataset_sample_rows(hb_arena *arena, const hb_dataset *whole, int64_t rows, uint64_t seed,
                                 int64_t **numbers);

typedef struct {
    char text[17]; /* 16 hexadecimal digits */
} hb_data_hash;

/* Covers the shapes, values and labels of a whole dataset, not its names. Equal on every machine.
   Sparse rows hash as their dense twin does, unless that would have over 2^28 values. */
hb_data_hash hb_dataset_hash(const hb_dataset *dataset);
