/* The host's product, compiled once for each HB_LANES. A strip is a vector of queries, packed as a vector for
 * each pair of columns. Several strips meet a group of references in registers. */
#include "algos/search/dense/host_product.h"
#include "algos/search/dense/host_lanes.h"

#define UNROLLED _Pragma("GCC unroll 8")
#define NAMED(lanes) PASTED(lanes)
#define PASTED(lanes) hb_product_##lanes

enum { LANES = HB_LANES, GROUP = HB_GROUP_REFERENCES };
enum { STRIPS = LANES == 16 ? 4 : 2 }; /* as many as leave registers for the operands */
enum { LINE = 64, LINES_AT_ONCE = 16 };

LANEWISE floats all(float value) {
    return value - (floats){0};
}

LANEWISE floats into_frame(floats values, float scale, float shift) {
    return smaller(larger(values * scale - shift, all(-HB_CLAMP)), all(HB_CLAMP));
}

/* Writes a vector for each column, and returns the squared norms. */
LANEWISE floats transpose(hb_frame frame, const float *const *restrict rows, floats *restrict columns) {
    floats norms[4] = {{0}};
    int64_t c = 0;
    for (; c + 4 <= frame.cols; c += 4) {
        const floats w = load_quads(rows, c), x = load_quads(rows + 1, c), y = load_quads(rows + 2, c),
                     z = load_quads(rows + 3, c);
        const floats front[] = {interleave_low(w, y), interleave_low(x, z)};
        const floats back[] = {interleave_high(w, y), interleave_high(x, z)};
        const floats four[] = {interleave_low(front[0], front[1]), interleave_high(front[0], front[1]),
                               interleave_low(back[0], back[1]), interleave_high(back[0], back[1])};
        UNROLLED for (int i = 0; i < 4; i++) {
            const floats column = into_frame(four[i], frame.scale, frame.shift[c + i]);
            columns[c + i] = column;
            norms[i] += column * column;
        }
    }
    for (; c < frame.cols; c++) {
        floats column = {0};
        for (int lane = 0; lane < LANES; lane++) {
            column[lane] = rows[lane][c];
        }
        columns[c] = into_frame(column, frame.scale, frame.shift[c]);
        norms[0] += columns[c] * columns[c];
    }
    if (c % 2) {
        columns[c] = all(0);
    }
    return (norms[0] + norms[1]) + (norms[2] + norms[3]);
}

static void pack(const hb_frame *frame, hb_panel *panel, void *staging) {
    const int64_t pairs = hb_column_pairs(frame->cols);
    for (int64_t query = panel->count; query % LANES; query++) {
        panel->rows[query] = panel->rows[0];
        panel->thresholds[query] = INFINITY;
    }
    floats *columns = staging;
    words *packed = panel->packed;
    for (int64_t first = 0; first < panel->count; first += LANES, packed += pairs) {
        const floats norms = transpose(*frame, panel->rows + first, columns);
        *(floats *)(panel->norms + first) = norms;
#pragma omp simd
        for (int64_t query = first; query < first + LANES; query++) {
            panel->units[query] = sqrtf(panel->norms[query] + HB_LEAST_NORM) * (1 / HB_LENGTH);
        }
        const floats stretch = 1 / *(floats *)(panel->units + first);
        for (int64_t pair = 0; pair < pairs; pair++) {
            const bits low = (bits)(columns[2 * pair] * stretch + HB_ROUNDER);
            const bits high = (bits)(columns[2 * pair + 1] * stretch + HB_ROUNDER);
            packed[pair] = (words)((low & 0xffff) | high << 16);
        }
    }
}

/* Scores the group at `position` against the strips from the panel's query `first` on. */
LANEWISE void score(const hb_references *set, int64_t position, const hb_panel *panel, int64_t first,
                    int strips, floats scores[GROUP][STRIPS]) {
    const int64_t pairs = hb_column_pairs(set->frame.cols);
    const int32_t *group = (const int32_t *)set->packed + position * (pairs + 1);
    const words *queries = (const words *)((const int32_t *)panel->packed + first * pairs);
    const words *const end = queries + pairs;
    words sums[GROUP][STRIPS];
    UNROLLED for (int member = 0; member < GROUP; member++) {
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            sums[member][strip] = (words){0};
        }
    }
    do {
        UNROLLED for (int member = 0; member < GROUP; member++) {
            const words reference = group[member] + (words){0};
            UNROLLED for (int strip = 0; strip < strips; strip++) {
                sums[member][strip] = add_products(sums[member][strip], queries[strip * pairs], reference);
            }
        }
        group += GROUP;
    } while (++queries < end);
    const floats *units = (const floats *)(panel->units + first);
    UNROLLED for (int member = 0; member < GROUP; member++) {
        float unit;
        memcpy(&unit, group + member, sizeof unit);
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            scores[member][strip] =
                __builtin_convertvector(sums[member][strip], floats) * units[strip] * unit +
                set->bias[position + member];
        }
    }
}

LANEWISE void lead_strips(const hb_references *set, const hb_panel *panel, int64_t first, int strips,
                          hb_leaders *leaders) {
    floats *best = (floats *)(leaders->best + first), *second = (floats *)(leaders->second + first);
    words *nearest = (words *)(leaders->nearest + first);
    for (int strip = 0; strip < strips; strip++) {
        best[strip] = second[strip] = all(-INFINITY);
        nearest[strip] = (words){0};
    }
    const int64_t row_bytes = set->frame.cols * (int64_t)sizeof(float);
    uintptr_t ahead = (uintptr_t)panel->rows[first] + (uintptr_t)(HB_PANEL_QUERIES * row_bytes);
    const uintptr_t ahead_end = ahead + (uintptr_t)(strips * LANES * row_bytes);
    for (int64_t position = 0; position < set->count; position += GROUP) {
        for (int line = 0; line < LINES_AT_ONCE && ahead < ahead_end; line++, ahead += LINE) {
            __builtin_prefetch((const void *)ahead, 0, 2); /* NOLINT(performance-no-int-to-ptr) */
        }
        floats scores[GROUP][STRIPS];
        score(set, position, panel, first, strips, scores);
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            floats leader = best[strip], runner_up = second[strip];
            words place = nearest[strip];
            UNROLLED for (int member = 0; member < GROUP; member++) {
                const floats entrant = scores[member][strip];
                place = where_greater(entrant, leader, (int32_t)(position + member) + (words){0}, place);
                runner_up = larger(runner_up, smaller(entrant, leader));
                leader = larger(leader, entrant);
            }
            best[strip] = leader;
            second[strip] = runner_up;
            nearest[strip] = place;
        }
    }
}

/* Whether enough queries remain for a full set of strips. The others go one strip at a time. */
static bool fills_strips(const hb_panel *panel, int64_t first) {
    return panel->count - first > (STRIPS - 1) * LANES;
}

static void lead(const hb_references *set, const hb_panel *panel, hb_leaders *leaders) {
    int64_t first = 0;
    for (; fills_strips(panel, first); first += STRIPS * LANES) {
        lead_strips(set, panel, first, STRIPS, leaders);
    }
    for (; first < panel->count; first += LANES) {
        lead_strips(set, panel, first, 1, leaders);
    }
}

typedef struct {
    const hb_references *set;
    int64_t first, end;
    const hb_panel *panel;
    hb_admit *admit;
    void *context;
} sifting;

/* `passed` has a bit for each query from `first` on that some member of the group has reached. */
static void report(const sifting *job, int64_t position, int64_t first, uint64_t passed,
                   floats scores[GROUP][STRIPS]) {
    const unsigned present = (1U << hb_min(GROUP, job->end - position)) - 1;
    for (; passed; passed &= passed - 1) {
        const int lane = __builtin_ctzll(passed);
        const float *own = (const float *)scores + lane;
        unsigned members = 0;
        UNROLLED for (int member = 0; member < GROUP; member++) {
            members |= (unsigned)(own[member * STRIPS * LANES] >= job->panel->thresholds[first + lane])
                       << member;
        }
        for (members &= present; members; members &= members - 1) {
            const int member = __builtin_ctz(members);
            job->admit(job->context, first + lane, position + member, own[member * STRIPS * LANES]);
        }
    }
}

LANEWISE void sift_strips(const sifting *job, int64_t first, int strips) {
    const floats *thresholds = (const floats *)(job->panel->thresholds + first);
    for (int64_t position = job->first; position < job->end; position += GROUP) {
        floats scores[GROUP][STRIPS];
        score(job->set, position, job->panel, first, strips, scores);
        uint64_t passed = 0;
        UNROLLED for (int strip = 0; strip < strips; strip++) {
            floats highest = scores[0][strip];
            UNROLLED for (int member = 1; member < GROUP; member++) {
                highest = larger(highest, scores[member][strip]);
            }
            passed |= lanes_at_least(highest, thresholds[strip]) << strip * LANES;
        }
        if (passed) {
            report(job, position, first, passed, scores);
        }
    }
}

static void sift(const hb_references *set, int64_t first, int64_t end, const hb_panel *panel, hb_admit *admit,
                 void *context) {
    const sifting job = {set, first, end, panel, admit, context};
    int64_t query = 0;
    for (; fills_strips(panel, query); query += STRIPS * LANES) {
        sift_strips(&job, query, STRIPS);
    }
    for (; query < panel->count; query += LANES) {
        sift_strips(&job, query, 1);
    }
}

const hb_product NAMED(HB_LANES) = {pack, lead, sift};
