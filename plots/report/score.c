/* A run's scores, beside the references'. */
#include "plots/format.h"
#include "plots/report/parts.h"
#include "results/reference/gap.h"

#include <inttypes.h>

static void add_scores(hb_arena *arena, const hb_run_record *run, hb_scores scores, double price,
                       hb_sections *sections) {
    const char *title = hb_format(arena, "Scores, version %" PRId64, run->plan.score_version);
    hb_section *section =
        hb_section_add(arena, sections, title, "variant|score|interval|100 is|power|per watt|per price");
    hb_texts reasons = {0};
    HB_EACH (score, scores) {
        if (score.reason) {
            HB_ADD(arena, reasons, hb_join(arena, score.variant, ": ", score.reason));
        } else {
            HB_ROW(arena, section, score.variant, hb_quantity(arena, score.score.value, ""),
                   hb_quantity_range(arena, score.score.low, score.score.high, ""), score.base.name,
                   hb_join(arena, hb_quantity(arena, score.watts, "W"), " ", score.energy_source),
                   hb_quantity(arena, score.score.value / score.watts, ""),
                   hb_quantity(arena, score.score.value / price, ""));
        }
    }
    section->remark = section->rows.count ? "Higher is faster. Intervals are between processes." : NULL;
    hb_notes_add(arena, sections, "No score", reasons);
}

static void add_algorithms(hb_arena *arena, hb_scores scores, hb_sections *sections) {
    hb_section *section = hb_section_add(arena, sections, "Each algorithm's part", "variant");
    HB_EACH (score, scores) {
        HB_EACH (part, score.parts) {
            hb_texts_include(arena, &section->headings, part.one->workload);
        }
    }
    HB_EACH (score, scores) {
        const char **cells = hb_allocate(arena, section->headings.count, sizeof *cells);
        cells[0] = score.variant;
        HB_EACH (part, score.parts) {
            for (size_t i = 1; i < section->headings.count; i++) {
                cells[i] = hb_same(section->headings.items[i], part.one->workload)
                               ? hb_quantity(arena, part.score.value, "")
                               : cells[i];
            }
        }
        if (score.parts.count) {
            hb_row_add(arena, section, cells);
        }
    }
}

static void add_references(hb_arena *arena, const hb_scoring *scoring, hb_sections *sections) {
    hb_section *section = hb_section_add(arena, sections, "References", "name|hardware");
    for (const char *const *variant = hb_score_variants; *variant; variant++) {
        HB_ADD(arena, section->headings, *variant);
    }
    HB_EACH (reference, scoring->references) {
        const char **cells = hb_allocate(arena, section->headings.count, sizeof *cells);
        cells[0] = reference.name;
        cells[1] = hb_hardware_name(arena, hb_run_host(reference.run));
        for (size_t i = 2; i < section->headings.count; i++) {
            const hb_score score =
                hb_score_variant(arena, reference.run, section->headings.items[i], scoring->base);
            cells[i] = hb_quantity(arena, score.score.value, "");
        }
        hb_row_add(arena, section, cells);
    }
}

void hb_add_scoring(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring,
                    hb_sections *sections) {
    const hb_scores scores = hb_score_run(arena, run, scoring->base);
    add_scores(arena, run, scores, scoring->price, sections);
    add_algorithms(arena, scores, sections);
    hb_texts sentences = {0};
    HB_EACH (score, scores) {
        const hb_gap gap = hb_find_gap(arena, run, score.variant, scoring->references);
        if (gap.reference.run) {
            HB_ADD(arena, sentences, hb_join(arena, score.variant, ": ", hb_gap_sentence(arena, gap)));
        }
    }
    hb_notes_add(arena, sections, "Against its own model", sentences);
    add_references(arena, scoring, sections);
}

/* The GPU's variants come last, and so have the last word. */
hb_reference hb_nearest_reference(hb_arena *arena, const hb_run_record *run, const hb_scoring *scoring) {
    hb_reference base = {0}, model = {0};
    HB_EACH (score, hb_score_run(arena, run, scoring->base)) {
        const hb_gap gap = hb_find_gap(arena, run, score.variant, scoring->references);
        base = score.base.run ? score.base : base;
        model = gap.reference.run ? gap.reference : model;
    }
    return model.run && !scoring->base_is_given ? model : base;
}
