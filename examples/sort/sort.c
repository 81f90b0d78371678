/* Usage: sort COUNT qsort | sort COUNT radix BITS
 *
 * Sorts random keys, and prints how long that took and a checksum of the result. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static uint32_t *allocate(size_t count) {
    uint32_t *items = calloc(count, sizeof *items);
    if (!items) {
        perror("sort");
        exit(1);
    }
    return items;
}

static int compare(const void *a, const void *b) {
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

/* Each pass is a stable counting sort by the next `bits` bits. */
static void radix_sort(uint32_t *keys, size_t count, int bits) {
    const uint32_t mask = (1u << bits) - 1;
    uint32_t *sorted = allocate(count);
    for (int shift = 0; shift < 32; shift += bits) {
        uint32_t *starts = allocate((size_t)mask + 2);
        for (size_t i = 0; i < count; i++) {
            starts[(keys[i] >> shift & mask) + 1]++;
        }
        for (uint32_t digit = 0; digit < mask; digit++) {
            starts[digit + 1] += starts[digit];
        }
        for (size_t i = 0; i < count; i++) {
            sorted[starts[keys[i] >> shift & mask]++] = keys[i];
        }
        memcpy(keys, sorted, count * sizeof *keys);
        free(starts);
    }
    free(sorted);
}

int main(int argc, char **argv) {
    const long count = argc > 1 ? atol(argv[1]) : 0;
    const int bits = argc == 4 && strcmp(argv[2], "radix") == 0 ? atoi(argv[3]) : 0;
    if (count < 1 || count > UINT32_MAX ||
        (bits ? bits < 1 || bits > 24 : argc != 3 || strcmp(argv[2], "qsort") != 0)) {
        fputs("Usage: sort COUNT qsort | sort COUNT radix BITS\n", stderr);
        return 2;
    }
    uint32_t *keys = allocate((size_t)count);
    uint64_t random = 1;
    for (long i = 0; i < count; i++) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        keys[i] = (uint32_t)(random >> 32);
    }

    const double start = now();
    if (bits) {
        radix_sort(keys, (size_t)count, bits);
    } else {
        qsort(keys, (size_t)count, sizeof *keys, compare);
    }
    const double seconds = now() - start;

    uint32_t checksum = 0;
    for (long i = 0; i < count; i++) {
        checksum = checksum * 1000003 + keys[i];
    }
    printf("sorted in %.4f ms, %.2f Mkeys/s\nchecksum: %" PRIu32 "\n", 1e3 * seconds,
           1e-6 * (double)count / seconds, checksum);
    free(keys);
    return 0;
}
