/* What `fit` leaves in --out: an .npy file for each array, and summary.json. */
#include "algos/outside.h"
#include "harness/answer_folder.h"
#include "harness/output.h"
#include "harness/worker/job.h"
#include "results/statistics.h"

#include <string.h>
#include <unistd.h>

static hb_status output_path(const hb_job *job, const char *name, const char *extension, char **path) {
    const json_t *source = json_object_get(job->plan, "source");
    const char *const inputs[] = {hb_json_optional(source, "data"), hb_json_optional(source, "labels"),
                                  hb_json_optional(source, "test"), hb_json_optional(source, "test-labels")};
    HB_TRY(hb_arena_printf(job->arena, path, "%s/%s%s", job->out, name, extension));
    return hb_output_spares(*path, inputs, HB_COUNT(inputs));
}

/* An earlier answer's other arrays must not pass for part of this one. Those that are inputs stay. */
static void remove_earlier_arrays(const hb_job *job) {
    json_t *earlier;
    if (hb_json_load(job->arena, job->out, HB_SUMMARY_FILE, &earlier) != HB_OK) {
        return;
    }
    const json_t *arrays = json_object_get(earlier, "arrays");
    for (size_t i = 0; i < json_array_size(arrays); i++) {
        const char *name = json_string_value(json_array_get(arrays, i));
        char *path;
        if (name && !strchr(name, '/') && output_path(job, name, ".npy", &path) == HB_OK) {
            unlink(path);
        }
    }
}

static hb_status add_measurements(const hb_job *job, json_t *summary) {
    const json_t *timings = json_object_get(job->outcome, "timings"),
                 *ranks = json_object_get(job->outcome, "per_rank");
    const int64_t count = (int64_t)json_array_size(timings);
    double *compute;
    HB_TRY(HB_NEW(job->arena, compute, count));
    for (int64_t i = 0; i < count; i++) {
        compute[i] = hb_json_number(json_array_get(timings, (size_t)i), "compute_seconds");
    }
    HB_TRY(hb_json_merge(summary, json_pack("{so sI}", "compute_seconds",
                                            hb_json_measured(hb_summarise(compute, count).median), "samples",
                                            (json_int_t)count)));
    int64_t device = 0, host = 0;
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        device = hb_max(device, hb_json_integer(json_array_get(ranks, i), "peak_device_bytes"));
        host = hb_max(host, hb_json_integer(json_array_get(ranks, i), "peak_host_bytes"));
    }
    HB_TRY(hb_json_set(summary, "peak_host_bytes", job->contender ? json_null() : json_integer(host)));
    return job->variant->device == HB_DEVICE_HOST
               ? HB_OK
               : hb_json_set(summary, "peak_device_bytes", json_integer(device));
}

static hb_status summarise(const hb_job *job, const hb_dataset *whole, json_t **summary) {
    static const char *const planned[] = {"algorithm", "variant", "dataset", "params", "seed",
                                          "threads",   "ranks",   "device",  NULL};
    static const char *const finished[] = {"status", "reason",   "error",  "checked_rows",
                                           "energy", "warnings", "device", NULL};
    HB_TRY(hb_json_own(job->arena, json_pack("{si}", "format_version", HB_JSON_FORMAT_VERSION), summary));
    HB_TRY(hb_json_copy(*summary, job->planned, planned));
    HB_TRY(hb_json_copy(*summary, job->plan, (const char *const[]){"normalize", NULL}));
    HB_TRY(hb_json_merge(*summary, json_pack("{sI sI}", "rows", (json_int_t)whole->train.rows, "cols",
                                             (json_int_t)whole->train.cols)));
    HB_TRY(hb_json_merge(*summary, json_incref(json_object_get(job->outcome, "summary"))));
    HB_TRY(add_measurements(job, *summary));
    HB_TRY(hb_json_copy(*summary, job->outcome, finished));
    if (whole->class_count) {
        HB_TRY(hb_json_set(*summary, "classes", json_array()));
    }
    for (int i = 0; i < whole->class_count; i++) {
        HB_TRY(hb_json_append(json_object_get(*summary, "classes"), hb_json_string(whole->classes[i])));
    }
    return hb_json_set(*summary, "arrays", json_array());
}

hb_status hb_job_write_answer(const hb_job *job, const hb_dataset *whole) {
    hb_answer converted = job->answer, *answer = &converted;
    HB_TRY(hb_answer_convert(job->arena, job->algorithm, &whole->train, HB_TO_FILE_UNITS, answer));
    json_t *summary;
    char *summary_path, *paths[HB_MAX_ARRAYS];
    const int count = answer->array_count;
    HB_TRY(summarise(job, whole, &summary));
    HB_TRY(output_path(job, HB_SUMMARY_FILE, "", &summary_path));
    for (int i = 0; i < count; i++) {
        HB_TRY(output_path(job, answer->arrays[i].name, ".npy", &paths[i]));
        HB_TRY(hb_json_append(json_object_get(summary, "arrays"), json_string(answer->arrays[i].name)));
    }
    remove_earlier_arrays(job);
    unlink(summary_path); /* a summary vouches for the arrays beside it, so it goes first and comes last */
    for (int i = 0; i < count; i++) {
        HB_TRY(hb_array_write(&answer->arrays[i], paths[i]));
    }
    return hb_json_save(job->out, HB_SUMMARY_FILE, summary);
}
