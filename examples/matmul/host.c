/* The variants `single` and, built with -fopenmp, `openmp`. */
#include "product.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 16 }; /* rows of c that stay in the cache while b goes by */

void prepare(int n, int rank) {
    (void)n;
    (void)rank;
#pragma omp parallel
    {} /* starts the threads */
}

float *allocate(size_t count) {
    float *values = malloc(count * sizeof *values);
    if (!values) {
        perror("allocate");
        exit(1);
    }
    return values;
}

void multiply(int rows, int n, const float *a, const float *b, float *c) {
#pragma omp parallel for
    for (int first = 0; first < rows; first += BLOCK) {
        const int end = first + BLOCK < rows ? first + BLOCK : rows;
        memset(c + (size_t)first * n, 0, (size_t)(end - first) * n * sizeof *c);
        for (int k = 0; k < n; k++) {
            for (int i = first; i < end; i++) {
                const float factor = a[(size_t)i * n + k];
                for (int j = 0; j < n; j++) {
                    c[(size_t)i * n + j] += factor * b[(size_t)k * n + j];
                }
            }
        }
    }
}
