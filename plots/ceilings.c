/* How near each phase came to the rates that the machine was measured to reach. */
#include "plots/layout.h"
#include "plots/words.h"
#include "results/claims/selection.h"

#include <math.h>
#include <string.h>

/* The ceilings are those of all the cores, or of one GPU. NULL for any other variant. */
static const json_t *rates_for(const json_t *ceilings, const json_t *record) {
    if (hb_json_is(record, "variant", "openmp")) {
        return json_object_get(ceilings, "cpu");
    }
    const json_t *index = json_object_get(json_object_get(record, "plan"), "gpu");
    return hb_json_is(record, "variant", "cuda")
               ? json_array_get(json_object_get(ceilings, "gpus"), (size_t)json_integer_value(index))
               : NULL;
}

/* Of an algorithm's cases in one variant, the largest problem; then the most threads, then the first. */
static bool stands_for_its_variant(const json_t *cases, size_t index) {
    const json_t *record = json_array_get(cases, index);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *other = json_array_get(cases, i);
        const double size = hb_case_size(other) - hb_case_size(record);
        const double threads = hb_json_number(other, "threads") - hb_json_number(record, "threads");
        if (hb_case_counts(other) && hb_json_is(other, "algorithm", hb_json_text(record, "algorithm")) &&
            hb_json_is(other, "variant", hb_json_text(record, "variant")) &&
            (size != 0      ? size > 0
             : threads != 0 ? threads > 0
                            : i < index)) {
            return false;
        }
    }
    return hb_case_counts(record);
}

static json_t *rate_cell(double rate, double peak, const char *unit) {
    json_t *cell = json_string("");
    if (rate > 0 && peak > 0) {
        hb_words_add(cell, "", "%s of %s %s", hb_quantity_of(1e-9 * rate, "").text,
                     hb_quantity_of(1e-9 * peak, "").text, unit);
    }
    return cell;
}

static void add_phase(json_t *rows, const json_t *record, const json_t *phase, const json_t *rates) {
    const char *name = hb_json_text(phase, "name"), *arithmetic = hb_json_text(phase, "arithmetic");
    const bool transfer = strcmp(name, "upload") == 0 || strcmp(name, "download") == 0;
    char path_name[32];
    snprintf(path_name, sizeof path_name, "%s%s", transfer ? name : "memory", transfer ? "_locked" : "");
    const double seconds = hb_json_number(phase, "seconds");
    const double computed = hb_json_number(phase, "operations") / seconds,
                 peak = hb_json_number(rates, arithmetic);
    const double moved = hb_json_number(phase, "bytes") / seconds, path = hb_json_number(rates, path_name);
    const double share = fmax(computed / peak, moved / path);
    if (!(seconds >= 0.01 * hb_json_number(record, "seconds")) || !isfinite(share)) {
        return;
    }
    json_t *operations = rate_cell(computed, peak, "GFLOP/s");
    hb_words_add(operations, ", ", "%s", json_string_length(operations) ? arithmetic : "");
    json_array_append_new(rows,
                          json_pack("[ssoos]", name, hb_quantity_of(seconds, "s").text, operations,
                                    rate_cell(moved, path, "GB/s"), hb_quantity_of(100 * share, "%").text));
}

hb_status hb_layout_ceilings(hb_arena *arena, const json_t *run, json_t **sections) {
    const json_t *cases = json_object_get(run, "cases");
    const json_t *ceilings = json_object_get(json_array_get(json_object_get(run, "hosts"), 0), "ceilings");
    HB_TRY(hb_json_own(arena, json_array(), sections));
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *record = json_array_get(cases, i), *rates = rates_for(ceilings, record);
        if (!rates || !stands_for_its_variant(cases, i)) {
            continue;
        }
        const json_t *phases = json_object_get(record, "phases");
        json_t *rows, *title;
        HB_TRY(hb_json_own(arena, json_array(), &rows));
        for (size_t p = 0; p < json_array_size(phases); p++) {
            add_phase(rows, record, json_array_get(phases, p), rates);
        }
        HB_TRY(hb_json_own(arena, hb_case_label(NULL, record), &title));
        if (json_array_size(rows)) {
            json_array_append_new(
                *sections, json_pack("{so s[sssss] sO}", "title",
                                     json_sprintf("%s on %.0f × %.0f: %s", hb_json_text(record, "algorithm"),
                                                  hb_json_number(record, "n_rows"),
                                                  hb_json_number(record, "n_cols"), json_string_value(title)),
                                     "headings", "phase", "time", "arithmetic", "data moved",
                                     "share of the ceiling", "rows", rows));
        }
    }
    return HB_OK;
}
