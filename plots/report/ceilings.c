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

static void add_phases(hb_arena *arena, const hb_case *one, const hb_rates *rates, hb_sections *sections) {
    const char *title =
        hb_format(arena, "%s: %s", hb_join(arena, one->workload, " on ", hb_case_extent(arena, one)),
                  hb_case_label(arena, NULL, one));
    hb_section *section = hb_section_add(arena, sections, title,
                                         "phase|time|arithmetic|data moved|share of the ceiling|bound by");
    hb_phase_record whole = hb_whole_run(one);
    HB_LIST(hb_phase_record *) phases = {one->outcome.phases.items, .count = one->outcome.phases.count};
    if (phases.count > 1) {
        HB_ADD(arena, phases, &whole);
    }
    HB_EACH (phase, phases) {
        const hb_roofline place = hb_roofline_of(phase, rates);
        if (phase->seconds >= 0.01 * one->outcome.seconds && isfinite(place.share)) {
            const char *operations =
                rate_cell(arena, phase->operations / phase->seconds, place.arithmetic_ceiling, "GFLOP/s");
            HB_ROW(arena, section, phase->name, hb_quantity(arena, phase->seconds, "s"),
                   hb_join(arena, operations, ", ", *operations ? phase->arithmetic : NULL),
                   rate_cell(arena, phase->bytes / phase->seconds, place.path_ceiling, "GB/s"),
                   hb_quantity(arena, 100 * place.share, "%"), NULL);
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
            const double larger = best ? hb_case_size(one) - hb_case_size(best) : 1;
            entry->value = larger > 0 || (larger == 0 && one->threads > best->threads) ? one : entry->value;
        }
    }
    HB_EACH (one, run->cases) {
        if (hb_map_get(&chosen, hb_join(arena, one->workload, "\n", one->variant)) == one) {
            add_phases(arena, one, hb_rates_for(run, one), sections);
        }
    }
}
