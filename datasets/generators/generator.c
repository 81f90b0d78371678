#include "datasets/generators/generator.h"

#include "core/number.h"
#include "core/random.h"
#include "core/stand_in.h"
#include "datasets/memory.h"

#include <inttypes.h>
#include <string.h>

enum { CLASS_OF_ROW = 1 << 27, MAX_CLASSES = 1 << 24 };

static const hb_generator *const generators[] = {&hb_blobs, &hb_noise, &hb_topics};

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

static hb_status set(const hb_generator *generator, hb_generator_settings *settings, const char *name,
                     const char *text) {
    const struct {
        const char *name;
        int64_t *value;
    } counts[] = {{"rows", &settings->rows},
                  {"cols", &settings->cols},
                  {"classes", &settings->classes},
                  {"seed", &settings->seed},
                  {"test", &settings->test}};
    for (size_t i = 0; i < HB_COUNT(counts); i++) {
        if (strcmp(name, counts[i].name) == 0) {
            return hb_parse_count(text, counts[i].value);
        }
    }
    const char *own = generator->own_setting;
    if (!own || strcmp(name, own) != 0) {
        return HB_FAIL(HB_BAD_INPUT, "no such setting; %s has rows, cols, classes, %s%sseed and test",
                       generator->name, own ? own : "", own ? ", " : "");
    }
    return strcmp(name, "spread") == 0 ? hb_parse_real(text, &settings->spread)
                                       : hb_parse_count(text, &settings->nonzeros);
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
        HB_TRY(hb_about(name, set(generator, settings, name, value ? value : "")));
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

static hb_status draw(hb_arena *arena, const hb_generator *generator, const hb_generator_settings *settings,
                      uint32_t stream, hb_split *split) {
    HB_TRY(HB_NEW(arena, split->labels.ids, split->rows));
#pragma omp parallel for if (split->rows > 1 << 16)
    for (int64_t row = 0; row < split->rows; row++) {
        const hb_random random = hb_random_draw(settings->seed, HB_RANDOM_DATA, stream + CLASS_OF_ROW, row);
        split->labels.ids[row] = (int32_t)((uint64_t)random.words[0] * settings->classes >> 32);
    }
    return generator->draw(arena, settings, stream, split);
}

hb_status hb_generate(hb_arena *arena, const char *text, const hb_dataset_request *request, hb_split *train,
                      hb_split *test) {
    const hb_generator *generator = find(text);
    hb_generator_settings settings = generator->defaults;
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
