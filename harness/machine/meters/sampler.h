/* A thread that samples sensors while the caller works: often enough to integrate power, and to see
 * every wrap of a counter. */
#pragma once

#include "harness/machine/meters/sensors.h"

/* A meter's running total at one moment. */
typedef struct {
    double joules, time;
    double value; /* what its file held */
} hb_mark;

typedef struct hb_sampler hb_sampler;

/* Samples a copy of `sensors` until `arena` is released. With no sensors it starts no thread. */
hb_status hb_sampler_start(hb_arena *arena, const hb_sensors *sensors, hb_sampler **started);

/* Samples now, and stores a mark for each sensor. */
void hb_sampler_mark(hb_sampler *sampler, hb_mark *marks);
