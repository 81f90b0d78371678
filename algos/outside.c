#include "algos/outside.h"
#include "algos/score.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Classes that our own labels match less than this, between chance at 0 and 1, would let any labels pass. */
static const double least_telling_score = 0.1;

/* Two sound classifiers differ in a class by chance too. This many standard errors of that are allowed. */
static const double chance_deviations = 2;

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

/* Of one class's rows: those that we label rightly, those of them that the other program does not, and those
 * that only it labels rightly. */
typedef struct {
    double rows, ours, lost, won;
} class_counts;

static hb_status count_by_class(hb_arena *arena, const hb_problem *whole, const int32_t *theirs,
                                const int32_t *ours, const int32_t *classes, class_counts **counts) {
    HB_TRY(HB_NEW(arena, *counts, whole->classes));
    for (int64_t row = 0; row < hb_problem_queries(whole)->rows; row++) {
        if (classes[row] >= 0 && classes[row] < whole->classes) {
            class_counts *own = *counts + classes[row];
            const bool we_are_right = ours[row] == classes[row], they_are_right = theirs[row] == classes[row];
            own->rows++;
            own->ours += we_are_right;
            own->lost += we_are_right && !they_are_right;
            own->won += they_are_right && !we_are_right;
        }
    }
    return HB_OK;
}

static bool all_equal(const int32_t *labels, int64_t rows) {
    return memcmp(labels, labels + 1, (size_t)(rows - 1) * sizeof *labels) == 0;
}

/* The mean recall catches a loss that is spread over rare classes. Among many classes it would hide the loss
 * of one, so a class also counts by itself once half of it is lost. */
hb_status hb_assess_by_class(hb_assessment *assessment, const int32_t *theirs, const int32_t *ours,
                             const int32_t *classes) {
    const bool one_label = all_equal(theirs, hb_problem_queries(assessment->whole)->rows);
    HB_SCOPED_ARENA(scratch);
    class_counts *counts;
    HB_TRY(count_by_class(&scratch, assessment->whole, theirs, ours, classes, &counts));
    double present = 0, our_recall = 0, shortfall = 0, variance = 0;
    for (int label = 0; label < assessment->whole->classes; label++) {
        const class_counts own = counts[label];
        if (own.rows == 0) {
            continue;
        }
        const double net = own.lost - own.won;
        if (net > own.ours / 2 && (one_label || net > chance_deviations * sqrt(own.lost + own.won))) {
            hb_assess(assessment, net / own.rows, 0,
                      "the labels find %.0f of the %.0f rows of class %d, where hetbench's find %.0f",
                      own.ours - net, own.rows, label, own.ours);
        }
        present++;
        our_recall += own.ours / own.rows;
        shortfall += net / own.rows;
        variance += (own.lost + own.won) / (own.rows * own.rows);
    }
    const double beyond_chance = shortfall - chance_deviations * sqrt(variance);
    if (beyond_chance > 0) {
        hb_assess(assessment, beyond_chance / present, 0,
                  "the labels differ from hetbench's: their mean recall by class is %.4f against %.4f",
                  (our_recall - shortfall) / present, our_recall / present);
    }
    return HB_OK;
}

static hb_status assess_clusters(hb_assessment *assessment, const int32_t *theirs, const int32_t *ours) {
    const hb_matrix *points = &assessment->whole->train;
    const int32_t *classes = points->labels ? points->labels : ours;
    hb_cluster_scores agreement, their_score, our_score;
    HB_TRY(hb_score_clusters(ours, classes, points->rows, &our_score));
    if (our_score.ari < least_telling_score) {
        classes = ours;
        our_score.ari = 1;
    }
    HB_TRY(hb_score_clusters(theirs, ours, points->rows, &agreement));
    HB_TRY(hb_score_clusters(theirs, classes, points->rows, &their_score));
    /* Other labels are inexact even where they score as well. */
    hb_assess(assessment, fmax(our_score.ari - their_score.ari, 0), agreement.ari < 1 ? -1 : 0,
              "the labels differ from hetbench's: their ARI is %.4f against %.4f", their_score.ari,
              our_score.ari);
    return HB_OK;
}

/* Whether our mean recall is clear of what guessing gets. */
static hb_status classes_are_telling(const hb_problem *whole, const int32_t *ours, bool *telling) {
    const int32_t *classes = hb_problem_queries(whole)->labels;
    HB_SCOPED_ARENA(scratch);
    class_counts *counts;
    double present = 0, recalls = 0;
    if (classes) {
        HB_TRY(count_by_class(&scratch, whole, ours, ours, classes, &counts));
        for (int label = 0; label < whole->classes; label++) {
            present += counts[label].rows > 0;
            recalls += counts[label].ours / fmax(counts[label].rows, 1);
        }
    }
    *telling = present > 1 && recalls - 1 >= least_telling_score * (present - 1);
    return HB_OK;
}

static hb_status assess_classes(hb_assessment *assessment, const int32_t *theirs, const int32_t *ours) {
    const hb_problem *whole = assessment->whole;
    const hb_matrix *queries = hb_problem_queries(whole);
    bool telling;
    HB_TRY(classes_are_telling(whole, ours, &telling));
    const int32_t *classes = telling ? queries->labels : ours;
    const double their_score = hb_accuracy(theirs, classes, queries->rows),
                 our_score = hb_accuracy(ours, classes, queries->rows);
    hb_assess(assessment, fmax(our_score - their_score, 0),
              hb_accuracy(theirs, ours, queries->rows) < 1 ? -1 : 0,
              "the labels differ from hetbench's: their %s is %.4f against %.4f",
              telling ? "accuracy" : "agreement with them", their_score, our_score);
    /* The program was handed these very classes, so giving them back shows no work. */
    if (!whole->test.total && their_score == 1) {
        hb_assess(assessment, 1 - our_score, 0,
                  "the labels are a copy of the training classes, where hetbench's accuracy is %.4f; only "
                  "--test rows could vouch for them",
                  our_score);
    }
    return hb_assess_by_class(assessment, theirs, ours, classes);
}

hb_status hb_assess_labels(hb_assessment *assessment, hb_role role, int64_t label_count) {
    const hb_problem *whole = assessment->whole;
    const int64_t rows = role == HB_CLUSTERER ? whole->train.rows : hb_problem_queries(whole)->rows;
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
    assessment->verdict->checked_rows = rows;
    return (role == HB_CLUSTERER ? assess_clusters : assess_classes)(assessment, theirs, ours);
}
