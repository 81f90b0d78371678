/* Host threads, for work that is no pass: checks, and an algorithm's own host steps. */
#pragma once

#include "core/base.h"

HB_BEGIN_C

/* Calls work(context, begin, end, thread) for consecutive ranges of at most `grain` of the items 0 to
 * count - 1, in any order. `thread` is below `threads`, and no two calls have the same one at once. */
void hb_parallel_for(int threads, int64_t count, int64_t grain,
                     void (*work)(void *context, int64_t begin, int64_t end, int thread), void *context);

/* Sets the threads that the BLAS takes outside a pass. A run begins with all of its own. */
void hb_use_threads(int threads);

HB_END_C
