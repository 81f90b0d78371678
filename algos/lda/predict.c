/* Classifies by the nearest projected class mean, under the pooled covariance and with class priors. */
#include "algos/lda/kernels.h"
#include "algos/lda/steps.h"

#include <math.h>

static const hb_kernel pick_classes = {"LDA predict", hb_lda_predict_on_host,
                                       HB_IF_CUDA(hb_lda_predict_on_cuda)};
static const hb_kernel weigh_centres = {"LDA weights", hb_lda_weigh_on_host,
                                        HB_IF_CUDA(hb_lda_weigh_on_cuda)};

static hb_status build_classifier(hb_exec *exec, const hb_lda_model *model, hb_lda_classifier *arguments) {
    const int64_t classes = model->classes, count = model->components * classes;
    double freedom = (double)model->rows, *on_device; /* the centres, then the biases */
    for (int64_t label = 0; label < classes; label++) {
        freedom -= model->sizes[label] > 0;
    }
    HB_TRY(HB_DEVICE_NEW(exec, on_device, count + classes));
    const hb_dense centres = hb_dense_of(on_device, model->components, classes);
    const hb_lda_weighing job = {model->components,   (double)model->rows, fmax(freedom, 1),
                                 model->device_sizes, on_device,           on_device + count};
    HB_TRY(hb_gemm(exec, 1, hb_transposed(model->vectors), model->offsets, 0, centres));
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &weigh_centres, HB_ARGUMENTS(job)}, classes));
    *arguments = (hb_lda_classifier){.cols = model->cols,
                                     .classes = classes,
                                     .mean = model->mean,
                                     .weights = model->reduced.data,
                                     .biases = on_device + count};
    return hb_gemm(exec, 1, model->vectors, centres, 0, model->reduced);
}

hb_status hb_lda_predict(hb_exec *exec, const hb_lda_model *model, hb_rows *queries, hb_rows **labels) {
    const int64_t rows = hb_rows_shape(queries)->total;
    const int64_t row_bytes = (model->cols + model->classes) * (int64_t)sizeof(double);
    const double values = (double)rows * (double)model->cols;
    hb_phase(exec, "predict");
    hb_work(exec, HB_ARITHMETIC_FLOAT64, 2 * values * (double)model->classes, sizeof(float) * values);
    hb_lda_classifier arguments;
    HB_TRY(build_classifier(exec, model, &arguments));
    HB_TRY(hb_rows_create(exec, (hb_shape){rows, 1, sizeof(int32_t), false}, labels));
    hb_pass pass = {.kernel = &pick_classes,
                    HB_ARGUMENTS(arguments),
                    .operands = {[HB_LDA_POINTS] = {.rows = queries, .access = HB_READ},
                                 [HB_LDA_LABELS] = {.rows = *labels, .access = HB_WRITE}},
                    .scratch_bytes = HB_SCRATCH_PADDING,
                    .scratch_bytes_per_row = hb_on_cuda(exec) ? 0 : row_bytes};
#if HB_HAVE_CUDA
    if (hb_on_cuda(exec)) {
        hb_lda_size_prediction(hb_rows_count(queries), &arguments, &pass);
    }
#endif
    return hb_run(exec, &pass);
}
