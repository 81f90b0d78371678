/* Finding the best rate of a step. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

/* Does work of the given size, and waits for it to end. */
typedef hb_status hb_peak_step(void *context, int64_t size);

/* The best of several tries, in units of `size` a second. */
hb_status hb_peak_rate(hb_peak_step *step, void *context, int64_t size, double *rate);

/* The best operations a second of a step that multiplies square matrices, of orders up to `largest`. */
hb_status hb_peak_product_rate(hb_peak_step *multiply, void *context, int64_t largest, double *rate);

HB_END_C
