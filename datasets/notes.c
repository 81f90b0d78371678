#include "datasets/notes.h"

#include "core/number.h"
#include "datasets/classes.h"
#include "datasets/formats/table/table.h"
#include "datasets/formats/text.h"

#include <inttypes.h>

static hb_status note_unseen_classes(hb_arena *arena, const hb_dataset *dataset, char **note) {
    int64_t unseen = 0;
    for (int64_t row = 0; dataset->test.labels && row < dataset->test.rows; row++) {
        unseen += dataset->test.labels[row] == HB_UNSEEN_CLASS;
    }
    if (!unseen) {
        return HB_OK;
    }
    return hb_arena_printf(arena, note,
                           "test rows of a class that no training row has count as errors: %" PRId64, unseen);
}

/* Labels are compared byte for byte, so a slip in typing one shows up as a class of its own. */
static hb_status note_lone_classes(hb_arena *arena, const hb_dataset *dataset, char **note) {
    int64_t *sizes, lone = 0;
    const char *example = "";
    HB_TRY(hb_classes_count_rows(arena, dataset, &sizes));
    for (int32_t i = 0; i < dataset->class_count; i++) {
        if (sizes[i] == 1 && !lone++) {
            example = dataset->classes[i];
        }
    }
    if (!lone) {
        return HB_OK;
    }
    return hb_arena_printf(arena, note, "classes with only one row: %" PRId64 " of %d, such as \"%s\"", lone,
                           dataset->class_count, hb_text_quotable(example));
}

static hb_status note_origins(hb_arena *arena, const hb_split *train, char **note) {
    enum { LISTED = 4 };
    for (int64_t i = 0; i < hb_min(train->origins.count, LISTED); i++) {
        char origin[HB_REAL_TEXT];
        HB_TRY(hb_arena_printf(arena, note, "%s %s from %s%s",
                               i ? *note : "to keep their digits in float32, values are held less an offset:",
                               hb_format_real(train->origins.columns[i].origin, origin),
                               hb_feature_name(train->table, train->origins.columns[i].column).text,
                               i + 1 == train->origins.count ? ""
                               : i + 1 == LISTED             ? ", ..."
                                                             : ","));
    }
    return HB_OK;
}

hb_status hb_notes_write(hb_arena *arena, const hb_dataset_request *request, const hb_split *train,
                         const hb_split *test, hb_dataset *dataset) {
    const char *const sources[][2] = {
        {request->data, train->note},
        {request->labels, "the training rows' labels"},
        {request->test ? request->test : "its test rows", test->note},
        {request->test_labels, "the test rows' labels"},
    };
    char **notes;
    int32_t count = 0;
    HB_TRY(HB_NEW(arena, notes, HB_COUNT(sources) + 3));
    for (size_t i = 0; i < HB_COUNT(sources); i++) {
        if (sources[i][0] && sources[i][1]) {
            HB_TRY(hb_arena_printf(arena, &notes[count++], "%s: %s", sources[i][0], sources[i][1]));
        }
    }
    HB_TRY(note_origins(arena, train, &notes[count]));
    count += notes[count] != NULL;
    HB_TRY(note_lone_classes(arena, dataset, &notes[count]));
    count += notes[count] != NULL;
    HB_TRY(note_unseen_classes(arena, dataset, &notes[count]));
    dataset->note_count = count + (notes[count] != NULL);
    dataset->notes = (const char *const *)notes;
    return HB_OK;
}
