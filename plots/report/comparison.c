/* A comparison of two runs, in words. */
#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"

#include <inttypes.h>

typedef struct {
    hb_arena *arena;
    const hb_comparison *comparison;
    const hb_surroundings *among; /* the cases of both runs */
    hb_sections *sections;
} sheet;

static void add_run(hb_arena *arena, hb_section *section, const char *name, const char *reference,
                    const hb_run_record *run) {
    HB_ROW(arena, section, name, reference, run->run_id, hb_run_host(run)->hostname, run->tag,
           hb_commit_name(arena, hb_run_commit(run)));
}

static const char *energy_cell(hb_arena *arena, hb_pair pair) {
    if (pair.covers) {
        return hb_join(arena, hb_quantity(arena, pair.joules_b / pair.joules_a, "×"), " ", pair.covers);
    }
    return pair.a->derived.energy_source || pair.b->derived.energy_source ? "not metered alike" : "";
}

static hb_section *add_pairs(const sheet *on, const char *title, hb_pairs pairs) {
    hb_arena *arena = on->arena;
    hb_section *section =
        hb_section_add(arena, on->sections, title, "problem|variant|A|B|time B/A|interval|compute|energy");
    section->of_cases = true;
    HB_EACH (pair, pairs) {
        HB_ROW(arena, section, hb_problem_name(arena, on->among, pair.a),
               hb_pair_label(arena, pair.a, pair.b),
               hb_with_error(arena, hb_case_time(arena, pair.a), pair.a),
               hb_with_error(arena, hb_case_time(arena, pair.b), pair.b), hb_ratio_text(arena, pair.time),
               hb_ratio_interval(arena, pair.time), hb_ratio_text(arena, pair.compute),
               energy_cell(arena, pair));
    }
    return section;
}

static void add_mean(hb_arena *arena, hb_section *section, const char *of, const char *over, hb_mean mean) {
    if (mean.cases) {
        HB_ROW(arena, section, of, over, hb_format(arena, "%" PRId64, mean.cases),
               hb_ratio_text(arena, mean.ratio), hb_ratio_interval(arena, mean.ratio));
    }
}

static void add_means(const sheet *on, bool with_fastest) {
    hb_arena *arena = on->arena;
    const hb_comparison *comparison = on->comparison;
    hb_section *section =
        hb_section_add(arena, on->sections, "Geometric means", "of|over|cases|B/A|interval");
    add_mean(arena, section, "time", "all matched cases", comparison->geometric_mean);
    HB_EACH (mean, comparison->variant_means) {
        add_mean(arena, section, "time", mean.name, mean);
    }
    add_mean(arena, section, "time", "the fastest variants",
             with_fastest ? comparison->fastest_mean : (hb_mean){0});
    HB_EACH (mean, comparison->energy_means) {
        add_mean(arena, section, "energy", mean.name, mean);
    }
    if (comparison->geometric_mean.cases < (int64_t)comparison->matched.count) {
        section->remark = "The bounds that time-outs give are left out.";
    }
}

/* A line for each problem and reason. */
static void add_unmatched(const sheet *on) {
    typedef struct {
        const char *start;
        hb_texts labels[2];
    } line;
    hb_arena *arena = on->arena;
    hb_map lines = {0};
    HB_EACH (left, on->comparison->unmatched) {
        line *own =
            hb_map_ensure(arena, &lines, hb_join(arena, left.one->problem_id, " ", left.why), sizeof *own);
        own->start = own->start ? own->start
                                : hb_join(arena, hb_problem_name(arena, on->among, left.one), ": ", left.why);
        HB_ADD(arena, own->labels[left.of_b], hb_case_label(arena, NULL, left.one));
    }
    hb_texts notes = {0};
    HB_EACH (entry, lines) {
        const line *own = entry->value;
        const char *note = own->start;
        for (size_t side = 0; side < HB_COUNT(own->labels); side++) {
            if (own->labels[side].count) {
                note = hb_format(arena, "%s [%s: %s]", note, side ? "B" : "A",
                                 hb_join_all(arena, own->labels[side], "; "));
            }
        }
        HB_ADD(arena, notes, note);
    }
    hb_notes_add(arena, on->sections, "Not compared", notes);
}

static const char *fact_cell(hb_arena *arena, const char *name, hb_value value) {
    return value.kind == HB_VALUE_NULL ? "none"
           : strstr(name, "_bytes") && !isnan(hb_value_number(value))
               ? hb_bytes(arena, hb_value_number(value))
               : hb_describe(arena, value);
}

static void add_differences(const sheet *on, const char *title, hb_differences differences) {
    hb_section *section =
        hb_section_add(on->arena, on->sections, title, differences.count ? "what|A|B" : NULL);
    section->remark = differences.count ? NULL : "None.";
    HB_EACH (one, differences) {
        HB_ROW(on->arena, section, one.name, fact_cell(on->arena, one.name, one.a),
               fact_cell(on->arena, one.name, one.b));
    }
}

void hb_add_comparison(hb_arena *arena, const hb_comparison *comparison, hb_sections *sections) {
    hb_cases cases = {0};
    for (int side = 0; side < 2; side++) {
        HB_EACH (one, (side ? comparison->b : comparison->a)->cases) {
            HB_ADD(arena, cases, one);
        }
    }
    const sheet on = {arena, comparison, hb_survey(arena, cases), sections};
    hb_section *runs = hb_section_add(arena, sections, "Runs", "run|reference|id|host|tag|commit");
    add_run(arena, runs, "A", comparison->references[0], comparison->a);
    add_run(arena, runs, "B", comparison->references[1], comparison->b);
    add_pairs(&on, "Matched cases", comparison->matched)->remark =
        "A within-process interval leaves out the noise between processes. A range spans the extremes of "
        "under six "
        "samples, and is no 95% interval.";
    if (!comparison->matched.count) {
        hb_section_add(arena, sections, "Matched cases", NULL)->remark = "None.";
    }
    bool with_fastest = false; /* they say something new only where they are not the same two variants */
    HB_EACH (pair, comparison->fastest) {
        with_fastest |= !hb_same(pair.a->variant, pair.b->variant);
    }
    add_pairs(&on, "The fastest variant of each run", with_fastest ? comparison->fastest : (hb_pairs){0});
    add_means(&on, with_fastest);
    hb_add_phase_ratios(arena, comparison, on.among, sections);
    add_unmatched(&on);
    add_differences(&on, "Differences in hardware", comparison->hardware);
    add_differences(&on, "Differences in software", comparison->software);
    hb_add_warnings(arena, comparison->a, "Warnings of A", sections);
    hb_add_warnings(arena, comparison->b, "Warnings of B", sections);
}
