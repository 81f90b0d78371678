/* Chooses the zones and their frames from a sample of the rows. Any choice gives the right answer; a good one
 * keeps the filter tight. Private to algos/search/. */
#pragma once

#include "algos/search/dense/references.h"

/* What the device's steps cost, in units of one estimate by the product. */
typedef struct {
    double row;     /* reading a float32 row */
    double probe;   /* finding that a row is outside one zone */
    double pack;    /* putting a reference into one list */
    double measure; /* a reference that passes the filter */
    double launch;  /* the steps that zones or copies add, however few the rows */
    double survey;  /* one operation of this survey's */
} hb_costs;

typedef struct {
    hb_workload workload;
    hb_costs costs;
    hb_errors errors;
    float rounding;         /* the usual |x - x'| / |x| */
    bool may_skip_packing;  /* so few queries that, with one zone and no copies, nothing is packed */
    bool finds_common_rows; /* the device can find the copies of the most frequent rows cheaply */
    bool glimpse;           /* the survey reads only a few columns, and gives `crowds` in place of frames */
    int64_t group;          /* a list's room is a multiple of it */
    int64_t most_positions; /* for the zones after the first */
    double
        second_look; /* what a larger sample may cost, in searches of the rows that the first left unzoned */
} hb_survey_request;

typedef struct {
    int zone_count;
    hb_zone zones[HB_MOST_ZONES];
    float *shifts;       /* from hb_host_alloc */
    double listed_share; /* as in hb_references */
    double unzoned;      /* the share of the sample in no zone, or 0 if no two of its rows are close */
    bool copies;         /* enough rows are identical to be worth finding */
    bool common_rows;    /* a few rows are very frequent. `copies` is about the others. */
    bool crowded;        /* as in hb_references */
    hb_crowd crowds[HB_MOST_ZONES - 1]; /* for the zones after the first */
} hb_survey;

hb_status hb_take_survey(hb_exec *exec, const hb_survey_request *request, hb_survey *survey);

/* The rest is between survey.c and zones.c. */

enum { HB_SKETCH_COLS = 8 };

#define HB_TYPICAL_LENGTH 64.0f /* leaves float16 room for rows 500 times as far out */

typedef struct {
    int64_t count, cols;
    float *rows;    /* in zone 0's frame */
    float *lengths; /* squared */
} hb_sample_of_rows;

/* Adds zones to a survey that has zone 0, and decides on `copies` and `common_rows`. */
hb_status hb_add_zones(hb_exec *exec, const hb_survey_request *request, const hb_sample_of_rows *sample,
                       hb_survey *survey);
