#include "harness/workloads/builtin/worker/record.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

/* Sent between processes, so it holds no pointer. */
typedef struct hb_rank_timing {
    double seconds, compute_seconds;
    int64_t peak_device_bytes, peak_host_bytes;
    char device[sizeof((hb_gpu *)0)->uuid], hostname[HOST_NAME_MAX + 1];
    int phase_count;
    struct {
        char name[64];
        double seconds;
    } phases[HB_MAX_PHASES];
} rank_timing;

hb_recorder hb_recorder_open(hb_job *job) {
    return (hb_recorder){.job = job,
                         .ranks = hb_allocate(job->arena, (size_t)job->comm.ranks, sizeof(rank_timing))};
}

void hb_recorder_gather(hb_recorder *recorder, const hb_timing *timing) {
    const hb_job *job = recorder->job;
    rank_timing mine = {.seconds = timing->seconds,
                        .compute_seconds = timing->compute_seconds,
                        .peak_device_bytes = timing->peak_device_bytes,
                        .peak_host_bytes = timing->peak_host_bytes,
                        .phase_count = timing->phase_count};
    snprintf(mine.device, sizeof mine.device, "%s", job->gpu ? job->gpu->uuid : "");
    gethostname(mine.hostname, sizeof mine.hostname);
    for (int i = 0; i < timing->phase_count; i++) {
        snprintf(mine.phases[i].name, sizeof mine.phases[i].name, "%s", timing->phases[i].name);
        mine.phases[i].seconds = timing->phases[i].seconds;
    }
    recorder->last = *timing;
    hb_comm_allgather(&job->comm, &mine, sizeof mine, recorder->ranks);
}

double hb_recorder_keep(const hb_recorder *recorder) {
    hb_arena *arena = recorder->job->arena;
    hb_sample_record *sample = HB_MAKE(arena, hb_sample_record, .compute_seconds = NAN);
    const rank_timing *slowest = recorder->ranks;
    for (const rank_timing *rank = recorder->ranks; rank < recorder->ranks + recorder->job->comm.ranks;
         rank++) {
        slowest = rank->seconds > slowest->seconds ? rank : slowest;
        sample->compute_seconds = fmax(sample->compute_seconds, rank->compute_seconds);
        HB_ADD(arena, sample->rank_seconds, rank->seconds);
    }
    for (int i = 0; i < slowest->phase_count; i++) {
        HB_ADD(arena, sample->phase_seconds,
               hb_real(hb_copy_text(arena, slowest->phases[i].name), slowest->phases[i].seconds));
    }
    HB_ADD(arena, recorder->job->one->outcome.timings, sample);
    return slowest->seconds;
}

static double unless_zero(double value) {
    return value != 0 ? value : NAN;
}

void hb_recorder_finish(const hb_recorder *recorder) {
    static const char *const arithmetic[] = {[HB_ARITHMETIC_FLOAT64] = "float64",
                                             [HB_ARITHMETIC_FLOAT32] = "float32",
                                             [HB_ARITHMETIC_FLOAT16] = "float16",
                                             [HB_ARITHMETIC_INT16] = "int16"};
    const hb_job *job = recorder->job;
    const hb_timing *last = &recorder->last;
    hb_arena *arena = job->arena;
    hb_outcome *outcome = &job->one->outcome;
    for (const hb_phase_time *phase = last->phases; phase < last->phases + last->phase_count; phase++) {
        HB_ADD(arena, outcome->phases,
               HB_MAKE(arena, hb_phase_record, .name = phase->name, .seconds = NAN,
                       .operations = unless_zero(phase->operations), .bytes = unless_zero(phase->bytes),
                       .arithmetic = phase->operations != 0 ? arithmetic[phase->arithmetic] : NULL));
    }
    for (int i = 0; i < job->comm.ranks; i++) {
        const rank_timing *rank = &recorder->ranks[i];
        HB_ADD(arena, outcome->per_rank,
               HB_MAKE(arena, hb_rank_record, .rank = i, .hostname = hb_copy_text(arena, rank->hostname),
                       .device = *rank->device ? hb_copy_text(arena, rank->device) : NULL,
                       .seconds = rank->seconds,
                       .peak_host_bytes = job->one->command ? HB_NONE : rank->peak_host_bytes,
                       .peak_device_bytes =
                           job->known.variant->device == HB_DEVICE_HOST ? HB_NONE : rank->peak_device_bytes));
    }
    for (const hb_span *span = last->spans; span < last->spans + last->span_count; span++) {
        HB_ADD(arena, outcome->spans,
               HB_MAKE(arena, hb_span_record, .tile = span->tile, .phase = span->phase, .stage = span->stage,
                       .start = span->start, .end = span->end));
    }
}
