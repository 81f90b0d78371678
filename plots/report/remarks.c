/* Skipped variants and warnings, each text said once. */
#include "plots/report/parts.h"

/* `remarks` maps each text to a map from workloads to their variants. A run's own remark has neither. */
static void remark(hb_arena *arena, hb_map *remarks, const char *text, const char *workload,
                   const char *variant) {
    hb_map *workloads = hb_map_ensure(arena, remarks, text, sizeof *workloads);
    if (variant) {
        hb_texts_include(arena, hb_map_ensure(arena, workloads, workload, sizeof(hb_texts)), variant);
    }
}

/* "kmeans, knn on single, openmp; svm on cuda". */
static const char *those_concerned(hb_arena *arena, const hb_map *workloads) {
    hb_map by_variants = {0};
    HB_EACH (entry, *workloads) {
        const char *variants = hb_join_all(arena, *(hb_texts *)entry->value, ", ");
        hb_texts_include(arena, hb_map_ensure(arena, &by_variants, variants, sizeof(hb_texts)), entry->key);
    }
    const char *words = "";
    HB_EACH (entry, by_variants) {
        const char *names = hb_join_all(arena, *(hb_texts *)entry->value, ", ");
        words = hb_join(arena, words, "; ", hb_join(arena, names, " on ", entry->key));
    }
    return words;
}

static void add_section(hb_arena *arena, const char *title, hb_map remarks, hb_sections *sections) {
    hb_texts notes = {0};
    HB_EACH (entry, remarks) {
        HB_ADD(arena, notes, hb_join(arena, those_concerned(arena, entry->value), ": ", entry->key));
    }
    hb_notes_add(arena, sections, title, notes);
}

void hb_add_warnings(hb_arena *arena, const hb_run_record *run, const char *title, hb_sections *sections) {
    hb_map warnings = {0};
    HB_EACH (text, run->warnings) {
        remark(arena, &warnings, text, NULL, NULL);
    }
    HB_EACH (one, run->cases) {
        HB_EACH (text, one->outcome.warnings) {
            remark(arena, &warnings, text, one->workload, one->variant);
        }
        if (strstr(hb_or(one->derived.energy_source, ""), "estimate")) {
            remark(arena, &warnings, "CPU energy is an estimate from --cpu-watts, not a measurement.",
                   one->workload, one->variant);
        }
    }
    add_section(arena, title, warnings, sections);
}

void hb_add_remarks(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    hb_map skipped = {0};
    HB_EACH (one, run->cases) {
        if (hb_case_is(one, HB_CASE_SKIPPED)) {
            remark(arena, &skipped, hb_or(one->outcome.reason, ""), "", one->variant);
        }
    }
    add_section(arena, "Variants skipped", skipped, sections);
    hb_add_warnings(arena, run, "Warnings", sections);
}
