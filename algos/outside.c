#include "algos/outside.h"
#include "algos/score.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Classes that have less to do with the clusters would let any labels pass. */
static const double least_telling_ari = 0.1;

static hb_status move_points(hb_arena *arena, const hb_matrix *train, hb_units units, int start,
                             hb_array *array) {
    const int64_t width = hb_max(array->cols, 1);
    double *moved;
    HB_TRY(HB_NEW(arena, moved, array->rows * width));
    array->data = memcpy(moved, array->data, array->rows * width * sizeof *moved);
    for (int64_t row = 0; row < array->rows; row++) {
        for (int64_t col = 0; col < hb_min(train->cols, width - start); col++) {
            moved[row * width + start + col] += units * train->origin[col];
        }
    }
    return HB_OK;
}

hb_status hb_answer_convert(hb_arena *arena, const hb_algorithm *algorithm, const hb_matrix *train,
                            hb_units units, hb_answer *answer) {
    if (!train->origin || !algorithm->outside) {
        return HB_OK;
    }
    for (const hb_array_spec *spec = algorithm->outside->arrays; spec->name; spec++) {
        hb_array *array = (hb_array *)hb_answer_find(answer, spec->name);
        if (array && spec->points) {
            HB_TRY(move_points(arena, train, units, spec->point_start, array));
        }
    }
    return HB_OK;
}

void hb_assess(hb_assessment *assessment, double error, double rounding, const char *format, ...) {
    char words[HB_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    if (!isfinite(error)) {
        hb_verdict_reject(assessment->verdict, "%s", words);
        return;
    }
    assessment->verdict->error = fmax(assessment->verdict->error, error);
    if (error > rounding && (!*assessment->inexact || error > assessment->worst)) {
        assessment->worst = error;
        memcpy(assessment->inexact, words, sizeof words);
    }
}

void hb_assess_share(hb_assessment *assessment, int64_t faulty, int64_t checked, const char *fault) {
    hb_assess(assessment, (double)faulty / (double)checked, 0, "%" PRId64 " of %" PRId64 " %s", faulty,
              checked, fault);
}

void hb_assess_array(hb_assessment *assessment, const hb_answer *right, const char *name) {
    const hb_array *given = hb_answer_find(assessment->answer, name), *expected = hb_answer_find(right, name);
    if (!given) {
        return;
    }
    if (given->rows != expected->rows || given->cols != expected->cols) {
        hb_verdict_reject(assessment->verdict, "%s.npy has the wrong shape", name);
        return;
    }
    const double *theirs = given->data, *ours = expected->data;
    double difference = 0, length = 0;
    for (int64_t i = 0; i < given->rows * hb_max(given->cols, 1); i++) {
        difference += (theirs[i] - ours[i]) * (theirs[i] - ours[i]);
        length += ours[i] * ours[i];
    }
    const double error = sqrt(difference / (length > 0 ? length : 1));
    hb_assess(assessment, error, HB_OUTSIDE_ROUNDING, "%s.npy is %.3g from the right values, relatively",
              name, error);
}

static hb_status score(hb_role role, const int32_t *labels, const int32_t *classes, int64_t rows,
                       double *value) {
    if (role != HB_CLUSTERER) {
        *value = hb_accuracy(labels, classes, rows);
        return HB_OK;
    }
    hb_cluster_scores scores;
    HB_TRY(hb_score_clusters(labels, classes, rows, &scores));
    *value = scores.ari;
    return HB_OK;
}

hb_status hb_assess_labels(hb_assessment *assessment, hb_role role, int64_t label_count) {
    const hb_matrix *queries = hb_problem_queries(assessment->whole);
    const int64_t rows = queries->rows;
    const int32_t *theirs = hb_answer_array(assessment->answer, "labels", HB_INT32, rows, 0),
                  *ours = hb_answer_array(assessment->reference, "labels", HB_INT32, rows, 0);
    for (int64_t row = 0; row < rows; row++) {
        if (!theirs || theirs[row] < 0 || theirs[row] >= label_count) {
            hb_verdict_reject(assessment->verdict,
                              "labels.npy must hold %" PRId64 " labels from 0 to %" PRId64, rows,
                              label_count - 1);
            return HB_OK;
        }
    }
    const int32_t *classes = queries->labels ? queries->labels : ours;
    double agreement, their_score, our_score;
    HB_TRY(score(role, ours, classes, rows, &our_score));
    if (role == HB_CLUSTERER && our_score < least_telling_ari) {
        classes = ours;
        our_score = 1;
    }
    HB_TRY(score(role, theirs, ours, rows, &agreement));
    HB_TRY(score(role, theirs, classes, rows, &their_score));
    assessment->verdict->checked_rows = rows;
    /* Other labels are inexact even where they score as well. */
    hb_assess(assessment, fmax(our_score - their_score, 0), agreement < 1 ? -1 : 0,
              "the labels differ from hetbench's: their %s is %.4f against %.4f",
              role == HB_CLUSTERER ? "ARI" : "accuracy", their_score, our_score);
    return HB_OK;
}
