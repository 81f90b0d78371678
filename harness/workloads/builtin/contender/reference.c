#include "harness/workloads/builtin/contender/reference.h"

#include "algos/outside.h"
#include "harness/machine/cores.h"

static hb_status run_on(const char *variant, const hb_algorithm *algorithm, const hb_problem *whole,
                        hb_arena *arena, hb_answer *answer) {
    hb_exec_options options = {.threads = hb_usable_cores()};
    hb_exec *exec;
    hb_timing timing;
    HB_TRY(hb_variant_find(variant, &options.variant));
    HB_TRY(hb_variant_available(options.variant, false));
    HB_TRY(hb_comm_open(false, &options.comm));
    HB_TRY(hb_exec_open(&options, &exec));
    const hb_status status = hb_algorithm_run(algorithm, exec, whole, arena, answer, &timing);
    hb_exec_close(exec);
    return status;
}

/* On the host: a context of ours on the GPU would take memory from the contender, and count as a rival. */
hb_status hb_reference_start(const hb_algorithm *algorithm, const hb_problem *whole, hb_arena *arena,
                             hb_answer *start) {
    const hb_algorithm starter = {.run = algorithm->outside->start};
    return run_on("openmp", &starter, whole, arena, start);
}

hb_status hb_reference_answer(const hb_algorithm *algorithm, const hb_problem *whole, uint64_t checked_hash,
                              hb_arena *arena, hb_answer *answer) {
    if (run_on("cuda", algorithm, whole, arena, answer) != HB_OK &&
        run_on("openmp", algorithm, whole, arena, answer) != HB_OK) {
        return HB_FAIL(HB_FAILED, "hetbench has no answer of its own to compare with: %s", hb_error());
    }
    if (checked_hash && hb_answer_hash(answer) == checked_hash) {
        return HB_OK;
    }
    hb_verdict verdict;
    HB_TRY(hb_algorithm_check(algorithm, whole, answer, hb_usable_cores(), &verdict));
    if (*verdict.wrong || *answer->unconverged) {
        return HB_FAIL(HB_FAILED, "hetbench has no right answer of its own to compare with: %s",
                       *answer->unconverged ? answer->unconverged : verdict.wrong);
    }
    return HB_OK;
}
