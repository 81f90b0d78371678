/* The environment variables through which hetbench directs a program that uses libhetbench. The results come
 * back in Google Benchmark's JSON, as results/exchange/label.h describes. */
#pragma once

#include <stdint.h>

/* Followed by a parameter's name. */
#define HB_PARAM_VARIABLE "HETBENCH_PARAM_"

/* A path. The floating-point answers are saved there, end to end, as a .npy array of float64. */
#define HB_ANSWER_VARIABLE "HETBENCH_ANSWER"

/* A folder with two named pipes. The program then repeats its benchmark for the energy meters, and times
 * nothing. After the warm-up it sends a reply. For each request, an int64_t, it makes that many runs and
 * sends another reply. A request for none ends the loop. */
#define HB_METER_VARIABLE "HETBENCH_METER"
#define HB_METER_REQUESTS "requests"
#define HB_METER_REPLIES "replies"

typedef struct {
    double seconds;       /* of the requested runs */
    double timed_seconds; /* without their pauses */
} hb_meter_reply;
