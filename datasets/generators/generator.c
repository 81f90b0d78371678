#include "datasets/generators/generator.h"

#include "core/number.h"
#include "core/stand_in.h"
#include "datasets/generators/kind.h"
#include "datasets/memory.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_CLASSES = 1 << 24 };

static const hb_generator *const generators[] = {&hb_blobs, &hb_curve, &hb_noise, &hb_topics};

static const hb_generator *find(const char *text) {
    const size_t length = strcspn(text, ":");
    for (size_t i = 0; i < HB_COUNT(generators); i++) {
        if (strlen(generators[i]->name) == length && strncmp(text, generators[i]->name, length) == 0) {
            return generators[i];
        }
    }
    return NULL;
}

hb_status hb_generator_append_names(hb_arena *arena, char **names) {
    for (size_t i = 0; i < HB_COUNT(generators); i++) {
        HB_TRY(hb_arena_printf(arena, names, "%s%s%s", *names, i ? ", " : "", generators[i]->name));
    }
    return HB_OK;
}

bool hb_dataset_is_generator(const char *data) {
    return find(data) || hb_is_stand_in(data);
}

/* Whether a list in which ", " follows each name has this one. */
static bool is_listed(const char *names, const char *name) {
    const size_t length = strlen(name);
    for (; *names; names = strchr(names, ' ') + 1) {
        if (strncmp(names, name, length) == 0 && names[length] == ',') {
            return true;
        }
    }
    return false;
}

static hb_status set(const hb_generator *generator, hb_generator_settings *settings, const char *name,
                     const char *text) {
    static const char common[] = "rows, cols, classes, seed, test, unequal, duplicates, ";
    const struct {
        const char *name;
        int64_t *count; /* or */
        double *real;
        double least, most;
    } fields[] = {
        {"rows", &settings->rows, .most = INFINITY},
        {"cols", &settings->cols, .most = INFINITY},
        {"classes", &settings->classes, .most = INFINITY},
        {"seed", &settings->seed, .most = INFINITY},
        {"test", &settings->test, .most = INFINITY},
        {"nonzeros", &settings->nonzeros, .most = INFINITY},
        {"originals", &settings->originals, .least = 1, .most = 1e9},
        {"tails", &settings->tails, .most = HB_MOST_TAIL_DEGREES},
        {"unit", &settings->unit, .most = 1},
        {"unequal", .real = &settings->unequal, .most = 4},
        {"duplicates", .real = &settings->duplicates, .most = 1},
        {"spread", .real = &settings->spread, .most = 1e30},
        {"widths", .real = &settings->widths, .most = 3},
        {"decay", .real = &settings->decay, .most = 4},
        {"ones", .real = &settings->ones, .most = 1},
        {"skew", .real = &settings->skew, .most = 5},
        {"scales", .real = &settings->scales, .most = 12},
    };
    const bool known =
        is_listed(common, name) || strcmp(name, "originals") == 0 || is_listed(generator->own_settings, name);
    for (size_t i = 0; known && i < HB_COUNT(fields); i++) {
        if (strcmp(name, fields[i].name) != 0) {
            continue;
        }
        HB_TRY(hb_about(name, fields[i].count ? hb_parse_count(text, fields[i].count)
                                              : hb_parse_real(text, fields[i].real)));
        const double value = fields[i].count ? (double)*fields[i].count : *fields[i].real;
        return value >= fields[i].least && value <= fields[i].most
                   ? HB_OK
                   : HB_FAIL(HB_BAD_INPUT, "%s must be from %g to %g", name, fields[i].least, fields[i].most);
    }
    return HB_FAIL(HB_BAD_INPUT, "%s: no such setting; %s has %s%sand originals", name, generator->name,
                   generator->own_settings, common);
}

static hb_status parse(const hb_generator *generator, const char *text, hb_generator_settings *settings) {
    HB_SCOPED_ARENA(scratch);
    char *rest;
    HB_TRY(hb_arena_printf(&scratch, &rest, "%s", text));
    strsep(&rest, ":");
    while (rest && *rest) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        name += strspn(name, " ");
        HB_TRY(set(generator, settings, name, value ? value : ""));
    }
    return HB_OK;
}

static hb_status prepare(const hb_generator *generator, hb_generator_settings *settings) {
    if (settings->rows < 1) {
        return HB_FAIL(HB_BAD_INPUT, "rows must be 1 or more");
    }
    if (settings->cols < 1 || settings->cols > generator->most_cols) {
        return HB_FAIL(HB_BAD_INPUT, "cols must be from 1 to %" PRId64, generator->most_cols);
    }
    if (settings->classes < 1 || settings->classes > MAX_CLASSES) {
        return HB_FAIL(HB_BAD_INPUT, "classes must be from 1 to %d", MAX_CLASSES);
    }
    double bytes;
    HB_TRY(generator->prepare(settings, &bytes));
    return hb_check_memory(bytes + ((double)settings->rows + (double)settings->test) * sizeof(int32_t) +
                           (double)settings->classes * HB_CLASS_BYTES);
}

/* The class on which a random word falls. `ends` is the running sum of the classes' weights. */
static int32_t pick_class(const double *ends, int64_t classes, uint32_t word) {
    const double target = word * 0x1p-32 * ends[classes - 1];
    int64_t low = 0;
    for (int64_t high = classes - 1; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (ends[middle] > target) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return (int32_t)low;
}

static hb_status draw(hb_arena *arena, const hb_generator *generator, const hb_generator_settings *settings,
                      uint32_t stream, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    double *ends, sum = 0;
    HB_TRY(HB_NEW(&scratch, ends, settings->classes));
    for (int64_t label = 0; label < settings->classes; label++) {
        sum += hb_series_exp((float)-settings->unequal * hb_series_log((float)(label + 1)));
        ends[label] = sum;
    }
    HB_TRY(HB_NEW(arena, split->labels.ids, split->rows));
#pragma omp parallel for if (split->rows > 1 << 16)
    for (int64_t row = 0; row < split->rows; row++) {
        const uint32_t word =
            hb_draw_for_row(settings, hb_row_key_of(settings, stream, row), HB_DRAW_CLASS).words[0];
        split->labels.ids[row] = settings->unequal > 0 ? pick_class(ends, settings->classes, word)
                                                       : (int32_t)((uint64_t)word * settings->classes >> 32);
    }
    return generator->draw(arena, settings, stream, split);
}

hb_status hb_generate(hb_arena *arena, const char *text, const hb_dataset_request *request, hb_split *train,
                      hb_split *test) {
    const hb_generator *generator = find(text);
    hb_generator_settings settings = generator->defaults;
    settings.seed = settings.originals = 1;
    settings.rows = request->default_rows ? request->default_rows : 10000;
    HB_TRY(parse(generator, text, &settings));
    settings.cols = request->cols ? request->cols : settings.cols;
    HB_TRY(prepare(generator, &settings));

    char **names;
    HB_TRY(HB_NEW(arena, names, settings.classes));
    for (int64_t label = 0; label < settings.classes; label++) {
        HB_TRY(hb_arena_printf(arena, &names[label], "%" PRId64, label));
    }
    *train = *test =
        (hb_split){.format = "generator",
                   .cols = settings.cols,
                   .labels = {.names = (const char **)names, .name_count = (int32_t)settings.classes}};
    train->rows = settings.rows;
    test->rows = settings.test;
    HB_TRY(draw(arena, generator, &settings, HB_DRAW_TRAIN, train));
    return test->rows ? draw(arena, generator, &settings, HB_DRAW_TEST, test) : HB_OK;
}
