#include "harness/contenders/answer.h"

#include "algos/outside.h"
#include "harness/answer_folder.h"
#include "harness/contenders/reference.h"
#include "harness/machine/cores.h"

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

static hb_status read_figure(const json_t *summary, const char *name, hb_answer *answer) {
    const json_t *value = json_object_get(summary, name);
    if (json_is_boolean(value)) {
        hb_answer_add_metric(answer, name, HB_METRIC_BOOLEAN, json_is_true(value));
    } else if (json_is_number(value)) {
        const double number = json_number_value(value);
        const bool whole = number == trunc(number) && fabs(number) < 0x1p53;
        hb_answer_add_metric(answer, name, whole ? HB_METRIC_INTEGER : HB_METRIC_REAL, number);
    } else if (value && !json_is_null(value)) {
        return HB_FAIL(HB_BAD_INPUT, HB_SUMMARY_FILE ": %s is not a number", name);
    }
    return HB_OK;
}

hb_status hb_outside_read(hb_arena *arena, const hb_algorithm *algorithm, const char *folder,
                          hb_answer *answer, json_t **summary) {
    *answer = (hb_answer){.arena = arena};
    *summary = NULL;
    for (const hb_array_spec *spec = algorithm->outside->arrays; spec->name; spec++) {
        HB_TRY(read_array(folder, spec, answer));
    }
    if (!answer->array_count) {
        return HB_FAIL(HB_BAD_INPUT, "%s holds no array of a %s answer, such as %s.npy", folder,
                       algorithm->name, algorithm->outside->arrays->name);
    }
    char *path;
    HB_TRY(hb_arena_printf(arena, &path, "%s/" HB_SUMMARY_FILE, folder));
    if (access(path, F_OK) == 0 && hb_json_load(arena, folder, HB_SUMMARY_FILE, summary) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path, hb_error());
    }
    for (const char *const *name = algorithm->outside->metrics; name && *name; name++) {
        HB_TRY(read_figure(*summary, *name, answer));
    }
    if (json_is_false(json_object_get(*summary, "converged")) &&
        !(algorithm->outside->may_stop_at_iters && json_object_get(*summary, "iterations"))) {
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

hb_status hb_outside_judge(const hb_algorithm *algorithm, const hb_problem *whole, const hb_answer *answer,
                           hb_leniency leniency, hb_verdict *verdict, char inexact[HB_NOTE_BYTES]) {
    *inexact = '\0';
    if (claims_our_method(algorithm, answer)) {
        return hb_algorithm_check(algorithm, whole, answer, hb_usable_cores(), verdict);
    }
    HB_SCOPED_ARENA(scratch);
    hb_answer reference;
    HB_TRY(hb_reference_answer(algorithm, whole, leniency.checked_hash, &scratch, &reference));
    *verdict = (hb_verdict){.error = NAN};
    hb_assessment assessment = {
        whole, answer, &reference, hb_usable_cores(), leniency.any_start, .verdict = verdict};
    HB_TRY(algorithm->outside->assess(&assessment));
    if (*verdict->wrong) {
        verdict->error = NAN;
    } else if (!(assessment.worst <= leniency.tolerance)) {
        hb_verdict_reject(verdict, "%s; an error of %.2g is above the --tolerance of %g", assessment.inexact,
                          assessment.worst, leniency.tolerance);
    }
    memcpy(inexact, assessment.inexact, HB_NOTE_BYTES);
    return HB_OK;
}
