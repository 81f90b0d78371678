/* Burn-in's splits. They need only the moments: the next map step relabels the rows. */
#include "algos/dirichlet/log_sum.h"
#include "algos/dirichlet/steps.h"

/* How many times a cluster's variance exceeds the usual one. */
static double excess(const hb_chain *chain, int64_t k, int64_t column) {
    return chain->moments.scatters[k * chain->cols + column] /
           (chain->moments.counts[k] * chain->priors[column].scale);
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
        most = fmax(width, most);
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

/* Splits on trial, widest first, into the empty clusters. A later merge undoes mistakes. */
void hb_chain_split(hb_chain *chain, int64_t most_slices) {
    const int64_t used = hb_chain_sort(chain);
    for (int64_t k = 0; k < used; k++) {
        hb_log_sum width = {0, 1};
        for (int64_t c = 0; c < chain->cols; c++) {
            hb_add_logarithm(&width, fmax(excess(chain, k, c), 1));
        }
        chain->ranking[k] = (hb_ranked){hb_log_total(width) * chain->moments.counts[k], k};
    }
    hb_rank(chain->ranking, used);
    for (int64_t i = 0, vacant = used; i < used && vacant < chain->clusters; i++) {
        const double count = chain->moments.counts[chain->ranking[i].cluster];
        const int64_t room = (chain->clusters - vacant) / (used - i) + 1,
                      slices =
                          hb_max(2, hb_min(hb_min(room, most_slices), (int64_t)count / HB_ROWS_FOR_CLUSTER));
        if (count > 1) {
            slice(chain, chain->ranking[i].cluster, slices, vacant);
            vacant += slices - 1;
        }
    }
}
