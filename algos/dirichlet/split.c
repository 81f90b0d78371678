/* Burn-in's splits. They need only the moments: the next map step relabels the rows. */
#include "algos/dirichlet/steps.h"
#include "variants/threads.h"

enum { VALUES_IN_TASK = 2048 };

/* A cluster's first slice keeps its place, and the others take those from `vacant` on. */
typedef struct {
    int64_t cluster, slices, vacant;
} cut;

typedef struct {
    hb_chain *chain;
    cut *cuts;
} splitting;

/* How many times a cluster's variance exceeds the usual one. */
static double excess(const hb_chain *chain, int64_t k, int64_t column) {
    return chain->moments.scatters[k * chain->cols + column] /
           (chain->moments.counts[k] * chain->priors.scales[column]);
}

/* Cuts a cluster across its widest column: at its mean as if it were normal, or into more slices as if it
 * were even. Some noise in the widths lets a later try take another column. */
static void slice(hb_chain *chain, int64_t k, int64_t slices, int64_t vacant) {
    hb_moments *moments = &chain->moments;
    hb_sequence sequence = hb_sequence_of(chain->seed, chain->sweep, HB_FOR_SPLIT, k);
    const int64_t cols = chain->cols;
    int64_t widest = 0;
    double most = 0;
    hb_random bits = {0};
    for (int64_t c = 0; c < cols; c++) {
        bits = c % 4 ? bits : hb_next(&sequence);
        const double width = excess(chain, k, c) * (1 + bits.words[c % 4] * 0x1p-33);
        widest = width > most ? c : widest;
        most = width > most ? width : most;
        moments->scatters[k * cols + c] /= (double)slices;
    }
    moments->counts[k] /= (double)slices;
    const double mean = moments->means[k * cols + widest],
                 deviation = sqrt(moments->scatters[k * cols + widest] / moments->counts[k]),
                 step = deviation * (slices == 2 ? 2 * sqrt(M_2_PI) : sqrt(12) / (double)slices);
    moments->scatters[k * cols + widest] *= slices == 2 ? 1 - M_2_PI : 1 / (double)(slices * slices);
    for (int64_t i = 0; i < slices; i++) {
        const int64_t place = i ? vacant + i - 1 : k;
        if (i) {
            hb_copy_cluster(cols, moments, place, moments, k);
        }
        moments->means[place * cols + widest] = mean + step * ((double)i - (double)(slices - 1) / 2);
    }
}

static void make_cuts(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const splitting *state = context;
    for (const cut *own = state->cuts + begin; own < state->cuts + end; own++) {
        slice(state->chain, own->cluster, own->slices, own->vacant);
    }
}

static void measure_widths(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_chain *chain = context;
    for (int64_t k = begin; k < end; k++) {
        hb_log_sum width = {0, 1};
        for (int64_t first = 0; first < chain->cols; first += HB_STRIP_COLS) {
            const int cols = hb_strip_cols(chain->cols, first);
            double factors[HB_STRIP_COLS];
            for (int i = 0; i < cols; i++) {
                const double own = excess(chain, k, first + i);
                factors[i] = own > 1 ? own : 1;
            }
            hb_add_logarithms(&width, factors, cols);
        }
        chain->ranking[k] = (hb_ranked){hb_log_total(width) * chain->moments.counts[k], k};
    }
}

/* Splits on trial, widest first, into the empty clusters. A later merge undoes mistakes. */
hb_status hb_chain_split(hb_chain *chain, int64_t most_slices) {
    const int64_t used = hb_chain_sort(chain), grain = hb_divide_up(VALUES_IN_TASK, chain->cols);
    HB_SCOPED_ARENA(scratch);
    splitting state = {.chain = chain};
    HB_TRY(HB_NEW(&scratch, state.cuts, used));
    hb_parallel_for(chain->threads, used, grain, measure_widths, chain);
    hb_rank(chain->ranking, used);
    int64_t cuts = 0;
    for (int64_t i = 0, vacant = used; i < used && vacant < chain->clusters; i++) {
        const double count = chain->moments.counts[chain->ranking[i].cluster];
        const int64_t room = (chain->clusters - vacant) / (used - i) + 1,
                      slices =
                          hb_max(2, hb_min(hb_min(room, most_slices), (int64_t)count / HB_ROWS_FOR_CLUSTER));
        if (count > 1) {
            state.cuts[cuts++] = (cut){chain->ranking[i].cluster, slices, vacant};
            vacant += slices - 1;
        }
    }
    hb_parallel_for(chain->threads, cuts, grain, make_cuts, &state);
    return HB_OK;
}
