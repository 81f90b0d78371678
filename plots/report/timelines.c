#include "plots/report/timelines.h"

#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"
#include "results/exchange/redact.h"
#include "results/model/record.h"

#include <inttypes.h>

enum { MOST_FIGURES = 60 };

static const char *hardware_of(hb_arena *arena, const hb_host *host) {
    const char *cpu = host->cpu.model
                          ? hb_format(arena, "%s, %" PRId64 " cores", host->cpu.model, host->cpu.cores)
                          : "unknown hardware";
    return host->gpus.count ? hb_format(arena, "%s, %zu × %s", cpu, host->gpus.count,
                                        hb_or(host->gpus.items[0]->name, "GPU"))
                            : cpu;
}

hb_history hb_history_of(hb_arena *arena, hb_timelines timelines) {
    hb_cases cases = {0};
    HB_EACH (timeline, timelines) {
        HB_ADD(arena, cases, timeline->one);
    }
    const hb_surroundings *among = hb_survey(arena, cases);
    hb_history history = {0};
    HB_EACH (timeline, timelines) {
        HB_ADD(arena, history,
               {timeline, hb_case_name(arena, among, timeline->one),
                hardware_of(arena, hb_run_host(timeline->run)), hb_timeline_steps(arena, timeline)});
    }
    return history;
}

static bool is_time(hb_history_entry entry) {
    return hb_same(entry.timeline->metric, HB_SECONDS);
}

static bool is_worse(const hb_timeline *timeline, hb_level_change step) {
    return (step.after > step.before) != hb_higher_is_better(timeline->unit);
}

static const char *version_name(hb_arena *arena, hb_reading reading) {
    return reading.commit ? hb_commit_name(arena, reading.commit) : reading.run_id;
}

const char *hb_history_heading(hb_arena *arena, hb_history history) {
    size_t cases = 0, steps = 0;
    HB_EACH (entry, history) {
        cases += is_time(entry);
        steps += entry.steps.count;
    }
    return hb_format(arena, "History: %zu step%s in %zu case%s", steps, steps == 1 ? "" : "s", cases,
                     cases == 1 ? "" : "s");
}

static const char *change_text(hb_arena *arena, hb_level_change step) {
    return step.before > 0 ? hb_format(arena, "%+.1f%%", 100 * (step.after / step.before - 1)) : "a rise";
}

static void add_steps(hb_arena *arena, hb_history_entry entry, hb_section *table) {
    const hb_timeline *timeline = entry.timeline;
    HB_EACH (step, entry.steps) {
        HB_ROW(arena, table, entry.name, hb_metric_label(timeline->metric),
               version_name(arena, timeline->readings.items[step.position - 1]),
               version_name(arena, timeline->readings.items[step.position]),
               hb_metric_text(arena, step.before, timeline->unit),
               hb_metric_text(arena, step.after, timeline->unit),
               hb_join(arena, change_text(arena, step), ", ", is_worse(timeline, step) ? "worse" : "better"));
    }
}

hb_sections hb_history_sections(hb_arena *arena, hb_history history) {
    hb_sections sections = {0};
    hb_map tables = {0};
    HB_EACH (entry, history) {
        const hb_readings readings = entry.timeline->readings;
        hb_section **pair = hb_map_ensure(
            arena, &tables, hb_or(hb_run_host(entry.timeline->run)->hardware_id, ""), 2 * sizeof(void *));
        if (!pair[0]) {
            pair[0] = hb_section_add(arena, &sections, hb_format(arena, "Steps on %s", entry.hardware),
                                     "case|metric|last before|first after|from|to|change");
            pair[1] = hb_section_add(arena, &sections, hb_format(arena, "Times on %s", entry.hardware),
                                     "case|commits|first|newest|at");
        }
        add_steps(arena, entry, pair[0]);
        if (is_time(entry)) {
            const hb_reading newest = readings.items[readings.count - 1];
            HB_ROW(arena, pair[1], entry.name, hb_format(arena, "%zu", readings.count),
                   hb_quantity(arena, readings.items[0].value, "s"), hb_quantity(arena, newest.value, "s"),
                   version_name(arena, newest));
        }
    }
    hb_sections_tidy(&sections);
    return sections;
}

static hb_values entry_values(hb_arena *arena, hb_history_entry entry) {
    static const char *const fields[] = {"algorithm", "variant", "dataset", "params",
                                         "threads",   "ranks",   "device",  NULL};
    const hb_timeline *timeline = entry.timeline;
    hb_values values = HB_VALUES(arena, hb_text("name", entry.name), hb_text("metric", timeline->metric),
                                 hb_text("unit", timeline->unit),
                                 hb_text("hardware_id", hb_run_host(timeline->run)->hardware_id));
    hb_values_update(arena, &values, hb_record_pick(arena, &hb_case_type, timeline->one, fields));
    return values;
}

hb_values hb_history_values(hb_arena *arena, hb_history history) {
    hb_values steps = {0}, series = {0};
    HB_EACH (entry, history) {
        const hb_readings readings = entry.timeline->readings;
        HB_EACH (step, entry.steps) {
            const hb_reading first = readings.items[step.position];
            hb_values values = entry_values(arena, entry);
            hb_values_update(arena, &values,
                             HB_VALUES(arena, hb_text("before", readings.items[step.position - 1].commit),
                                       hb_text("commit", first.commit), hb_text("run_id", first.run_id),
                                       hb_real("ratio", step.after / step.before),
                                       hb_real("value_before", step.before),
                                       hb_real("value_after", step.after),
                                       hb_boolean("worse", is_worse(entry.timeline, step))));
            HB_ADD(arena, steps, hb_object(NULL, values));
        }
        hb_values commits = {0}, measured = {0}, values = entry_values(arena, entry);
        HB_EACH (reading, readings) {
            HB_ADD(arena, commits, hb_text(NULL, reading.commit));
            HB_ADD(arena, measured, hb_real(NULL, reading.value));
        }
        hb_values_update(arena, &values,
                         HB_VALUES(arena, hb_array_of("commits", commits), hb_array_of("values", measured)));
        HB_ADD(arena, series, hb_object(NULL, values));
    }
    return HB_VALUES(arena, hb_array_of("steps", steps), hb_array_of("series", series));
}

/* A count of errors, say, may begin at 0, which cannot be the unit. */
static double first_level(hb_history_entry entry) {
    HB_EACH (step, entry.steps) {
        if (step.before > 0 || step.after > 0) {
            return step.before > 0 ? step.before : step.after;
        }
    }
    return entry.timeline->readings.items[0].value;
}

/* The readings over the first level, and a line through the two ends of each level. */
static void add_figure(hb_figure_list *figures, hb_history_entry entry) {
    hb_arena *arena = figures->arena;
    const hb_timeline *timeline = entry.timeline;
    const hb_readings readings = timeline->readings;
    const double start = first_level(entry);
    hb_series_set set = {entry.name, entry.hardware, .axis = "commit"};
    hb_texts ticks = {0};
    size_t passed = 0;
    for (size_t i = 0; i < readings.count; i++) {
        const bool begins = passed < entry.steps.count && entry.steps.items[passed].position == i;
        passed += begins;
        const bool ends =
            i + 1 == (passed < entry.steps.count ? entry.steps.items[passed].position : readings.count);
        HB_ADD(arena, ticks, version_name(arena, readings.items[i]));
        hb_series_insert(arena, &set,
                         (hb_point){timeline->one, "measured", (double)i + 1,
                                    .estimate = hb_estimate_exact(readings.items[i].value / start)});
        if (entry.steps.count && (begins || ends || !i)) {
            const double level = passed ? entry.steps.items[passed - 1].after : entry.steps.items[0].before;
            hb_series_insert(arena, &set,
                             (hb_point){timeline->one, "level", (double)i + 1,
                                        .estimate = hb_estimate_exact(level / start)});
        }
    }
    const char *metric = hb_metric_label(timeline->metric), *steps = "";
    HB_EACH (step, entry.steps) {
        const char *commit = version_name(arena, readings.items[step.position]);
        steps = hb_join(arena, steps, ", ", hb_join(arena, change_text(arena, step), " at ", commit));
        hb_series_add_step(arena, &set, (double)step.position + 1, step.before / start, step.after / start,
                           commit);
    }
    hb_series_describe(
        arena, &set, hb_format(arena, "History of %s", metric),
        hb_format(arena, "%s over %s (×)", metric, hb_metric_text(arena, start, timeline->unit)), "×",
        *steps ? hb_format(arena, "Steps: %s.", steps) : "No step was found.");
    HB_ADD(arena, set.variables, hb_text_array(arena, "commits", ticks));
    hb_figure_add(
        figures,
        hb_format(arena, "%s-%s-%s", timeline->one->workload, timeline->one->variant, timeline->metric), &set,
        hb_draw_estimates);
}

/* A page may be published, so like a report it names no folders. */
static hb_timelines without_places(hb_arena *arena, hb_timelines timelines) {
    hb_redactor redactor = {arena, .level = HB_REDACT_PLACES};
    hb_map runs = {0};
    hb_timelines shown = {0};
    HB_EACH (timeline, timelines) {
        hb_map_entry *run = hb_map_at(arena, &runs, timeline->run->run_id);
        run->value = run->value ? run->value : hb_redact(arena, &redactor, timeline->run);
        hb_timeline *copy = hb_duplicate(arena, timeline, sizeof *timeline);
        copy->one = hb_run_case(run->value, timeline->one->case_id);
        HB_ADD(arena, shown, copy);
    }
    return shown;
}

hb_status hb_write_history(hb_arena *arena, hb_timelines timelines, const char *folder, bool force) {
    const hb_history history = hb_history_of(arena, without_places(arena, timelines));
    hb_figure_list figures = {arena, .force = force};
    size_t wanted = 0;
    for (int with_steps = 1; with_steps >= 0; with_steps--) {
        HB_EACH (entry, history) {
            const bool drawn =
                with_steps ? entry.steps.count
                           : !entry.steps.count && is_time(entry) && entry.timeline->readings.count > 1;
            if (drawn && wanted++ < MOST_FIGURES) {
                add_figure(&figures, entry);
            }
        }
    }
    hb_document document = {.heading = hb_history_heading(arena, history)};
    hb_part_add(arena, &document,
                (hb_part){"Steps and times", .sections = hb_history_sections(arena, history)});
    hb_part_add(arena, &document,
                (hb_part){"Figures",
                          wanted > MOST_FIGURES
                              ? "Those with steps come first. Name a suite to see the others."
                              : NULL,
                          .figures = figures.figures});
    return hb_write_document(&figures, &document, folder);
}
