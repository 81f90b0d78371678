/* Usage: PROGRAM N
 *
 * Multiplies two N x N matrices, and times that from inputs in rank 0's memory to the result in it. The
 * entries are small integers, so the product is exact in any order of summation. */
#include "product.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

static int rank = 0, ranks = 1;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* From -4 to 3. */
static int draw(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (int)(state >> 61) - 4;
}

/* Each rank multiplies an equal share of a's rows. */
static double timed_product(int n, float *a, float *b, float *c) {
    const int rows = n / ranks;
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = now();
    MPI_Bcast(b, n * n, MPI_FLOAT, 0, MPI_COMM_WORLD);
    MPI_Scatter(a, rows * n, MPI_FLOAT, rank ? a : MPI_IN_PLACE, rows * n, MPI_FLOAT, 0, MPI_COMM_WORLD);
    multiply(rows, n, a, b, c);
    MPI_Gather(rank ? c : MPI_IN_PLACE, rows * n, MPI_FLOAT, c, rows * n, MPI_FLOAT, 0, MPI_COMM_WORLD);
#else
    const double start = now();
    multiply(rows, n, a, b, c);
#endif
    return now() - start;
}

static void apply(int n, const float *matrix, const double *vector, double *result) {
    for (int i = 0; i < n; i++) {
        result[i] = 0;
        for (int j = 0; j < n; j++) {
            result[i] += matrix[(size_t)i * n + j] * vector[j];
        }
    }
}

/* Freivalds's check: c v must equal a (b v) for a random v. No entry of v is 0, so one wrong entry of c
 * shows. */
static void check(int n, const float *a, const float *b, const float *c) {
    double *v = calloc(4 * (size_t)n, sizeof *v), checksum = 0;
    if (!v) {
        perror("check");
        exit(1);
    }
    double *bv = v + n, *abv = bv + n, *cv = abv + n;
    for (int i = 0; i < n; i++) {
        v[i] = draw() + 5;
    }
    apply(n, b, v, bv);
    apply(n, a, bv, abv);
    apply(n, c, v, cv);
    int wrong = 0;
    for (int i = 0; i < n; i++) {
        wrong += cv[i] != abv[i];
        checksum += cv[i] * v[i];
    }
    printf("%d wrong rows\nchecksum: %.0f\n", wrong, checksum);
    free(v);
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    const int n = argc == 2 ? atoi(argv[1]) : 0;
    if (n < 1 || n > 32768 || n % ranks != 0) {
        fprintf(stderr, "Usage: %s N, where N is a multiple of the ranks, up to 32768\n", argv[0]);
        return 2;
    }
    const size_t count = (size_t)n * n;
    prepare(n, rank);
    float *a = allocate(count), *b = allocate(count), *c = allocate(count);
    for (size_t i = 0; i < count; i++) {
        a[i] = rank ? 0 : (float)draw();
        b[i] = rank ? 0 : (float)draw();
        c[i] = -1;
    }
    const double seconds = timed_product(n, a, b, c);
    if (rank == 0) {
        printf("multiplied in %.4f ms, %.2f GFLOP/s\n", 1e3 * seconds, 2e-9 * (double)count * n / seconds);
        check(n, a, b, c);
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
