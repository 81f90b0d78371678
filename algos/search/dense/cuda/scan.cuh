/* The product for a few queries. Reading the references is then most of the work, so it happens once: warps
 * take float32 rows, and round them in registers on their way to the tensor cores. */
#pragma once

#include "algos/search/dense/cuda/candidates.cuh"

/* A position in its candidates is a reference. */
struct Scan {
    Sweep sweep;
    Queries queries;
    Minima minima; /* no values where candidates are wanted */
    Candidates candidates;
};

/* scan_narrow.cu and scan_wide.cu */
void hb_scan_narrow_rows(const hb_tile *tile, const Scan &scan);
hb_status hb_scan_wide_rows(const hb_tile *tile, const Scan &scan);

constexpr float WORST_ROUNDING = 0x1.01p-11f; /* as in hb_filter, for any rows */

/* What is known of a scan's errors. That of wide rows notes how far it moved the references, which is known
 * once they have all been `swept`. The norms of narrow rows are plain sums. */
DEVICE hb_filter filter_of_scan(const hb_references &set, int zone, hb_traits query, bool swept) {
    const int64_t cols = set.frame.cols, additions = cols / QUAD + 16;
    const bool wide = cols >= HB_WIDE_COLS;
    hb_errors errors = wide ? hb_chunked_errors(cols) : hb_cuda_errors(cols);
    errors.norms += wide ? 0 : (float)additions * 0x1.1p-24f;
    return wide && swept ? hb_filter_of(&set, zone, errors, query)
                         : hb_filter{errors, query, INFINITY, WORST_ROUNDING};
}
