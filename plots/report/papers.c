/* The parts of a reproduction's report: all the claims at a glance, then paper by paper. */
#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"
#include "plots/report/verdicts.h"

static const char rules[] =
    "A claim is reproduced if the whole 95% interval of its measurement is at or above the "
    "threshold, not reproduced if it is wholly below, and otherwise inconclusive. Where the "
    "paper's kind of hardware is missing, it is not testable here, and the figure of a "
    "stand-in decides nothing. A speedup is also inconclusive if its verdict turns on one side "
    "having slowed since it was first measured.";

static bool is_quick(const hb_run_record *run) {
    return run->plan.papers.count && hb_same(run->plan.papers.items[0]->scale, "quick");
}

static const char *verdicts_title(const hb_run_record *run) {
    return is_quick(run) ? "Verdicts at quick scale" : "Verdicts at full scale";
}

static const char *scale_remark(const hb_run_record *run) {
    return is_quick(run) ? "These problems are small, so each verdict is only indicative; --scale full runs "
                           "those of the papers' size."
                         : NULL;
}

static void add_tally(hb_arena *arena, hb_evaluations evaluations, hb_part *part) {
    for (int verdict = HB_REPRODUCED; verdict >= HB_NOT_TESTABLE; verdict--) {
        for (int qualified = 0; qualified < 2; qualified++) {
            size_t count = 0;
            HB_EACH (result, evaluations) {
                count += (int)result->verdict == verdict && hb_is_qualified(result) == qualified;
            }
            hb_row row = {.verdict = hb_claim_verdict_names[verdict], .qualified = qualified};
            HB_ADD(arena, row.cells, hb_format(arena, "%zu", count));
            HB_ADD(arena, row.cells, hb_join(arena, row.verdict, " ", qualified ? "with substitutes" : NULL));
            if (count) {
                HB_ADD(arena, part->tally, row);
            }
        }
    }
}

void hb_add_verdicts(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    const hb_evaluations evaluations = hb_evaluate_claims(arena, run);
    hb_section *section = hb_add_verdict_records(arena, verdicts_title(run), evaluations, sections);
    hb_part summary = {0};
    add_tally(arena, evaluations, &summary);
    section->remark = hb_join(arena, hb_tally_text(arena, &summary), ". ", scale_remark(run));
    HB_EACH (paper, run->plan.papers) {
        if (paper->note) {
            hb_texts_include(arena, &section->notes, paper->note);
        }
    }
}

void hb_add_papers(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    hb_section *section = hb_section_add(arena, sections, "Papers", "name|subject|source");
    HB_EACH (paper, run->plan.papers) {
        HB_ROW(arena, section, paper->name, paper->title, paper->citation);
    }
}

static const char *speedup_cell(hb_arena *arena, hb_estimate speedup, bool one_sample) {
    speedup.value = hb_assured_value(speedup);
    const bool closed = speedup.low > 0 && speedup.low < speedup.high && isfinite(speedup.high);
    const char *range = closed ? hb_join(arena, speedup.kind == HB_INTERVAL_RANGE ? "range" : NULL, " ",
                                         hb_quantity_range(arena, speedup.low, speedup.high, ""))
                               : NULL;
    const char *basis = one_sample ? "one sample" : range;
    return !speedup.kind ? NULL
           : basis       ? hb_format(arena, "%s (%s)", hb_ratio_text(arena, speedup), basis)
                         : hb_ratio_text(arena, speedup);
}

static void add_baselines(hb_arena *arena, const hb_paper *paper, hb_evaluations evaluations,
                          hb_sections *sections) {
    hb_section *section = hb_section_add(arena, sections, hb_format(arena, "Baselines: %s", paper->name),
                                         "claim|problem|baseline|its time|speedup|without transfers");
    section->remark = "The claim's subject against each baseline that was measured. Only the claim's own, on "
                      "the problems named in its verdict, is judged.";
    HB_EACH (result, evaluations) {
        HB_EACH (other, result->alternatives) {
            const bool one_sample = hb_rests_on_one_sample(other.speedup, other.subject, other.baseline);
            HB_ROW(arena, section, result->claim->id, hb_case_extent(arena, other.subject),
                   hb_join(arena, hb_case_label(arena, NULL, other.baseline), " ",
                           other.is_own ? "(the claim's)" : NULL),
                   hb_case_time(arena, other.baseline), speedup_cell(arena, other.speedup, one_sample),
                   speedup_cell(arena, other.without_transfers, one_sample));
        }
    }
}

static const char *anchor_of(hb_arena *arena, const hb_evaluation *result) {
    return hb_slug(arena, hb_format(arena, "claim %s %s", result->paper->name, result->claim->id));
}

static void add_paper(hb_figure_list *figures, const hb_run_record *run, const hb_paper *paper,
                      hb_evaluations all, hb_document *document) {
    hb_arena *arena = figures->arena;
    hb_evaluations own = {0};
    HB_EACH (result, all) {
        if (result->paper == paper) {
            HB_ADD(arena, own, result);
        }
    }
    const size_t before = figures->figures.count;
    hb_figures_add_paper(figures, run, paper, own);
    hb_part part = {hb_join(arena, paper->name, ": ", paper->title), paper->citation,
                    .figures = hb_figures_since(figures, before), .short_title = paper->name};
    hb_section *section =
        hb_add_verdict_records(arena, hb_format(arena, "Verdicts: %s", paper->name), own, &part.sections);
    for (size_t i = 0; i < own.count; i++) {
        section->rows.items[i].anchor = anchor_of(arena, own.items[i]);
        section->rows.items[i].figures = hb_claim_figures(figures, own.items[i]);
    }
    if (paper->note) {
        HB_ADD(arena, section->notes, paper->note);
    }
    add_baselines(arena, paper, own, &part.sections);
    hb_part_add(arena, document, part);
}

void hb_add_reproduction(hb_figure_list *figures, const hb_run_record *run, hb_document *document) {
    hb_arena *arena = figures->arena;
    const hb_evaluations evaluations = hb_evaluate_claims(arena, run);
    size_t before = figures->figures.count;
    hb_figures_add_verdicts(figures, evaluations);
    hb_part part = {"Claims", rules, .figures = hb_figures_since(figures, before)};
    add_tally(arena, evaluations, &part);
    hb_section *section = hb_add_verdict_lines(arena, verdicts_title(run), evaluations, &part.sections);
    section->remark = scale_remark(run);
    for (size_t i = 0; i < evaluations.count; i++) {
        section->rows.items[i].link = anchor_of(arena, evaluations.items[i]);
    }
    hb_part_add(arena, document, part);

    before = figures->figures.count;
    hb_figures_add_baselines(figures, evaluations);
    hb_part_add(
        arena, document,
        (hb_part){
            "Baselines",
            "How much of a speedup is its baseline's doing: the same code on the same problem, against plain "
            "loops, one tuned core and several.",
            .figures = hb_figures_since(figures, before)});
    HB_EACH (paper, run->plan.papers) {
        add_paper(figures, run, paper, evaluations, document);
    }
}
