/* LIBSVM as an outside oracle for two classes. */
#pragma once

#include "algos/svm/svm.h"

typedef struct {
    double objective;
    double *decisions; /* for each query, positive for the second class */
} hb_libsvm_answer;

/* Trains on a prepared problem. The answer lasts until the test ends. */
hb_libsvm_answer hb_ask_libsvm(const hb_problem *whole);
