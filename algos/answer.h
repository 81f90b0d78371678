/* What a run gives: named arrays and numbers, which `fit` writes as they are. Only rank 0's is whole. */
#pragma once

#include "core/arena.h"

HB_BEGIN_C

enum { HB_MAX_ARRAYS = 8, HB_MAX_METRICS = 12, HB_NOTE_BYTES = 512 };

typedef enum { HB_INT32, HB_INT64, HB_FLOAT32, HB_FLOAT64 } hb_type;

size_t hb_type_size(hb_type type);

typedef struct {
    const char *name; /* NAME.npy */
    hb_type type;
    int64_t rows, cols; /* row-major; 0 columns for a vector */
    void *data;
} hb_array;

typedef enum { HB_METRIC_REAL, HB_METRIC_INTEGER, HB_METRIC_BOOLEAN } hb_metric_kind;

typedef struct {
    const char *name; /* a field of summary.json */
    hb_metric_kind kind;
    double value;
} hb_metric;

typedef struct {
    hb_arena *arena; /* owns the arrays */
    int array_count, metric_count;
    hb_array arrays[HB_MAX_ARRAYS];
    hb_metric metrics[HB_MAX_METRICS];
    char warning[HB_NOTE_BYTES];     /* something that the user should know, or empty */
    char unconverged[HB_NOTE_BYTES]; /* why a solver gave up, or empty. Such a case is not `ok`. */
    double ties; /* distances this close, relatively, count as equal. 0 on every variant but `opencl`. */
} hb_answer;

#define HB_FLOAT32_TIES 1e-5

/* Adds a zeroed array, and stores its address in *pointer, which is any kind of pointer. */
hb_status hb_answer_add_array(hb_answer *answer, const char *name, hb_type type, int64_t rows, int64_t cols,
                              void *pointer);

void hb_answer_add_metric(hb_answer *answer, const char *name, hb_metric_kind kind, double value);

/* The array of that name, or NULL. */
const hb_array *hb_answer_find(const hb_answer *answer, const char *name);

/* The array's data if it has this type and shape, else NULL. */
void *hb_answer_array(const hb_answer *answer, const char *name, hb_type type, int64_t rows, int64_t cols);

/* The metric's value, or NaN. */
double hb_answer_metric(const hb_answer *answer, const char *name);

/* Covers every bit of the arrays and metrics. */
uint64_t hb_answer_hash(const hb_answer *answer);

HB_END_C
