/* How near each phase came to the rates that the machine was measured to reach. */
#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"
#include "results/compare/roofline.h"

static const char *rate_cell(hb_arena *arena, double rate, double peak, const char *unit) {
    return rate > 0 && peak > 0 ? hb_format(arena, "%s of %s %s", hb_quantity(arena, 1e-9 * rate, ""),
                                            hb_quantity(arena, 1e-9 * peak, ""), unit)
                                : "";
}

static void add_phases(hb_arena *arena, const hb_run_record *run, const hb_case *one, hb_sections *sections) {
    const char *title =
        hb_format(arena, "%s: %s", hb_join(arena, one->workload, " on ", hb_case_extent(arena, one)),
                  hb_case_label(arena, NULL, one));
    hb_section *section = hb_section_add(arena, sections, title,
                                         "phase|time|arithmetic|data moved|share of the ceiling|bound by");
    section->of_cases = true;
    hb_phase_record whole = hb_whole_run(one);
    HB_LIST(hb_phase_record *) phases = {one->outcome.phases.items, .count = one->outcome.phases.count};
    if (phases.count > 1) {
        HB_ADD(arena, phases, &whole);
    }
    HB_EACH (phase, phases) {
        const hb_roofline place = hb_roofline_of(run, one, phase);
        if (phase->seconds >= 0.01 * one->outcome.seconds && isfinite(place.share)) {
            const char *operations =
                rate_cell(arena, phase->operations / phase->seconds, place.arithmetic_ceiling, "GFLOP/s");
            HB_ROW(arena, section, phase->name, hb_quantity(arena, phase->seconds, "s"),
                   hb_join(arena, operations, ", ", *operations ? phase->arithmetic : NULL),
                   rate_cell(arena, phase->bytes / phase->seconds, place.path_ceiling, "GB/s"),
                   hb_quantity(arena, 100 * place.share, "%"), hb_bound_name(place.bound));
        }
    }
}

/* Of a workload's cases in one variant, the largest problem stands for all; then the one with most threads.
 */
void hb_add_ceilings(hb_arena *arena, const hb_run_record *run, hb_sections *sections) {
    hb_map chosen = {0};
    HB_EACH (one, run->cases) {
        if (hb_case_counts(one) && hb_rates_for(run, one)) {
            hb_map_entry *entry =
                hb_map_at(arena, &chosen, hb_join(arena, one->workload, "\n", one->variant));
            const hb_case *best = entry->value;
            if (!best || hb_case_size(one) > hb_case_size(best) ||
                (hb_case_size(one) == hb_case_size(best) && one->threads > best->threads)) {
                entry->value = one;
            }
        }
    }
    HB_EACH (one, run->cases) {
        if (hb_map_get(&chosen, hb_join(arena, one->workload, "\n", one->variant)) == one) {
            add_phases(arena, run, one, sections);
        }
    }
}

static const char *bound_cell(hb_arena *arena, hb_phase_ratio ratio) {
    const char *a = hb_bound_name(ratio.bound_a), *b = hb_bound_name(ratio.bound_b);
    return ratio.bound_a == ratio.bound_b ? a
                                          : hb_join(arena, hb_or(a, "unknown"), " → ", hb_or(b, "unknown"));
}

/* A phase that is short, and a small part of its case on both sides, explains nothing. */
static bool matters(hb_pair pair, hb_phase_ratio ratio) {
    return fmax(ratio.a->seconds, ratio.b->seconds) > 1e-3 ||
           fmax(ratio.a->seconds / pair.a->outcome.seconds, ratio.b->seconds / pair.b->outcome.seconds) > 0.1;
}

void hb_add_phase_ratios(hb_arena *arena, const hb_comparison *comparison, const hb_surroundings *among,
                         hb_sections *sections) {
    hb_section *section = hb_section_add(arena, sections, "Phases",
                                         "problem|variant|phase|A|B|bound by|predicted B/A|measured B/A");
    HB_EACH (pair, comparison->matched) {
        HB_EACH (ratio, hb_explain_ratio(arena, comparison->a, pair.a, comparison->b, pair.b)) {
            if (matters(pair, ratio)) {
                HB_ROW(arena, section, hb_problem_name(arena, among, pair.a),
                       hb_pair_label(arena, pair.a, pair.b), ratio.a->name,
                       hb_quantity(arena, ratio.a->seconds, "s"), hb_quantity(arena, ratio.b->seconds, "s"),
                       bound_cell(arena, ratio), hb_quantity(arena, ratio.predicted, "×"),
                       hb_quantity(arena, ratio.measured, "×"));
            }
        }
    }
    section->remark =
        section->rows.count
            ? "The prediction is the ratio of the least times that the two machines' ceilings allow. "
              "A phase under half of its ceilings is bound by latency, and has none."
            : NULL;
}
