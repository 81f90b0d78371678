/* Trades a batch's factor for smaller ones, and back; see compress.h. */
#include "algos/svm/batch.h"
#include "variants/dense.h"

static void exchange_on_host(const hb_tile *tile, const void *arguments) {
    const hb_svm_exchange *exchange = arguments;
    for (int task = 0; task < exchange->count; task++) {
        const hb_svm_extent extent = hb_svm_extent_in(tile, &exchange->segments[task]);
        for (int64_t r = extent.first; r < extent.first + extent.rows; r++) {
            for (int64_t column = 0; column < exchange->width; column++) {
                hb_svm_exchange_entry(exchange, tile, task, r, column);
            }
        }
    }
}

static void lift_on_host(const hb_tile *tile, const void *arguments) {
    for (int64_t item = tile->first; item < tile->first + tile->rows; item++) {
        hb_svm_lift_diagonal(arguments, item);
    }
}

static const hb_kernel exchange_rows = {"SVM exchange", exchange_on_host,
                                        HB_IF_CUDA(hb_svm_exchange_on_cuda)};
static const hb_kernel lift_diagonals = {"SVM lift", lift_on_host, HB_IF_CUDA(hb_svm_lift_on_cuda)};

/* A task's rows lie in its matrices in the order of the ranks. */
static hb_status place_segments(const hb_svm_batch *batch, hb_svm_exchange *exchange) {
    const hb_comm *comm = &hb_exec_options_of(batch->run->exec)->comm;
    int32_t own[HB_SVM_MOST_BATCH] = {0}, *all;
    HB_TRY(HB_HOST_NEW(batch->run->exec, all, comm->ranks * HB_SVM_MOST_BATCH));
    for (int task = 0; task < batch->count; task++) {
        exchange->segments[task] = batch->tasks[task].segment;
        own[task] = (int32_t)(exchange->segments[task].end - exchange->segments[task].begin);
    }
    hb_comm_allgather(comm, own, sizeof own, all);
    for (int i = 0; i < comm->rank * HB_SVM_MOST_BATCH; i++) {
        exchange->places[i % HB_SVM_MOST_BATCH] += all[i];
    }
    hb_free(batch->run->exec, all);
    return HB_OK;
}

static hb_dense transposed_rows(const hb_svm_compression *compression, int task) {
    return hb_dense_of(compression->rows + task * compression->order * compression->rank, compression->rank,
                       compression->order);
}

static hb_dense factor_of(const hb_svm_compression *compression, int task) {
    return hb_dense_of(compression->factors + task * compression->order * compression->order,
                       compression->order, compression->order);
}

static hb_status factor_rows(hb_exec *exec, const hb_svm_compression *compression, int count,
                             bool *factored) {
    const double order = (double)compression->order, rank = (double)compression->rank;
    int32_t *on_device, failures[HB_SVM_MOST_BATCH];
    hb_work(exec, HB_ARITHMETIC_FLOAT64, count * order * order * (rank + order / 3),
            count * order * (rank + order) * sizeof(double));
    HB_TRY(HB_DEVICE_NEW(exec, on_device, count));
    for (int task = 0; task < count; task++) {
        HB_TRY(hb_syrk(exec, 1, hb_transposed(transposed_rows(compression, task)), 0,
                       factor_of(compression, task)));
    }
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &lift_diagonals, HB_ARGUMENTS(*compression)},
                        count * compression->order));
    HB_TRY(hb_potrf_batch(exec, compression->factors, compression->order, count, on_device));
    HB_TRY(hb_download(exec, failures, on_device, count * (int64_t)sizeof *failures));
    hb_comm_bitwise_or(&hb_exec_options_of(exec)->comm, failures, count * (int64_t)sizeof *failures);
    hb_free(exec, on_device);
    *factored = true;
    for (int task = 0; task < count; task++) {
        *factored &= !failures[task];
    }
    return HB_OK;
}

static void release(hb_exec *exec, const hb_svm_compression *compression) {
    hb_free(exec, compression->rows);
    hb_free(exec, compression->factors);
}

hb_status hb_svm_compress(hb_svm_batch *batch, hb_svm_compression *compression) {
    hb_exec *exec = batch->run->exec;
    const int64_t rank = batch->rank, order = batch->tasks[0].rows, values = batch->count * order * rank;
    *compression = (hb_svm_compression){.rank = rank, .order = order};
    HB_TRY(HB_DEVICE_NEW(exec, compression->rows, values));
    HB_TRY(HB_DEVICE_NEW(exec, compression->factors, batch->count * order * order));
    hb_svm_exchange exchange = {true, compression->rows, order, rank, .count = batch->count};
    HB_TRY(place_segments(batch, &exchange));
    /* Each rank fills in its own rows among the fold's zeros. It is too large to copy for each thread. */
    HB_TRY(hb_run(exec, &(hb_pass){.kernel = &exchange_rows,
                                   HB_ARGUMENTS(exchange),
                                   .operands = {{batch->factor, .access = HB_READ}},
                                   .folds = {{&hb_sum, compression->rows, values}},
                                   .threaded_blas = true}));
    bool factored;
    HB_TRY(factor_rows(exec, compression, batch->count, &factored));
    if (!factored) {
        release(exec, compression);
        compression->order = 0;
        return HB_OK;
    }
    hb_rows_free(exec, batch->factor);
    HB_TRY(hb_svm_batch_rows(batch, order, sizeof(double), &batch->factor));
    exchange.to_matrices = false;
    exchange.matrices = compression->factors;
    batch->rank = exchange.width = order;
    return hb_run(exec, &(hb_pass){.kernel = &exchange_rows,
                                   HB_ARGUMENTS(exchange),
                                   .operands = {{batch->factor, .access = HB_WRITE}}});
}

/* w = Rᵀ·L⁻ᵀ·w′ gives the rows the margins that w′ gave them. */
hb_status hb_svm_expand(hb_svm_batch *batch, const hb_svm_compression *compression) {
    hb_exec *exec = batch->run->exec;
    const int64_t rank = compression->rank, order = compression->order, size = sizeof(double);
    double *small, *wide;
    HB_TRY(HB_DEVICE_NEW(exec, small, order + batch->count * rank));
    HB_TRY(HB_HOST_NEW(exec, wide, batch->count * rank));
    for (int task = 0; task < batch->count; task++) {
        HB_TRY(hb_upload(exec, small, batch->tasks[task].point, order * size));
        HB_TRY(hb_trsm(exec, HB_LEFT, hb_transposed(factor_of(compression, task)),
                       hb_dense_of(small, order, 1)));
        HB_TRY(hb_gemm(exec, 1, transposed_rows(compression, task), hb_dense_of(small, order, 1), 0,
                       hb_dense_of(small + order + task * rank, rank, 1)));
    }
    HB_TRY(hb_download(exec, wide, small + order, batch->count * rank * size));
    hb_svm_agree(exec, wide, batch->count * rank * size);
    for (int task = 0; task < batch->count; task++) {
        double *point = batch->tasks[task].point;
        point[rank] = point[order];
        memcpy(point, wide + task * rank, (size_t)(rank * size));
    }
    batch->rank = rank;
    hb_free(exec, small);
    hb_free(exec, wide);
    release(exec, compression);
    return HB_OK;
}
