/* What the seam's tests share. */
#pragma once

#include "core/testing.h"
#include "variants/exec/internal.h"

enum { ROWS = 203, WIDTH = 5, SEEDS = 12 };

extern hb_comm comm;

hb_exec *begin_run(const char *name, hb_exec_options options);

/* Each feed and device, with every size of tile from one row up, and a new order of draining each time. */
void on_every_feed(void (*test)(hb_exec *exec, int64_t total));

double *cell(const hb_view *view, bool column_major, int64_t row, int64_t column);

/* Both tables get row × 10 + column. */
void numbered_tables(hb_exec *exec, int64_t total, hb_rows **by_row, hb_rows **by_column);

/* Adds two columns of one table to two of the other, by way of scratch; folds the sum and the largest. */
void add_columns(const hb_tile *tile, const void *arguments);

void keep_larger(void *into, const void *from, int64_t count);

/* Folds the rows' first cells, and their reciprocals, whose sum depends on its order. */
void sum_first_cells(const hb_tile *tile, const void *arguments);

void sum_floats(const hb_tile *tile, const void *arguments);

/* Each runs one file's tests, and returns how many failed. */
int test_passes(void);
int test_rows(void);
int test_transfers(void);
int test_ring(void);
int test_accounts(void);
