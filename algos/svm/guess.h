/* What a sample of dense training rows says of the shape of their classes. */
#pragma once

#include "algos/svm/svm.h"

/* Whether only a curve parts two classes, as with rings. hb_svm_guess_support is then far too high. */
hb_status hb_svm_guess_curved(const hb_problem *whole, bool *curved);
