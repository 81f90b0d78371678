/* Fisher's linear discriminant analysis as the harness sees it, and the order of its steps. */
#include "algos/lda/steps.h"

#include <inttypes.h>
#include <math.h>

static const char *const methods[] = {
    [HB_LDA_HESSENBERG] = "hessenberg", [HB_LDA_LIBRARY] = "library", [HB_LDA_LOWRANK] = "lowrank", NULL};

static const hb_param_spec params[] = {
    [HB_LDA_COMPONENTS] = {.name = "components",
                           .kind = HB_PARAM_INTEGER,
                           .least = 1,
                           .most = 1 << 30,
                           .help = "the directions kept; by default the lesser of classes - 1 and cols"},
    [HB_LDA_RIDGE] = {.name = "ridge",
                      .kind = HB_PARAM_REAL,
                      .preset = "1e-10",
                      .least = 0,
                      .most = 1e6,
                      .help = "the share of each column's total scatter added to the within-class diagonal"},
    [HB_LDA_METHOD] = {.name = "method",
                       .kind = HB_PARAM_CHOICE,
                       .preset = "lowrank",
                       .choices = methods,
                       .help = "the eigensolver: our blocked reduction, LAPACK's or cuSOLVER's, or the "
                               "classes x classes problem"},
    {0},
};

static hb_status count_classes_with_rows(const hb_problem *whole, int64_t *count) {
    HB_SCOPED_ARENA(scratch);
    bool *seen;
    HB_TRY(HB_NEW(&scratch, seen, whole->classes));
    *count = 0;
    for (int64_t row = 0; row < whole->train.rows; row++) {
        *count += !seen[whole->train.labels[row]];
        seen[whole->train.labels[row]] = true;
    }
    return HB_OK;
}

static hb_status prepare(hb_problem *whole) {
    if (!whole->train.labels) {
        return HB_FAIL(HB_BAD_INPUT, "lda needs class labels, and the data has none; name them with --labels "
                                     "or --label-column");
    }
    int64_t classes;
    HB_TRY(count_classes_with_rows(whole, &classes));
    if (classes < 2) {
        return HB_FAIL(HB_BAD_INPUT, "the training rows are all of one class; lda needs two or more");
    }
    const int64_t most = hb_min(classes - 1, whole->train.cols);
    double *components = &whole->params.values[HB_LDA_COMPONENTS];
    if (*components > (double)most) {
        return HB_FAIL(HB_BAD_INPUT,
                       "components is %.0f, but %" PRId64 " classes in %" PRId64
                       " columns give at most %" PRId64,
                       *components, classes, whole->train.cols, most);
    }
    if (isnan(*components)) {
        *components = (double)most;
    }
    return HB_OK;
}

static hb_status train_once(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_method method,
                            hb_lda_model *model, hb_answer *answer) {
    hb_phase(exec, "scatter");
    model->doubtful = false;
    answer->unconverged[0] = 0;
    HB_TRY(hb_lda_scatter(exec, points, labels, model));
    HB_TRY(hb_lda_cholesky(exec, model));
    HB_TRY(model->doubtful ? HB_OK : hb_lda_solve(exec, method, model, answer));
    hb_comm_bitwise_or(&hb_exec_options_of(exec)->comm, &model->doubtful, sizeof model->doubtful);
    return HB_OK;
}

/* With few rows for its columns, S_w is too nearly singular for a first pass to be trusted. */
static hb_status fit(hb_exec *exec, hb_rows *points, hb_rows *labels, hb_lda_method method,
                     hb_lda_model *model, hb_answer *answer) {
    const bool tall = model->rows - model->classes >= 2 * model->cols;
    hb_phase(exec, "scatter");
    HB_TRY(hb_lda_open_model(exec, model));
    HB_TRY((tall ? hb_lda_sample_centres : hb_lda_find_centres)(exec, points, labels, model));
    do {
        HB_TRY(train_once(exec, points, labels, method, model, answer));
    } while (model->doubtful);
    hb_answer_add_metric(answer, "passes", HB_METRIC_INTEGER, model->passes);
    return HB_OK;
}

static hb_status deliver(hb_exec *exec, const hb_lda_model *model, hb_answer *answer) {
    double *eigenvalues, *directions;
    HB_TRY(hb_answer_add_array(answer, "eigenvalues", HB_FLOAT64, model->components, 0, &eigenvalues));
    HB_TRY(
        hb_answer_add_array(answer, "directions", HB_FLOAT64, model->cols, model->components, &directions));
    for (int64_t i = 0; i < model->components; i++) {
        eigenvalues[i] = model->eigenvalues[i] < 0 ? 0 : model->eigenvalues[i];
    }
    return hb_lda_download(exec, directions, hb_dense_of(model->directions, model->components, model->cols));
}

static hb_status run(hb_exec *exec, const hb_problem *shard, hb_answer *answer) {
    const hb_matrix *train = &shard->train;
    const double *values = shard->params.values;
    hb_rows *points, *labels, *predicted;
    HB_TRY(hb_rows_input_late(exec, train, &points));
    HB_TRY(hb_rows_adopt(exec, (hb_shape){train->total, 1, sizeof(int32_t), false}, train->labels, &labels));
    hb_rows *queries = points;
    if (shard->test.total) {
        HB_TRY(hb_rows_input(exec, &shard->test, &queries));
    }

    hb_lda_model model = {.rows = train->total,
                          .cols = train->cols,
                          .classes = shard->classes,
                          .components = (int64_t)values[HB_LDA_COMPONENTS],
                          .ridge = values[HB_LDA_RIDGE],
                          .seed = shard->seed};
    HB_TRY(fit(exec, points, labels, (hb_lda_method)values[HB_LDA_METHOD], &model, answer));
    HB_TRY(hb_lda_predict(exec, &model, queries, &predicted));

    hb_phase(exec, HB_DOWNLOAD);
    HB_TRY(deliver(exec, &model, answer));
    return hb_answer_gather(exec, answer, "labels", HB_INT32, 0, (hb_operand){.rows = predicted});
}

const hb_algorithm hb_lda = {
    .name = "lda",
    .summary = "Fisher's linear discriminant analysis",
    .revision = 1,
    .role = HB_CLASSIFIER,
    .params = params,
    .dense = true,
    .prepare = prepare,
    .run = run,
    .textbook = hb_lda_textbook,
    .check = hb_lda_check,
    .outside = &hb_lda_outside,
};
