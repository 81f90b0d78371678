#include "harness/workloads/builtin/worker/answer_files.h"

#include "algos/outside.h"
#include "core/files.h"
#include "harness/workloads/builtin/answer_folder.h"
#include "harness/workloads/builtin/staging.h"
#include "results/exchange/exchange.h"
#include "results/json.h"
#include "results/model/record.h"

#include <errno.h>
#include <unistd.h>

static hb_status output_path(hb_arena *arena, const hb_case *one, const char *out, const char *name,
                             const char **path) {
    *path = hb_format(arena, "%s/%s", out, name);
    return hb_spare_inputs(*path, hb_source_files(arena, &one->plan.source));
}

hb_status hb_remove_answer(const hb_case *one, const char *out) {
    HB_SCOPED_ARENA(scratch);
    const char *path;
    hb_value earlier = {0};
    hb_builtin_case known;
    HB_TRY(hb_builtin_case_read(one, &known));
    for (const hb_array_spec *spec = known.algorithm->outside->arrays; spec->name; spec++) {
        HB_TRY(output_path(&scratch, one, out, hb_format(&scratch, "%s.npy", spec->name), &path));
    }
    HB_TRY(output_path(&scratch, one, out, HB_SUMMARY_FILE, &path));
    (void)hb_json_load(&scratch, path, &earlier);
    if (unlink(path) != 0 && errno != ENOENT) {
        return HB_FAIL(HB_BAD_INPUT, "cannot remove %s: %s", path, strerror(errno));
    }
    HB_EACH (array, hb_value_members(hb_values_get(hb_value_members(earlier), "arrays"))) {
        const char *name = hb_value_text(array);
        if (name && !strchr(name, '/') &&
            output_path(&scratch, one, out, hb_format(&scratch, "%s.npy", name), &path) == HB_OK) {
            unlink(path);
        }
    }
    return HB_OK;
}

static hb_values summarise(const hb_job *job, const hb_dataset *whole) {
    static const char *const planned[] = {"algorithm", "variant", "dataset", "params", "seed",
                                          "threads",   "ranks",   "device",  NULL};
    static const char *const finished[] = {"compute_seconds", "samples",      "status",   "reason",
                                           "error",           "checked_rows", "warnings", NULL};
    hb_arena *arena = job->arena;
    const hb_case *one = job->one;
    hb_values summary = HB_VALUES(arena, hb_integer("format_version", HB_JSON_VERSION));
    hb_values_update(arena, &summary, hb_record_pick(arena, &hb_case_type, one, planned));
    summary = one->device ? summary : hb_values_without(arena, summary, "device");
    if (one->plan.normalize) {
        HB_ADD(arena, summary, hb_text("normalize", one->plan.normalize));
    }
    hb_values_update(arena, &summary,
                     HB_VALUES(arena, hb_integer("rows", one->n_rows), hb_integer("cols", one->n_cols)));
    hb_values_update(arena, &summary, one->outcome.summary);
    hb_values_update(arena, &summary, hb_record_pick(arena, &hb_case_type, one, finished));
    if (one->outcome.energy.count) {
        hb_values_update(arena, &summary,
                         hb_record_pick(arena, &hb_case_type, one, (const char *const[]){"energy", NULL}));
    }
    int64_t host = HB_NONE, device = HB_NONE;
    HB_EACH (rank, one->outcome.per_rank) {
        host = hb_max(host, rank->peak_host_bytes);
        device = hb_max(device, rank->peak_device_bytes);
    }
    HB_ADD(arena, summary, host < 0 ? hb_null(HB_PEAK_HOST_BYTES) : hb_integer(HB_PEAK_HOST_BYTES, host));
    if (device >= 0) {
        HB_ADD(arena, summary, hb_integer(HB_PEAK_DEVICE_BYTES, device));
    }
    if (whole->class_count) {
        const hb_texts classes = {(const char **)whole->classes, .count = (size_t)whole->class_count};
        hb_values_set(arena, &summary, hb_text_array(arena, "classes", classes));
    }
    return summary;
}

hb_status hb_write_answer(const hb_job *job, const hb_dataset *whole) {
    hb_arena *arena = job->arena;
    hb_answer answer = job->answer;
    HB_TRY(hb_answer_convert(arena, job->known.algorithm, &whole->train, HB_TO_FILE_UNITS, &answer));
    HB_LIST(hb_array) arrays = {0};
    for (int i = 0; i < answer.array_count; i++) {
        HB_ADD(arena, arrays, answer.arrays[i]);
    }
    if (job->one->plan.rows > 0) {
        hb_npy_array numbers;
        HB_TRY(
            hb_npy_read(arena, hb_staged_row_numbers(arena, job->scratch, job->one), HB_NPY_INT64, &numbers));
        HB_ADD(arena, arrays, {"rows", HB_INT64, numbers.rows, 0, (void *)numbers.values});
    }
    hb_texts names = {0};
    HB_EACH (array, arrays) {
        const char *path;
        HB_TRY(output_path(arena, job->one, job->out, hb_format(arena, "%s.npy", array.name), &path));
        HB_ADD(arena, names, array.name);
        HB_TRY(hb_array_write(&array, path));
    }
    hb_values summary = summarise(job, whole);
    HB_ADD(arena, summary, hb_text_array(arena, "arrays", names));
    /* A summary vouches for the arrays beside it, so it comes last. */
    return hb_json_save(hb_format(arena, "%s/" HB_SUMMARY_FILE, job->out), hb_object(NULL, summary));
}
