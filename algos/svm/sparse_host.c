/* The kernel function between sparse rows, on the host. */
#include "algos/svm/columns.h"
#include "variants/vectors.h"

void hb_svm_sparse_norms_on_host(const hb_svm_comparison *comparison, int64_t rows) {
    for (int64_t r = 0; r < rows; r++) {
        comparison->row_norms[r] = hb_traits_of(hb_view_row(&comparison->sparse, r)).norm;
    }
}

HB_VECTORISED static void multiply(const hb_sparse_index *index, const hb_index_panel *panel,
                                   hb_sparse_row row, double *restrict products) {
    for (int64_t i = 0; i < row.count; i++) {
        const hb_slot slot = hb_look_up(index, panel, row.entries[i].column);
        const double weight = row.entries[i].value;
        for (int64_t first = 0; slot.count == HB_IN_HEAD && first < panel->rows; first += HB_STRIP) {
            const float *column = index->head + hb_head_of_row(panel, first) + slot.start * HB_STRIP;
#pragma omp simd
            for (int j = 0; j < HB_STRIP; j++) {
                products[first + j] += weight * column[j];
            }
        }
        for (int32_t p = 0; p < slot.count; p++) {
            const hb_posting posting = index->postings[panel->postings + slot.start + p];
            products[posting.row] += weight * posting.value;
        }
    }
}

void hb_svm_compare_sparse_on_host(const hb_svm_comparison *comparison, int64_t rows,
                                   const hb_svm_references *references) {
    const hb_index_panel *panel = references->index.panels;
    for (int64_t r = 0; r < rows; r++) {
        double products[HB_SVM_CANDIDATES] = {0};
        const hb_sparse_row row = hb_view_row(&comparison->sparse, r);
        multiply(&references->index, panel, row, products);
        for (int64_t j = 0; j < references->count; j++) {
            comparison->values[r * references->count + j] =
                hb_svm_sparse_value(references, products[j], row, comparison->row_norms[r], panel->first + j);
        }
    }
}
