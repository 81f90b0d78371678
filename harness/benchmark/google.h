/* Google Benchmark, behind C. Every benchmark reports its own time, which it calls manual time.
 *
 * A batch is one call of a benchmark, for a number of iterations. Google Benchmark asks for growing batches
 * until one is long enough, reports that one, and then asks for another of that size for each further
 * repetition. */
#pragma once

#include "core/base.h"

HB_BEGIN_C

typedef struct hb_batch hb_batch;
typedef void hb_batch_function(hb_batch *batch, void *context);

void hb_google_register(const char *name, hb_batch_function *function, void *context);

/* Reads the flags, and takes them out of the arguments. */
void hb_google_read_flags(int *count, char **arguments);

/* Runs and reports what is registered, and returns how many benchmarks the filter chose. */
size_t hb_google_run(void);

/* Runs `count` repetitions of one iteration and prints nothing. Returns how many times it stored. */
size_t hb_google_repeat(hb_batch_function *function, void *context, int count, double *seconds);

/* Every batch starts and stops once. Starting returns the number of iterations, and `seconds` is that of all.
 */
int64_t hb_batch_start(hb_batch *batch);
void hb_batch_stop(hb_batch *batch, double seconds);

/* For the CPU time, which Google Benchmark measures itself. */
void hb_batch_pause(hb_batch *batch);
void hb_batch_resume(hb_batch *batch);

/* The rest are for a batch that has stopped. A rate is given as the amount for one iteration. */
void hb_batch_rate(hb_batch *batch, const char *name, double amount);
void hb_batch_fail(hb_batch *batch, const char *reason);

/* The console's table shows only the summary. */
void hb_batch_label(hb_batch *batch, const char *summary, const char *details);

HB_END_C
