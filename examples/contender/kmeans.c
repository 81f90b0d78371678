/* A k-means contender: Lloyd's algorithm in plain loops, behind the protocol in docs/contenders.md. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NPY_VALUES_AT = 128, NPY_MAGIC_BYTES = 10, JSON_BYTES = 4096 };

typedef struct {
    long rows, cols, k, iters;
    float *points, *start, *centres;
    int *labels;
} problem;

static void *allocate(long count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory) {
        exit(1);
    }
    return memory;
}

/* Up to `bytes` of a file, followed by a zero. */
static void *load(const char *name, long offset, long bytes) {
    char *data = allocate(bytes + 1, 1);
    FILE *file = fopen(name, "rb");
    if (!file || fseek(file, offset, SEEK_SET) || !fread(data, 1, (size_t)bytes, file)) {
        exit(1);
    }
    fclose(file);
    return data;
}

/* Writes a .npy file of four-byte values. */
static void save(const char *name, const char *type, const void *values, long rows, long cols) {
    char header[NPY_VALUES_AT - NPY_MAGIC_BYTES];
    const int length = (int)sizeof header;
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (%ld, %ld)}", type,
             rows, cols);
    FILE *file = fopen(name, "wb");
    if (!file) {
        exit(1);
    }
    fprintf(file, "\x93NUMPY\1%c%c%c%-*s\n", 0, length, 0, length - 1, header);
    fwrite(values, 4, (size_t)(rows * cols), file);
    fclose(file);
}

static long number(const char *json, const char *quoted_name) {
    return strtol(strchr(strstr(json, quoted_name), ':') + 1, NULL, 10);
}

static void assign(const problem *p) {
    for (long row = 0; row < p->rows; row++) {
        double least = INFINITY;
        for (int centre = 0; centre < p->k; centre++) {
            double distance = 0;
            for (long col = 0; col < p->cols; col++) {
                distance += pow(p->points[row * p->cols + col] - p->centres[centre * p->cols + col], 2);
            }
            if (distance < least) {
                least = distance;
                p->labels[row] = centre;
            }
        }
    }
}

static void move_centres(const problem *p) {
    double *sums = allocate(p->k * p->cols, sizeof *sums), *sizes = allocate(p->k, sizeof *sizes);
    for (long row = 0; row < p->rows; row++) {
        for (long col = 0; col < p->cols; col++) {
            sums[p->labels[row] * p->cols + col] += p->points[row * p->cols + col];
        }
        sizes[p->labels[row]]++;
    }
    for (long i = 0; i < p->k * p->cols; i++) {
        if (sizes[i / p->cols] > 0) {
            p->centres[i] = (float)(sums[i] / sizes[i / p->cols]);
        }
    }
    free(sums);
    free(sizes);
}

static void solve(const problem *p) {
    memcpy(p->centres, p->start, (size_t)(p->k * p->cols) * sizeof *p->centres);
    for (long iteration = 0; iteration < p->iters; iteration++) {
        assign(p);
        move_centres(p);
    }
    assign(p);
}

static void reply(const char *line) {
    puts(line);
    fflush(stdout);
}

static void serve(const char *json) {
    problem p = {.rows = number(json, "\"rows\""),
                 .cols = number(json, "\"cols\""),
                 .k = number(json, "\"k\""),
                 .iters = number(json, "\"iters\"")};
    p.points = load("train.npy", NPY_VALUES_AT, 4 * p.rows * p.cols);
    p.start = load("start.npy", NPY_VALUES_AT, 4 * p.k * p.cols);
    p.centres = allocate(p.k * p.cols, sizeof *p.centres);
    p.labels = allocate(p.rows, sizeof *p.labels);

    reply("ready");
    char request[16];
    while (fgets(request, sizeof request, stdin)) {
        if (strcmp(request, "write\n") == 0) {
            save("answer/labels.npy", "<i4", p.labels, p.rows, 1);
            save("answer/centroids.npy", "<f4", p.centres, p.k, p.cols);
        } else {
            solve(&p);
        }
        reply("done");
    }
    free(p.points);
    free(p.start);
    free(p.centres);
    free(p.labels);
}

int main(int argc, char **argv) {
    if (chdir(argv[argc - 1])) {
        return 1;
    }
    char *json = load("problem.json", 0, JSON_BYTES);
    if (strstr(json, "\"kmeans\"")) {
        serve(json);
    } else {
        reply("unsupported it has only kmeans");
    }
    free(json);
    return 0;
}
