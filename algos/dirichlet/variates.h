/* Gamma and normal variates, from a sequence's draws. */
#pragma once

#include "algos/dirichlet/draws.h"

/* `count` of each, all independent. The shape is 1 or more. */
void hb_draw_gammas_and_normals(hb_sequence *sequence, double shape, int64_t count, double *gammas,
                                double *normals);

/* For any shape. A small one's draws underflow, but their logarithms do not. */
double hb_draw_log_gamma(hb_sequence *sequence, double shape);
