/* The host's product, compiled once for each form. A *strip* is a vector of queries, packed as a vector for
 * each pair of columns. Several strips meet a group of references at once. */
#ifdef HB_AMX
#include "algos/search/dense/host/bfloat16.h"
#else
#include "algos/search/dense/host/int16.h"
#endif

#ifndef HB_FORM
#define HB_FORM hb_product_4
#endif

enum { LANES = HB_LANES, LINE = 64 };

LANEWISE floats into_frame(floats values, float scale, float shift) {
    return multiply_subtract(values, all(scale), all(shift));
}

/* Returns the new squared norms. */
static floats clamp(floats *columns, int64_t cols) {
    floats norms = {0};
    for (int64_t c = 0; c < cols; c++) {
        columns[c] = smaller(larger(columns[c], all(-HB_HOST_LIMIT)), all(HB_HOST_LIMIT));
        norms += columns[c] * columns[c];
    }
    return norms;
}

/* Writes a vector for each column, and returns the squared norms. */
LANEWISE floats transpose(const float *const *restrict rows, int64_t cols, float scale, const float *shift,
                          floats *restrict columns) {
    floats norms[4] = {{0}};
    int64_t c = 0;
    for (; c + 4 <= cols; c += 4) {
        const floats w = load_quads(rows, c), x = load_quads(rows + 1, c), y = load_quads(rows + 2, c),
                     z = load_quads(rows + 3, c);
        const floats front[] = {interleave_low(w, y), interleave_low(x, z)};
        const floats back[] = {interleave_high(w, y), interleave_high(x, z)};
        const floats four[] = {interleave_low(front[0], front[1]), interleave_high(front[0], front[1]),
                               interleave_low(back[0], back[1]), interleave_high(back[0], back[1])};
        UNROLLED for (int i = 0; i < 4; i++) {
            const floats column = into_frame(four[i], scale, shift[c + i]);
            columns[c + i] = column;
            norms[i] = multiply_add(column, column, norms[i]);
        }
    }
    for (; c < cols; c++) {
        floats column = {0};
        for (int lane = 0; lane < LANES; lane++) {
            column[lane] = rows[lane][c];
        }
        columns[c] = into_frame(column, scale, shift[c]);
        norms[0] += columns[c] * columns[c];
    }
    for (; c < 2 * pairs_of(cols); c++) {
        columns[c] = all(0);
    }
    return (norms[0] + norms[1]) + (norms[2] + norms[3]);
}

static void pack(const hb_frame *frame, int zone, hb_panel *panel, void *staging) {
    for (int64_t query = panel->count; query % LANES; query++) {
        panel->rows[query] = panel->rows[0];
        panel->least_scores[query] = INFINITY;
    }
    for (int64_t first = 0; first < panel->count; first += LANES) {
        floats norms = transpose(panel->rows + first, frame->cols, frame->zones[zone].scale,
                                 hb_shift_of(frame, zone), staging);
        if (lanes_at_least(norms, all(HB_HOST_LIMIT * HB_HOST_LIMIT))) {
            norms = clamp(staging, frame->cols);
        }
        round_strip(staging, norms, pairs_of(frame->cols), panel, first);
    }
}

LANEWISE void prefetch_row(const float *row, int64_t cols) {
    const char *last = (const char *)(row + cols) - 1;
    for (const char *byte = (const char *)row; byte < last; byte += LINE) {
        __builtin_prefetch(byte, 0, 2);
    }
    __builtin_prefetch(last, 0, 2);
}

LANEWISE void lead_group(hb_positions list, int64_t position, int members, const hb_panel *panel,
                         int64_t first, int strips, hb_leaders *leaders) {
    floats *best = (floats *)(leaders->best + first), *second = (floats *)(leaders->second + first);
    words *places = (words *)(leaders->position + first);
    floats products[GROUP][STRIPS];
    const floating *terms = multiply(list, position, members, panel, first, strips, products);
    UNROLLED for (int strip = 0; strip < strips; strip++) {
        floats leader = best[strip], runner_up = second[strip];
        words place = places[strip];
        UNROLLED for (int member = 0; member < members; member++) {
            const floats entrant = score_of(products[member][strip], terms, member);
            place = where_greater(entrant, leader, (int32_t)(position + member) + (words){0}, place);
            runner_up = larger(runner_up, smaller(entrant, leader));
            leader = larger(leader, entrant);
        }
        best[strip] = leader;
        second[strip] = runner_up;
        places[strip] = place;
    }
}

LANEWISE void lead_strips(hb_positions list, const hb_panel *panel, int64_t first, int strips,
                          hb_upcoming upcoming, hb_leaders *leaders) {
    for (int64_t query = first; query < first + strips * LANES; query += LANES) {
        *(floats *)(leaders->best + query) = *(floats *)(leaders->second + query) = all(-INFINITY);
        *(words *)(leaders->position + query) = (int32_t)list.first + (words){0};
    }
    const int64_t rows_per_group = hb_divide_up(strips * LANES * GROUP, list.end - list.first),
                  last_fetched = hb_min(first + strips * LANES, upcoming.count);
    for (int64_t position = list.first, fetched = first; position < list.end; position += GROUP) {
        for (const int64_t end = hb_min(fetched + rows_per_group, last_fetched); fetched < end; fetched++) {
            prefetch_row(upcoming.values + upcoming.rows[fetched] * list.cols, list.cols);
        }
        if (list.end - position > GROUP / 2) {
            lead_group(list, position, GROUP, panel, first, strips, leaders);
        } else {
            lead_group(list, position, GROUP / 2, panel, first, strips, leaders);
        }
    }
}

/* Whether enough queries remain for a full set of strips. The others go one strip at a time. */
static bool fills_strips(const hb_panel *panel, int64_t first) {
    return panel->count - first > (STRIPS - 1) * LANES;
}

static void lead(hb_positions list, const hb_panel *panel, hb_upcoming upcoming, hb_leaders *leaders) {
    int64_t first = 0;
    begin_products();
    for (; fills_strips(panel, first); first += STRIPS * LANES) {
        lead_strips(list, panel, first, STRIPS, upcoming, leaders);
    }
    for (; first < panel->count; first += LANES) {
        lead_strips(list, panel, first, 1, upcoming, leaders);
    }
    end_products();
}

typedef struct {
    hb_positions list;
    const hb_panel *panel;
    hb_admit *admit;
    void *context;
} sifting;

/* Admits the pairs that pass, among a group and the strips from the panel's query `first` on. `passed` has a
 * bit for each query that has any. */
LANEWISE void report(const sifting *job, int64_t position, int64_t first, int strips, uint64_t passed,
                     floats products[GROUP][STRIPS], const floating *terms) {
    floats scores[GROUP][STRIPS];
    bits passers[STRIPS]; /* for each query, a bit for each member */
    UNROLLED for (int strip = 0; strip < strips; strip++) {
        const floats least = ((const floats *)(job->panel->least_scores + first))[strip];
        passers[strip] = (bits){0};
        UNROLLED for (int member = 0; member < GROUP; member++) {
            scores[member][strip] = score_of(products[member][strip], terms, member);
            passers[strip] |= (bits)(scores[member][strip] >= least) & 1U << member;
        }
    }
    for (; passed; passed &= passed - 1) {
        const int query = __builtin_ctzll(passed);
        for (uint32_t members = ((const uint32_t *)passers)[query]; members; members &= members - 1) {
            const int member = __builtin_ctz(members);
            job->admit(job->context, first + query, position + member,
                       hb_estimate_of(job->panel, first + query, ((const floating *)scores[member])[query]));
        }
    }
}

LANEWISE void sift_strips(const sifting *job, int64_t first, int strips) {
    const floats *least_scores = (const floats *)(job->panel->least_scores + first);
    const hb_positions list = job->list;
    for (int64_t position = list.first; position < list.end; position += GROUP) {
        floats products[GROUP][STRIPS];
        const floating *terms = multiply(list, position, GROUP, job->panel, first, strips, products);
        uint64_t passed = 0;
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            floats highest[2] = {score_of(products[0][strip], terms, 0),
                                 score_of(products[1][strip], terms, 1)};
            UNROLLED for (int member = 2; member < GROUP; member++) {
                highest[member % 2] =
                    larger(highest[member % 2], score_of(products[member][strip], terms, member));
            }
            passed |= lanes_at_least(larger(highest[0], highest[1]), least_scores[strip]) << strip * LANES;
        }
        if (passed) {
            report(job, position, first, strips, passed, products, terms);
        }
    }
}

static void sift(hb_positions list, const hb_panel *panel, hb_admit *admit, void *context) {
    sifting job = {list, panel, admit, context};
    begin_products();
    for (; job.list.first < list.end; job.list.first += TURN_POSITIONS) {
        job.list.end = hb_min(job.list.first + TURN_POSITIONS, list.end);
        int64_t query = 0;
        for (; fills_strips(panel, query); query += STRIPS * LANES) {
            sift_strips(&job, query, STRIPS);
        }
        for (; query < panel->count; query += LANES) {
            sift_strips(&job, query, 1);
        }
    }
    end_products();
}

const hb_product HB_FORM = {GROUP, packed_bytes, errors, usual_rounding, pack_reference, pack, lead, sift};
