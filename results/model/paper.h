/* A paper's claims and figures, as its file gives them and as a run stores them. See docs/papers.md.
 * A selector picks cases: it has a `variant`, and any of `experiment`, `threads`, `ranks` and the parameters.
 */
#pragma once

#include "core/value.h"

typedef enum {
    HB_MEASURE_NONE,
    HB_MEASURE_SPEEDUP,
    HB_MEASURE_SHARE,
    HB_MEASURE_MEMORY,
    HB_MEASURE_ENERGY,
    HB_MEASURE_CAPACITY,
    HB_MEASURE_METRIC
} hb_measure;

/* Which of the problems a claim or a figure is about. */
typedef enum { HB_AT_DEFAULT, HB_AT_EACH, HB_AT_BEST, HB_AT_LARGEST, HB_AT_GROWING, HB_AT_SMALLEST } hb_at;

/* Their names in files, each list ended by NULL. */
extern const char *const hb_measure_names[], *const hb_at_names[];

/* The hardware that a claim is about. */
typedef struct {
    int64_t hosts, cores;
    bool fpga;
    hb_values extra;
} hb_needs;

typedef struct {
    const char *id, *says;
    int64_t line;
    hb_measure measure;
    double threshold;
    hb_reals claimed;       /* the paper's own range: both its ends, or nothing */
    double subject_seconds; /* how long the subject is expected to take */
    hb_at at;
    hb_texts experiment;
    hb_values subject, baseline; /* selectors */
    const char *phase, *metric;
    hb_needs needs;
    int64_t processes;
    const char *hardware; /* the paper's, as part of a GPU's or a CPU's name */
    hb_texts differs, substitutes;
    hb_values extra;
} hb_claim;

typedef struct {
    const char *id, *title;
    int64_t line;
    hb_texts kind, experiment, phase;
    hb_values show; /* objects, each a selector */
    hb_values baseline;
    const char *along, *claim, *metric;
    hb_texts notes;
    hb_at at;
    hb_values extra;
} hb_paper_figure;

typedef struct {
    const char *name, *file, *title, *citation, *note, *scale, *hardware;
    hb_texts differs, substitutes;
    HB_LIST(hb_claim *) claims;
    HB_LIST(hb_paper_figure *) figures;
    hb_values extra;
} hb_paper;

typedef HB_LIST(hb_paper *) hb_papers;
