/* What each variant gives main.c. Matrices are stored by rows, and all have n columns. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Untimed, and first. Each rank takes a GPU of its own, where there are enough. */
void prepare(int n, int rank);

/* Host memory that lasts as long as the program. */
float *allocate(size_t count);

/* c = a b, where a and c have `rows` rows and b has n. */
void multiply(int rows, int n, const float *a, const float *b, float *c);

#ifdef __cplusplus
}
#endif
