/* Machines, or runs, side by side. */
#include "plots/format.h"
#include "plots/names.h"
#include "plots/report/parts.h"

#include <inttypes.h>

static void add_roster(hb_arena *arena, hb_run_groups sides, hb_sections *sections) {
    hb_section *section =
        hb_section_add(arena, sections, "Side by side",
                       "name|hardware|BLAS kernel|runs|commit|equal variants|fastest variants");
    HB_EACH (side, sides) {
        const hb_run_record *run = &side->merged;
        const hb_comparison comparison = side == sides.items[0]
                                             ? (hb_comparison){0}
                                             : hb_compare_runs(arena, &sides.items[0]->merged, run);
        HB_ROW(arena, section, side->name, hb_hardware_name(arena, hb_run_host(run)),
               run->build ? run->build->blas_kernel : NULL,
               side->runs.count == 1 ? run->run_id
                                     : hb_format(arena, "%zu, up to %s", side->runs.count, run->run_id),
               hb_commit_name(arena, hb_run_commit(run)), hb_mean_text(arena, comparison.geometric_mean),
               hb_mean_text(arena, comparison.fastest_mean));
    }
    if (sides.count > 1) {
        section->remark = hb_format(arena, "Ratios are geometric means of the times over those of %s.",
                                    sides.items[0]->name);
    }
}

/* Maps each problem to its points. A label need tell a case only from its side's others on the same data. */
static hb_map gather(hb_arena *arena, hb_run_groups sides) {
    hb_map problems = {0};
    for (size_t i = 0; i < sides.count; i++) {
        hb_map subjects = {0};
        HB_EACH (one, sides.items[i]->merged.cases) {
            hb_group_add(arena, &subjects, hb_case_subject(arena, one), one);
        }
        HB_EACH (entry, subjects) {
            entry->value = (void *)hb_survey(arena, hb_group(entry->value));
        }
        HB_EACH (one, sides.items[i]->merged.cases) {
            const char *label = hb_case_label(arena, hb_map_get(&subjects, hb_case_subject(arena, one)), one);
            hb_points *points = hb_map_ensure(arena, &problems, hb_or(one->problem_id, ""), sizeof *points);
            HB_ADD(arena, *points,
                   {one, hb_join(arena, label, " · ", sides.items[i]->name), .side = (int64_t)i + 1});
        }
    }
    return problems;
}

static bool is_shared(hb_points points) {
    int64_t side = 0;
    HB_EACH (point, points) {
        if (hb_case_counts(point.one) && point.one->problem_id) {
            if (side && side != point.side) {
                return true;
            }
            side = point.side;
        }
    }
    return false;
}

/* Figures go by a dataset's name. So a problem keeps one name for its data on every side, and other data
 * under that name is marked. `hashes` holds the first data of each name, shape and seed. */
static const char *dataset_name(hb_arena *arena, hb_map *hashes, const hb_case *one) {
    hb_map_entry *first =
        hb_map_at(arena, hashes,
                  hb_format(arena, "%s %" PRId64 " %" PRId64 " %" PRId64, hb_case_subject(arena, one),
                            one->n_rows, one->n_cols, one->seed));
    first->value = first->value ? first->value : (void *)one->data_hash;
    return !one->data_hash || hb_same(first->value, one->data_hash)
               ? one->dataset
               : hb_format(arena, "%s %.6s", one->dataset, one->data_hash);
}

/* Figures go by parameters too. An older release lacks those that came later, which in the same problem are
 * at their neutral values, so its case takes them from the others. */
static hb_values full_params(hb_arena *arena, const hb_case *one, hb_points same_problem) {
    hb_values params = hb_values_copy(arena, one->params);
    HB_EACH (point, same_problem) {
        HB_EACH (param, hb_case_setting(arena, point.one)) {
            if (hb_values_have(point.one->params, param.name) && !hb_values_have(params, param.name)) {
                hb_values_set(arena, &params, param);
            }
        }
    }
    return hb_value_members(hb_value_sorted(arena, hb_object(NULL, params)));
}

/* The points of the problems that several sides solved, in a list for each problem and variant. */
static hb_map shared_points(hb_arena *arena, hb_run_groups sides) {
    hb_map hashes = {0}, rows = {0};
    HB_EACH (problem, gather(arena, sides)) {
        const hb_points points = *(hb_points *)problem->value;
        const char *dataset = is_shared(points) ? dataset_name(arena, &hashes, points.items[0].one) : NULL;
        HB_EACH (point, dataset ? points : (hb_points){0}) {
            hb_case *renamed = hb_duplicate(arena, point.one, sizeof *renamed);
            renamed->dataset = dataset;
            renamed->params = full_params(arena, point.one, points);
            point.one = renamed;
            hb_points *row =
                hb_map_ensure(arena, &rows, hb_join(arena, problem->key, " ", renamed->variant), sizeof *row);
            HB_ADD(arena, *row, point);
        }
    }
    return rows;
}

static const char *time_cell(hb_arena *arena, const hb_case *one) {
    const char *time =
        hb_case_counts(one) || hb_case_is(one, HB_CASE_TIMEOUT) ? hb_case_time(arena, one) : NULL;
    const char *cell = hb_join(arena, time, ", ", hb_case_is(one, HB_CASE_OK) ? NULL : hb_status_name(one));
    cell = hb_join(arena, cell, ", ", one->outcome.disturbed ? "disturbed" : NULL);
    return hb_join(arena, hb_with_error(arena, cell, one), "",
                   hb_case_label(arena, NULL, one) + strlen(one->variant));
}

/* Returns all the points of the table. */
static hb_points add_times(hb_arena *arena, hb_run_groups sides, hb_sections *sections) {
    const hb_map rows = shared_points(arena, sides);
    hb_section *section = hb_section_add(arena, sections, "Times", rows.count ? "problem|variant" : NULL);
    section->of_cases = rows.count;
    section->remark = rows.count ? NULL : "No problem was solved on two sides.";
    HB_EACH (side, rows.count ? sides : (hb_run_groups){0}) {
        HB_ADD(arena, section->headings, side->name);
    }
    hb_points shown = {0};
    hb_cases cases = {0};
    HB_EACH (row, rows) {
        HB_EACH (point, *(hb_points *)row->value) {
            HB_ADD(arena, shown, point);
            HB_ADD(arena, cases, (hb_case *)point.one);
        }
    }
    const hb_surroundings *among = hb_survey(arena, cases);
    HB_EACH (row, rows) {
        const hb_points points = *(hb_points *)row->value;
        const char **cells = hb_allocate(arena, section->headings.count, sizeof *cells);
        cells[0] = hb_problem_name(arena, among, points.items[0].one);
        cells[1] = points.items[0].one->variant;
        HB_EACH (point, points) {
            cells[1 + point.side] = hb_join(arena, cells[1 + point.side], "; ", time_cell(arena, point.one));
        }
        hb_row_add(arena, section, cells);
    }
    return shown;
}

/* Joules of a kind that only one side metered would be set against unlike ones. */
static void add_energy(hb_figure_list *figures, hb_series_set set) {
    const hb_points all = set.points;
    set.points = (hb_points){0};
    HB_EACH (point, all) {
        bool alike = false;
        HB_EACH (other, point.one->derived.energy_source ? all : (hb_points){0}) {
            alike |= other.side != point.side &&
                     hb_same(other.one->derived.energy_source, point.one->derived.energy_source);
        }
        if (alike) {
            HB_ADD(figures->arena, set.points, point);
        }
    }
    if (set.points.count) {
        hb_figure_add_kind(figures, &set, "energy-compared", hb_draw_energy);
    }
}

void hb_add_sides(hb_figure_list *figures, hb_run_groups sides, hb_sections *sections) {
    hb_arena *arena = figures->arena;
    add_roster(arena, sides, sections);
    HB_EACH (set, hb_sort_into_sets(arena, add_times(arena, sides, sections))) {
        hb_figure_add_kind(figures, set, "time-compared", hb_draw_time);
        add_energy(figures, *set);
    }
    HB_EACH (side, sides) {
        hb_add_warnings(arena, &side->merged, hb_format(arena, "Warnings of %s", side->name), sections);
    }
}
