#include "algos/algorithm.h"
#include "variants/dense.h"
#include "variants/exec.h"

#include <inttypes.h>
#include <math.h>

hb_status hb_algorithm_has(const hb_algorithm *algorithm, const hb_variant *variant) {
    return variant->device == HB_DEVICE_OPENCL && !algorithm->opencl
               ? HB_FAIL(HB_UNAVAILABLE, "%s has no OpenCL design", algorithm->name)
               : HB_OK;
}

hb_status hb_require_k_rows(const hb_problem *whole, int64_t k) {
    if (k > whole->train.total) {
        return HB_FAIL(HB_BAD_INPUT, "k is %" PRId64 ", but there are only %" PRId64 " rows", k,
                       whole->train.total);
    }
    return HB_OK;
}

static hb_status run_timed(const hb_algorithm *algorithm, hb_exec *exec, const hb_problem *shard,
                           hb_answer *answer, hb_timing *timing) {
    const hb_variant *variant = hb_exec_options_of(exec)->variant;
    HB_TRY(hb_algorithm_has(algorithm, variant));
    if (algorithm->dense) {
        HB_TRY(hb_dense_open(exec));
    }
    HB_TRY(hb_exec_begin(exec));
    if (variant->textbook) {
        hb_phase(exec, "whole");
        HB_TRY(algorithm->textbook(shard, answer));
    } else if (variant->device == HB_DEVICE_OPENCL) {
        answer->ties = HB_FLOAT32_TIES;
        HB_TRY(algorithm->opencl(exec, shard, answer));
    } else {
        HB_TRY(algorithm->run(exec, shard, answer));
    }
    return hb_exec_end(exec, timing);
}

hb_status hb_algorithm_run(const hb_algorithm *algorithm, hb_exec *exec, const hb_problem *shard,
                           hb_arena *arena, hb_answer *answer, hb_timing *timing) {
    *answer = (hb_answer){.arena = arena};
    const hb_status status = run_timed(algorithm, exec, shard, answer, timing);
    hb_exec_release(exec);
    return status;
}

hb_status hb_algorithm_check(const hb_algorithm *algorithm, const hb_problem *whole, const hb_answer *answer,
                             int threads, hb_verdict *verdict) {
    *verdict = (hb_verdict){.error = NAN};
    return algorithm->check(whole, answer, (int)hb_max(threads, 1), verdict);
}

hb_status hb_answer_gather(hb_exec *exec, hb_answer *answer, const char *name, hb_type type, int64_t cols,
                           hb_operand operand) {
    void *whole = NULL;
    if (hb_exec_options_of(exec)->comm.rank == 0) {
        HB_TRY(hb_answer_add_array(answer, name, type, hb_rows_shape(operand.rows)->total, cols, &whole));
    }
    return hb_rows_gather(exec, operand, whole);
}
