/* Classifies by the nearest projected class mean, under the pooled covariance and with class priors. */
#include "algos/lda/kernels.h"
#include "algos/lda/steps.h"

#include <math.h>

static const hb_kernel pick_classes = {"LDA predict", hb_lda_predict_on_host,
                                       HB_IF_CUDA(hb_lda_predict_on_cuda)};

/* Along the directions V the pooled covariance is I / f, with f = rows − classes. With p = Vᵀ(x − mean), and
 * m the same of a class's mean, the class scores log(prior) − f·|p − m|²/2. Leaving out |p|², which all
 * classes share, that is linear in x. This turns the columns of Vᵀ·B into f·m. */
static void weigh_centres(const hb_lda_model *model, double *centres, double *biases) {
    double freedom = (double)model->rows;
    for (int64_t label = 0; label < model->classes; label++) {
        freedom -= model->sizes[label] > 0;
    }
    freedom = fmax(freedom, 1);
    for (int64_t label = 0; label < model->classes; label++) {
        double *centre = centres + label * model->components;
        const double root = sqrt(fmax(model->sizes[label], 1));
        biases[label] = log(model->sizes[label] / (double)model->rows); /* an empty class never wins */
        for (int64_t i = 0; i < model->components; i++) {
            const double projected = centre[i] / root;
            biases[label] -= freedom * projected * projected / 2;
            centre[i] = freedom * projected;
        }
    }
}

static hb_status build_classifier(hb_exec *exec, const hb_lda_model *model, hb_lda_classifier *arguments) {
    const int64_t classes = model->classes, count = model->components * classes;
    double *on_host, *on_device; /* the centres, then the biases */
    HB_TRY(HB_HOST_NEW(exec, on_host, count + classes));
    HB_TRY(HB_DEVICE_NEW(exec, on_device, count + classes));
    const hb_dense centres = hb_dense_of(on_device, model->components, classes);
    HB_TRY(hb_gemm(exec, 1, hb_transposed(model->vectors), model->offsets, 0, centres));
    HB_TRY(hb_lda_download(exec, on_host, centres));
    weigh_centres(model, on_host, on_host + count);
    HB_TRY(hb_lda_upload(exec, hb_dense_of(on_device, count + classes, 1), on_host));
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
    pass.scratch_bytes += hb_on_cuda(exec) ? hb_lda_predict_bytes_on_cuda(&arguments) : 0;
#endif
    return hb_run(exec, &pass);
}
