/* The factor of basis=features, and the host's kernels for it. */
#include "algos/svm/features.h"
#include "algos/svm/factor.h"

static void centre_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t r = 0; r < tile->rows; r++) {
        *(double *)tile->folds[0] += hb_svm_keep_length(tile, r, hb_svm_centre_row(arguments, tile, r, 0, 1));
    }
}

void hb_svm_weigh_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_decide_arguments *decide = arguments;
    for (int64_t r = 0; r < tile->rows; r++) {
        for (int64_t machine = 0; machine < decide->machines; machine++) {
            hb_svm_weigh_row(decide, tile, r, machine);
        }
    }
}

/* `centre` gets the reciprocals of the scales after it. */
static hb_status sample_centre(hb_exec *exec, hb_rows *points, int64_t cols, double *centre) {
    int64_t indices[HB_SVM_SAMPLE_ROWS];
    const int64_t count = hb_svm_sample_rows(hb_rows_shape(points)->total, indices);
    hb_matrix sample = hb_matrix_of(NULL, NULL, count, cols);
    if (hb_rows_are_sparse(points)) {
        HB_TRY(hb_sparse_fetch(exec, points, indices, count, &sample));
    } else {
        HB_TRY(HB_HOST_NEW(exec, sample.values, count * cols));
        HB_TRY(hb_rows_fetch(exec, (hb_operand){.rows = points}, indices, count, (float *)sample.values));
    }
    hb_svm_find_centre(&sample, NULL, count, centre, centre + cols);
    return HB_OK;
}

hb_status hb_svm_centre_rows(hb_exec *exec, const hb_problem *shard, hb_rows *points, hb_svm_factor *factor) {
    static const hb_kernel kernel = {"SVM centre", centre_on_host, HB_IF_CUDA(hb_svm_centre_on_cuda)};
    const int64_t total = shard->train.total, cols = shard->train.cols;
    double *on_device, logarithms; /* the centre, the scales, and the fold */
    *factor = (hb_svm_factor){.rank = cols, .capacity = cols};
    HB_TRY(hb_rows_create(exec, (hb_shape){total, cols, sizeof(double), false}, &factor->rows));
    HB_TRY(hb_rows_create(exec, (hb_shape){total, 1, sizeof(hb_svm_residual), false}, &factor->residuals));
    HB_TRY(HB_HOST_NEW(exec, factor->centre, 2 * cols));
    HB_TRY(HB_DEVICE_NEW(exec, on_device, 2 * cols + 1));
    HB_TRY(sample_centre(exec, points, cols, factor->centre));
    HB_TRY(hb_upload(exec, on_device, factor->centre, 2 * cols * (int64_t)sizeof(double)));
    const hb_svm_centring centring = {cols, on_device, on_device + cols};
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 4 * (double)(total * cols),
            (sizeof(float) + sizeof(double)) * (double)(total * cols));
    HB_TRY(
        hb_run(exec, &(hb_pass){.kernel = &kernel,
                                HB_ARGUMENTS(centring),
                                .operands = {[HB_CENTRE_POINTS] = {points, .access = HB_READ},
                                             [HB_CENTRE_FACTOR] = {factor->rows, .access = HB_WRITE},
                                             [HB_CENTRE_RESIDUALS] = {factor->residuals, .access = HB_WRITE}},
                                .folds = {{&hb_sum, on_device + 2 * cols, 1}}}));
    HB_TRY(hb_download(exec, &logarithms, on_device + 2 * cols, sizeof logarithms));
    factor->typical_diagonal = exp(logarithms / (double)total);
    return HB_OK;
}
