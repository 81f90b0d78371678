/* Linked into a copy of hetbench by scripts/gate-trial. Each phase of the algorithm that $PLANTED_ALGORITHM
 * names ends with useless arithmetic, inside the timed region, for a tenth as long as the phase took. */
#include "algos/algorithm.h"
#include "variants/exec.h"

#include <stdlib.h>
#include <string.h>

__typeof__(hb_algorithm_run) __real_hb_algorithm_run, __wrap_hb_algorithm_run;
__typeof__(hb_exec_begin) __real_hb_exec_begin, __wrap_hb_exec_begin;
__typeof__(hb_phase) __real_hb_phase, __wrap_hb_phase;
__typeof__(hb_exec_end) __real_hb_exec_end, __wrap_hb_exec_end;

static bool planted;
static double phase_began;

static void waste_work(void) {
    static volatile double sum;
    const double now = hb_now(), end = now + (now - phase_began) / 10;
    while (planted && hb_now() < end) {
        sum = sum / 2 + 1;
    }
    phase_began = hb_now();
}

hb_status __wrap_hb_algorithm_run(const hb_algorithm *algorithm, hb_exec *exec, const hb_problem *shard,
                                  hb_arena *arena, hb_answer *answer, hb_timing *timing) {
    const char *name = getenv("PLANTED_ALGORITHM");
    planted = name && strcmp(name, algorithm->name) == 0;
    return __real_hb_algorithm_run(algorithm, exec, shard, arena, answer, timing);
}

hb_status __wrap_hb_exec_begin(hb_exec *exec) {
    const hb_status status = __real_hb_exec_begin(exec);
    phase_began = hb_now();
    return status;
}

void __wrap_hb_phase(hb_exec *exec, const char *name) {
    waste_work();
    __real_hb_phase(exec, name);
}

hb_status __wrap_hb_exec_end(hb_exec *exec, hb_timing *timing) {
    waste_work();
    return __real_hb_exec_end(exec, timing);
}
