#include "harness/worker/record.h"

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

hb_status hb_recorder_open(hb_job *job, hb_recorder *recorder) {
    *recorder = (hb_recorder){.job = job, .timings = json_array()};
    HB_TRY(hb_json_set(job->outcome, "timings", recorder->timings));
    return HB_NEW(job->arena, recorder->ranks, job->comm.ranks);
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

hb_status hb_recorder_keep(hb_recorder *recorder, double *seconds) {
    json_t *sample = json_pack("{s{} s[]}", "phase_seconds", "rank_seconds");
    HB_TRY(hb_json_append(recorder->timings, sample));
    const rank_timing *slowest = recorder->ranks;
    double compute_seconds = NAN;
    for (const rank_timing *rank = recorder->ranks; rank < recorder->ranks + recorder->job->comm.ranks;
         rank++) {
        slowest = rank->seconds > slowest->seconds ? rank : slowest;
        compute_seconds = fmax(compute_seconds, rank->compute_seconds);
        HB_TRY(hb_json_append(json_object_get(sample, "rank_seconds"), json_real(rank->seconds)));
    }
    for (int i = 0; i < slowest->phase_count; i++) {
        HB_TRY(hb_json_set(json_object_get(sample, "phase_seconds"), slowest->phases[i].name,
                           json_real(slowest->phases[i].seconds)));
    }
    *seconds = slowest->seconds;
    return hb_json_merge(sample, json_pack("{sf so}", "seconds", *seconds, "compute_seconds",
                                           hb_json_measured(compute_seconds)));
}

void hb_recorder_forget(hb_recorder *recorder) {
    json_array_clear(recorder->timings);
}

static json_t *unless_zero(double value) {
    return hb_json_measured(value != 0 ? value : NAN);
}

static hb_status record_phases(const hb_timing *timing, json_t *phases) {
    static const char *const arithmetic[] = {[HB_ARITHMETIC_FLOAT64] = "float64",
                                             [HB_ARITHMETIC_FLOAT32] = "float32",
                                             [HB_ARITHMETIC_FLOAT16] = "float16",
                                             [HB_ARITHMETIC_INT16] = "int16"};
    for (const hb_phase_time *phase = timing->phases; phase < timing->phases + timing->phase_count; phase++) {
        HB_TRY(hb_json_append(
            phases, json_pack("{ss so so ss?}", "name", phase->name, "operations",
                              unless_zero(phase->operations), "bytes", unless_zero(phase->bytes),
                              "arithmetic", phase->operations != 0 ? arithmetic[phase->arithmetic] : NULL)));
    }
    return HB_OK;
}

static hb_status record_ranks(const hb_recorder *recorder, json_t *per_rank) {
    const bool on_device = recorder->job->variant->device != HB_DEVICE_HOST;
    for (int i = 0; i < recorder->job->comm.ranks; i++) {
        const rank_timing *rank = &recorder->ranks[i];
        HB_TRY(hb_json_append(
            per_rank,
            json_pack("{si so ss? sf so so}", "rank", i, "hostname", hb_json_string(rank->hostname), "device",
                      *rank->device ? rank->device : NULL, "seconds", rank->seconds, "peak_host_bytes",
                      recorder->job->contender ? json_null() : json_integer(rank->peak_host_bytes),
                      "peak_device_bytes", on_device ? json_integer(rank->peak_device_bytes) : json_null())));
    }
    return HB_OK;
}

static hb_status record_spans(const hb_timing *timing, json_t *spans) {
    for (int64_t i = 0; i < timing->span_count; i++) {
        const hb_span *span = &timing->spans[i];
        HB_TRY(hb_json_append(spans, json_pack("{ss ss sI sf sf si}", "phase", span->phase, "stage",
                                               span->stage, "tile", (json_int_t)span->tile, "start",
                                               span->start, "end", span->end, "rank", 0)));
    }
    return HB_OK;
}

hb_status hb_recorder_finish(const hb_recorder *recorder) {
    json_t *outcome = recorder->job->outcome;
    HB_TRY(hb_json_merge(outcome, json_pack("{s[] s[] s[]}", "phases", "per_rank", "spans")));
    HB_TRY(record_phases(&recorder->last, json_object_get(outcome, "phases")));
    HB_TRY(record_ranks(recorder, json_object_get(outcome, "per_rank")));
    return record_spans(&recorder->last, json_object_get(outcome, "spans"));
}
