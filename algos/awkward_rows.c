#include "algos/awkward_rows.h"
#include "algos/conformance.h"
#include "core/random.h"

#include <string.h>

typedef struct {
    uint64_t seed, count;
} dice;

static hb_random roll(dice *own) {
    return hb_random_draw(own->seed, HB_RANDOM_DATA, 0, own->count++);
}

static double between(dice *own, double least, double most) {
    return least + (most - least) * hb_random_uniform(roll(own), 0);
}

static bool by_chance(dice *own, double chance) {
    return between(own, 0, 1) < chance;
}

static void fill_column(dice *own, int groups, int rows, int cols, float *column) {
    const bool skewed = by_chance(own, 0.3), rounded = by_chance(own, 0.35), constant = by_chance(own, 0.08);
    const double scale = by_chance(own, 0.5) ? pow(10, between(own, -6, 6)) : 1;
    const double shift = by_chance(own, 0.4) ? scale * pow(10, between(own, 0, 7)) : 0;
    const double step = between(own, 0.5, 6);
    for (int group = 0; group < groups; group++) {
        const double centre = between(own, -6, 6);
        for (int row = group; row < rows; row += groups) {
            double value = constant ? 1 : centre + hb_random_normal(roll(own));
            value = skewed ? exp(value) : value;
            value = rounded ? round(value / step) : value;
            column[row * cols] = (float)(value * scale + shift);
        }
    }
}

hb_matrix hb_awkward_rows(uint64_t seed) {
    dice own = {.seed = seed};
    const int rows = (int)between(&own, 20, 300), cols = (int)between(&own, 1, 7),
              groups = (int)between(&own, 1, 6);
    const double repeated = by_chance(&own, 0.4) ? between(&own, 0, 0.9) : 0;
    float *values;
    assert_ok(HB_NEW(hb_test_arena(), values, rows * cols));
    for (int c = 0; c < cols; c++) {
        fill_column(&own, groups, rows, cols, values + c);
    }
    for (int row = 1; row < rows; row++) {
        if (by_chance(&own, repeated)) {
            const int original = (int)between(&own, 0, row);
            memcpy(values + row * cols, values + original * cols, (size_t)cols * sizeof *values);
        }
    }
    return hb_matrix_of(values, NULL, rows, cols);
}
