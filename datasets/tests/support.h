/* For the tests of datasets: a folder of their own, files in it, and short ways to load and compare. */
#pragma once

#include "core/testing.h"
#include "datasets/dataset.h"

extern hb_arena arena;

/* A group's set-up and tear-down. Between them the working directory is a fresh folder. */
int enter_folder(void **state);
int leave_folder(void **state);

/* Each returns the name. `filter` is libarchive's name for a compression. */
const char *write_bytes(const char *name, const void *bytes, size_t size);
const char *write_text(const char *name, const char *text);
const char *write_compressed(const char *name, const char *filter, const void *bytes, size_t size);

/* Puts the files named after it, up to a NULL, into a zip archive. */
const char *write_zip(const char *name, ...);

/* An .npy file of float64. With 0 columns, a vector. */
const char *write_npy_file(const char *name, int64_t rows, int64_t cols, const double *values);

#ifdef HB_HDF5_LIBRARY
/* Adds a compressed dataset of float64, or else float32, to a file, which it creates unless `add`. */
const char *write_hdf5(const char *name, bool add, const char *dataset, bool wide, int64_t rows, int64_t cols,
                       const double *values);
#endif

hb_dataset load_request(hb_dataset_request request);
hb_status try_request(hb_dataset_request request);

#define LOAD(...) load_request((hb_dataset_request){__VA_ARGS__})
#define assert_refused(words, ...)                                                                           \
    assert_fails(try_request((hb_dataset_request){__VA_ARGS__}), HB_BAD_INPUT, words)

void assert_values(const hb_matrix *matrix, int64_t rows, int64_t cols, const float *values);

/* `expected` is each row's class, with spaces between and - for an unseen one. */
void assert_labels(const hb_dataset *dataset, const hb_matrix *matrix, const char *expected);

void assert_noted(const hb_dataset *dataset, const char *words);
