#include "harness/execute/turns.h"

#include "harness/execute/agreement.h"
#include "harness/execute/concurrent.h"
#include "harness/machine/host.h"
#include "harness/machine/warnings.h"
#include "harness/workloads/energy.h"
#include "harness/workloads/program/kernel_energy.h"
#include "harness/workloads/program/reference.h"
#include "harness/workloads/sampling.h"
#include "results/model/record.h"

typedef struct {
    hb_case *planned;
    hb_case one; /* a copy, whose outcome grows; the planned case gets that only when it is whole */
    hb_program *program;
    hb_sampling sampling;
    double timeout, wall_seconds;
    bool warm, done;
} contestant;

/* The first sample's outcome takes the timings of the others. */
static void absorb(hb_arena *arena, hb_outcome *whole, const hb_outcome *part) {
    if (!whole->timings.count) {
        *whole = *part;
        whole->timings = (hb_samples){0};
        HB_EACH (phase, whole->phases) {
            phase->seconds = NAN; /* until it is the median of all */
        }
    }
    HB_EACH (timing, part->timings) {
        timing->process = (int64_t)whole->timings.count;
        HB_ADD(arena, whole->timings, timing);
    }
    hb_rank_record *rank = whole->per_rank.items[0];
    rank->peak_host_bytes = hb_max(rank->peak_host_bytes, part->per_rank.items[0]->peak_host_bytes);
}

/* A time-out bounds the wall time of a program that was computing, and is known to end. It says nothing of
 * the program's own timer. */
static void end_early(contestant *turn, const hb_program_sample *sample, hb_allowance allowance) {
    const bool bounded = sample->outcome.status == HB_CASE_TIMEOUT && !turn->warm &&
                         !turn->one.plan.program->time && !turn->one.plan.program->format &&
                         sample->cpu_seconds > 0.1 * turn->timeout &&
                         hb_seen_to_work(allowance.others, turn->planned);
    turn->one.outcome = hb_blank_outcome();
    turn->one.outcome.status = sample->outcome.status;
    turn->one.outcome.reason = sample->outcome.reason;
    turn->one.outcome.seconds_at_least = bounded ? turn->timeout : NAN;
    turn->done = true;
}

static hb_status take_turn(hb_arena *arena, hb_references *references, hb_allowance allowance,
                           contestant *turn) {
    HB_SCOPED_ARENA(scratch);
    hb_case *one = &turn->one;
    hb_program_sample sample;
    const double start = hb_now(), timeout = fmin(turn->timeout, allowance.deadline - start);
    HB_TRY(hb_program_run(arena, &scratch, turn->program, timeout, &sample));
    if (hb_now() >= allowance.deadline && sample.outcome.status != HB_CASE_OK) {
        return HB_OK;
    }
    const double seconds =
        fmax(hb_now() - start, sample.wall_seconds); /* a saved sample took its time earlier */
    HB_TRY(hb_hold_to_reference(arena, references, one, turn->timeout, &sample));
    if (sample.outcome.status != HB_CASE_OK) {
        end_early(turn, &sample, allowance);
        return HB_OK;
    }
    /* A first run fills the caches. One that is long beside that is kept, as the case can afford few. */
    turn->wall_seconds = sample.wall_seconds;
    if (turn->warm || sample.wall_seconds > (isnan(one->plan.warm_up_limit) ? hb_sampling_time(one)
                                                                            : one->plan.warm_up_limit)) {
        absorb(arena, &one->outcome, &sample.outcome);
        hb_sampling_add(&turn->sampling, &one->outcome, sample.outcome.timings.count, seconds,
                        sample.outcome.disturbed, true);
    }
    turn->warm = true;
    turn->done = !hb_samples_wanted(&turn->sampling, one, seconds, hb_sampling_time(one));
    return HB_OK;
}

static hb_status gpu_of(const hb_case *one, hb_gpu *gpu, const hb_gpu **used) {
    *used = one->plan.program->gpu ? gpu : NULL;
    return *used ? hb_gpu_describe((int)hb_max(one->plan.gpu, 0), gpu) : HB_OK;
}

typedef struct {
    hb_program *program;
    double timeout;
} loop;

static hb_status run_again(void *context) {
    const loop *work = context;
    return hb_program_repeat(work->program, work->timeout);
}

hb_status hb_meter_program(hb_arena *arena, const hb_case *one, const char *folder, double timeout,
                           double deadline, hb_outcome *outcome) {
    HB_SCOPED_ARENA(scratch);
    hb_case metered = *one;
    metered.outcome = *outcome;
    loop context = {.timeout = timeout};
    hb_energy_work work = {.run = run_again, .context = &context};
    hb_comm self;
    hb_gpu gpu;
    HB_TRY(hb_program_open(&scratch, one, folder, &context.program));
    HB_TRY(hb_comm_open(false, &self));
    HB_TRY(gpu_of(one, &gpu, &work.gpu));
    if (work.gpu && one->plan.gpu == HB_NONE && hb_gpus_here() > 1) {
        work.gpu = NULL; /* one GPU's joules must not pass for those of all its ranks' */
    }
    if (one->plan.program->format) { /* other formats do not say which part of a process a benchmark is */
        HB_TRY(hb_uses_header(one) ? hb_meter_kernel(arena, hb_program_launch(&scratch, context.program),
                                                     work.gpu, timeout, deadline, &metered)
                                   : HB_OK);
        *outcome = metered.outcome;
        return HB_OK;
    }
    work.seconds = hb_case_metric(&metered, HB_WALL_SECONDS)->value;
    HB_TRY(hb_meter_case(arena, &self, work, deadline, &metered));
    *outcome = metered.outcome;
    if (outcome->energy.count) {
        hb_texts_include(arena, &outcome->warnings,
                         "A program's joules cover its whole process, start-up included.");
    }
    return HB_OK;
}

hb_status hb_program_warnings(hb_arena *arena, const hb_case *one, hb_texts *warnings) {
    hb_gpu gpu;
    hb_case_setting setting = {.threads = (int)(one->threads * one->ranks), .foreign = true};
    HB_TRY(gpu_of(one, &gpu, &setting.gpu));
    return hb_warnings_before_case(arena, &setting, warnings);
}

static hb_status conclude(hb_arena *arena, hb_allowance allowance, hb_texts warnings, contestant *turn) {
    hb_outcome *outcome = &turn->one.outcome;
    if (!turn->done && !(allowance.hurry && outcome->timings.count)) {
        return HB_OK;
    }
    if (outcome->status == HB_CASE_OK) {
        hb_sampling_end(arena, &turn->sampling, outcome);
        outcome->summary = HB_VALUES(arena, hb_real("seconds", outcome->seconds),
                                     hb_boolean("verified", !outcome->unchecked));
        HB_EACH (warning, warnings) {
            hb_texts_include(arena, &outcome->warnings, warning);
        }
        if (turn->one.plan.metered && hb_meter_program(arena, &turn->one, turn->one.plan.program->folder,
                                                       turn->timeout, allowance.deadline, outcome) != HB_OK) {
            hb_case_end(arena, &turn->one, HB_CASE_FAILED, hb_error());
        }
    }
    turn->planned->outcome = *outcome;
    return HB_OK;
}

hb_status hb_measure_programs(hb_arena *arena, hb_driver *driver, hb_cases cases, hb_allowance allowance) {
    HB_SCOPED_ARENA(scratch);
    hb_references references = {.arena = &scratch};
    contestant *turns = hb_allocate(&scratch, cases.count, sizeof *turns);
    hb_texts *warnings = hb_allocate(&scratch, cases.count, sizeof *warnings);
    for (size_t i = 0; i < cases.count; i++) {
        hb_case *one = cases.items[i];
        turns[i] = (contestant){one, *one,
                                .timeout = isnan(one->plan.timeout) ? allowance.timeout : one->plan.timeout};
        turns[i].one.plan.reps =
            one->plan.processes > 0 ? hb_max(one->plan.reps, one->plan.processes) : one->plan.reps;
        HB_TRY(hb_program_open(&scratch, one, one->plan.program->folder, &turns[i].program));
        HB_TRY(hb_program_warnings(arena, one, &warnings[i]));
    }
    for (bool open = true; open;) {
        open = false;
        for (contestant *turn = turns; turn < turns + cases.count && hb_now() < allowance.deadline; turn++) {
            if (!turn->done) {
                driver->shared |= hb_concurrent_run_present();
                hb_progress_tick(&driver->progress);
                HB_TRY(take_turn(arena, &references, allowance, turn));
                open = true;
            }
        }
    }
    for (size_t i = 0; i < cases.count; i++) {
        HB_TRY(conclude(arena, allowance, warnings[i], &turns[i]));
    }
    return HB_OK;
}
