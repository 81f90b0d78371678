/* Numbers and values as people read them. Each text is empty for what was not measured. */
#pragma once

#include "results/claims/evaluate.h"
#include "results/compare/compare.h"

/* Three digits and a unit: 12.3 ms, 1250 J, 0.981×. */
const char *hb_quantity(hb_arena *arena, double value, const char *unit);
const char *hb_quantity_range(hb_arena *arena, double low, double high, const char *unit);
const char *hb_bytes(hb_arena *arena, double bytes);

/* A metric's value in its unit, which is "B" for bytes and "" for a count. */
const char *hb_metric_text(hb_arena *arena, double value, const char *unit);

/* "peak memory" for peak_host_bytes. A suite's own metric keeps its name. */
const char *hb_metric_label(const char *name);

/* "k=8, init=first" for an object. */
const char *hb_describe(hb_arena *arena, hb_value value);

/* The length of the control character that `text` starts with, or 0. */
size_t hb_control_length(const char *text);

/* A case's median, or how long it had run when it timed out. */
const char *hb_case_time(hb_arena *arena, const hb_case *one);

/* The text, followed by the case's error if its answer may be inexact. */
const char *hb_with_error(hb_arena *arena, const char *text, const hb_case *one);

/* "at least 2.10×", and "1.87–2.17 within-process". */
const char *hb_ratio_text(hb_arena *arena, hb_estimate ratio);
const char *hb_ratio_interval(hb_arena *arena, hb_estimate ratio);

/* A geometric mean with its interval and count. */
const char *hb_mean_text(hb_arena *arena, hb_mean mean);

/* In small letters, digits and hyphens, for the name of a file or an anchor. */
const char *hb_slug(hb_arena *arena, const char *text);

/* Of the metrics that hetbench measures itself, tables and figures show only the peak memory. */
bool hb_metric_is_shown(const hb_metric_record *metric);

/* Whether a verdict was reached, but with something substituted. */
bool hb_is_qualified(const hb_evaluation *result);

/* "reproduced", or with what qualifies it: "reproduced (indicative; other hardware, data)". */
const char *hb_verdict_text(hb_arena *arena, const hb_evaluation *result);

/* Its value, or of an "at least" the end of its interval. */
static inline double hb_assured_value(hb_estimate estimate) {
    return isinf(estimate.high) ? estimate.low : estimate.value;
}

/* From the least of these speedups to the greatest, with and without transfers: "1.20–48.0×". */
const char *hb_alternatives_range(hb_arena *arena, hb_alternatives alternatives);

/* The start of a commit, with a + if the sources had been edited. */
const char *hb_commit_name(hb_arena *arena, const char *commit);

/* A host's CPU, cores and GPUs. */
const char *hb_hardware_name(hb_arena *arena, const hb_host *host);
