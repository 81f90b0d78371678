#include "harness/workloads/builtin/contender/answer.h"

#include "algos/outside.h"
#include "harness/machine/cores.h"
#include "harness/workloads/builtin/answer_folder.h"
#include "harness/workloads/builtin/contender/reference.h"
#include "results/json.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static hb_status read_array(const char *folder, const hb_array_spec *spec, hb_answer *answer) {
    char *path;
    HB_TRY(hb_arena_printf(answer->arena, &path, "%s/%s.npy", folder, spec->name));
    if (access(path, F_OK) != 0) {
        return HB_OK;
    }
    hb_npy_array array;
    HB_TRY(hb_npy_read(answer->arena, path, hb_npy_type_of(spec->type), &array));
    const bool vector = array.dimensions == 1 || (spec->vector && array.cols == 1);
    if (!vector && !array.cols) {
        return HB_FAIL(HB_BAD_INPUT, "%s has no columns", path);
    }
    answer->arrays[answer->array_count++] =
        (hb_array){spec->name, spec->type, array.rows, vector ? 0 : array.cols, (void *)array.values};
    return HB_OK;
}

static hb_status read_metric(hb_value value, hb_answer *answer, const char *name) {
    const double number = hb_value_number(value);
    if (value.kind == HB_VALUE_BOOLEAN) {
        hb_answer_add_metric(answer, name, HB_METRIC_BOOLEAN, (double)value.integer);
    } else if (!isnan(number)) {
        const bool whole = number == trunc(number) && fabs(number) < 0x1p53;
        hb_answer_add_metric(answer, name, whole ? HB_METRIC_INTEGER : HB_METRIC_REAL, number);
    } else if (value.kind != HB_VALUE_NULL) {
        return HB_FAIL(HB_BAD_INPUT, HB_SUMMARY_FILE ": %s is not a number", name);
    }
    return HB_OK;
}

hb_status hb_external_read(hb_arena *arena, const hb_algorithm *algorithm, const char *folder,
                           hb_answer *answer, hb_values *summary) {
    *answer = (hb_answer){.arena = arena};
    for (const hb_array_spec *spec = algorithm->outside->arrays; spec->name; spec++) {
        HB_TRY(read_array(folder, spec, answer));
    }
    if (!answer->array_count) {
        return HB_FAIL(HB_BAD_INPUT, "%s holds no array of a %s answer, such as %s.npy", folder,
                       algorithm->name, algorithm->outside->arrays->name);
    }
    const char *path = hb_format(arena, "%s/" HB_SUMMARY_FILE, folder);
    hb_value document = {0};
    if (access(path, F_OK) == 0 && hb_json_load(arena, path, &document) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path, hb_error());
    }
    *summary = document.kind == HB_VALUE_OBJECT ? document.members : (hb_values){0};
    for (const char *const *name = algorithm->outside->metrics; name && *name; name++) {
        HB_TRY(read_metric(hb_values_get(*summary, *name), answer, *name));
    }
    if (hb_value_equal(hb_values_get(*summary, "converged"), hb_boolean(NULL, false)) &&
        !(algorithm->outside->may_stop_at_iters && hb_values_have(*summary, "iterations"))) {
        snprintf(answer->unconverged, sizeof answer->unconverged,
                 "the answer says that it has not converged");
    }
    return HB_OK;
}

static bool claims_our_method(const hb_algorithm *algorithm, const hb_answer *answer) {
    bool all = true, any = false;
    for (const hb_array_spec *spec = algorithm->outside->arrays; spec->name; spec++) {
        all &= !spec->own || hb_answer_find(answer, spec->name);
        any |= spec->own;
    }
    return any && all;
}

hb_status hb_external_judge(const hb_algorithm *algorithm, const hb_problem *whole, const hb_answer *answer,
                            hb_tolerance tolerance, hb_verdict *verdict, char inexact[HB_NOTE_BYTES]) {
    *inexact = '\0';
    if (claims_our_method(algorithm, answer)) {
        return hb_algorithm_check(algorithm, whole, answer, hb_usable_cores(), verdict);
    }
    HB_SCOPED_ARENA(scratch);
    hb_answer reference;
    HB_TRY(hb_reference_answer(algorithm, whole, tolerance.checked_hash, &scratch, &reference));
    *verdict = (hb_verdict){.error = NAN};
    hb_assessment assessment = {
        whole, answer, &reference, hb_usable_cores(), tolerance.any_start, .verdict = verdict};
    HB_TRY(algorithm->outside->assess(&assessment));
    if (*verdict->wrong) {
        verdict->error = NAN;
    } else if (!(assessment.worst <= tolerance.most_error)) {
        hb_verdict_reject(verdict, "%s; an error of %.2g is above the --tolerance of %g", assessment.inexact,
                          assessment.worst, tolerance.most_error);
    }
    memcpy(inexact, assessment.inexact, HB_NOTE_BYTES);
    return HB_OK;
}
