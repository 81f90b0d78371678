#include "plots/figures/figure_list.h"

#include "core/embedded.h"
#include "core/files.h"

#include <ctype.h>
#include <unistd.h>

extern const hb_embedded hb_figure_scripts[];

static const char manifest[] = ".hetbench-figures";

/* In small letters, digits and hyphens, then a number if that is taken. */
static const char *name_figure(hb_figure_list *list, const char *wanted) {
    char *stem = hb_copy_text(list->arena, wanted);
    size_t length = 0;
    for (const unsigned char *byte = (unsigned char *)stem; *byte; byte++) {
        if (*byte < 0x80 && isalnum(*byte)) {
            stem[length++] = (char)tolower(*byte);
        } else if (length > 0 && stem[length - 1] != '-') {
            stem[length++] = '-';
        }
    }
    stem[length] = '\0';
    const char *base = length ? stem : "figure", *name = base;
    int *uses = hb_map_ensure(list->arena, &list->stems, base, sizeof *uses);
    while (++*uses > 1 && hb_map_get(&list->stems, name = hb_format(list->arena, "%s-%d", base, *uses))) {
    }
    *(int *)hb_map_ensure(list->arena, &list->stems, name, sizeof *uses) += name != base;
    return name;
}

hb_figure *hb_figure_add(hb_figure_list *list, const char *stem, const hb_series_set *set, hb_draw *draw) {
    hb_arena *arena = list->arena;
    hb_string_buffer *data = hb_string_buffer_open(arena);
    hb_drawing drawing = {arena, .data = data->stream,
                          .variables = HB_VALUES(arena, hb_text("name", ""), hb_text("subject", set->subject),
                                                 hb_text("setting", set->setting))};
    draw(set, &drawing);
    if (!drawing.body) {
        return NULL;
    }
    const hb_figure_source source = {name_figure(list, stem), hb_string_buffer_open(arena), data};
    hb_values_update(arena, &drawing.variables, set->variables);
    hb_values_set(arena, &drawing.variables, hb_text("name", source.name));
    fprintf(source.script->stream,
            "# To draw this figure again, run in this folder: gnuplot %s.gp\nset encoding utf8\n",
            source.name);
    hb_gnuplot_assign(source.script->stream, drawing.variables);
    fprintf(source.script->stream, "\n%s\n%s", hb_embedded_find(hb_figure_scripts, "style.gp")->text,
            hb_embedded_find(hb_figure_scripts, drawing.body)->text);
    const char *setting = hb_values_get(drawing.variables, "setting").text;
    const char *caption = hb_format(arena, "%s: %s%s%s%s", hb_values_get(drawing.variables, "heading").text,
                                    set->subject, *setting ? " (" : "", setting, *setting ? ")" : "");
    hb_figure *figure = HB_MAKE(arena, hb_figure, .name = source.name, .caption = caption);
    HB_ADD(arena, list->sources, source);
    HB_ADD(arena, list->figures, figure);
    return figure;
}

hb_figure *hb_figure_add_kind(hb_figure_list *list, const hb_series_set *set, const char *kind,
                              hb_draw *draw) {
    const hb_case *first = set->points.items[0].one;
    const char *stem = hb_format(list->arena, "%.40s-%.40s-%.60s", first->workload,
                                 hb_case_dataset_stem(list->arena, first), kind);
    return hb_figure_add(list, stem, set, draw);
}

/* A curve gets one timeline: that of its largest problem. */
static void add_timelines(hb_figure_list *list, hb_series_set set) {
    const hb_points points = set.points;
    hb_map largest = {0};
    for (size_t i = 0; i < points.count; i++) {
        if (points.items[i].one->outcome.spans.count) {
            hb_map_at(list->arena, &largest, points.items[i].label)->value = &points.items[i];
        }
    }
    for (size_t i = 0; i < points.count; i++) {
        set.points.count = i + 1;
        if (hb_map_get(&largest, points.items[i].label) == &points.items[i]) {
            hb_figure_add_kind(list, &set, "timeline", hb_draw_timeline);
        }
    }
}

void hb_figures_add_cases(hb_figure_list *list, hb_cases cases) {
    HB_EACH (set, hb_sort_into_sets(list->arena, hb_points_of(list->arena, cases))) {
        hb_figure_add_kind(list, set, "time", hb_draw_time);
        hb_figure_add_kind(list, set, "speedup", hb_draw_speedup);
        hb_figure_add_kind(list, set, "phases", hb_draw_phases);
        hb_figure_add_kind(list, set, "energy", hb_draw_energy);
        add_timelines(list, *set);
    }
}

hb_figures hb_figures_since(const hb_figure_list *list, size_t count) {
    return (hb_figures){count < list->figures.count ? list->figures.items + count : NULL,
                        .count = list->figures.count - count};
}

/* An earlier report's figures would pass for this one's. Only those that it listed are removed. */
static void remove_earlier_figures(hb_arena *arena, const char *folder) {
    static const char *const extensions[] = {"svg", "png", "pdf", "gp", "dat"};
    char *names;
    size_t size;
    if (hb_read_file(arena, hb_format(arena, "%s/%s", folder, manifest), &names, &size) != HB_OK) {
        return;
    }
    for (const char *name; (name = strsep(&names, "\n"));) {
        for (size_t i = 0; *name && !strchr(name, '/') && i < HB_COUNT(extensions); i++) {
            unlink(hb_format(arena, "%s/%s.%s", folder, name, extensions[i]));
        }
    }
}

hb_status hb_figure_list_save(const hb_figure_list *list, const char *folder) {
    HB_SCOPED_ARENA(scratch);
    remove_earlier_figures(&scratch, folder);
    hb_string_buffer *names = hb_string_buffer_open(&scratch);
    HB_EACH (source, list->sources) {
        fprintf(names->stream, "%s\n", source.name);
    }
    HB_TRY(hb_string_buffer_save(names, hb_format(&scratch, "%s/%s", folder, manifest)));
    HB_EACH (source, list->sources) {
        HB_TRY(hb_string_buffer_save(source.data, hb_format(&scratch, "%s/%s.dat", folder, source.name)));
        HB_TRY(hb_string_buffer_save(source.script, hb_format(&scratch, "%s/%s.gp", folder, source.name)));
    }
    return HB_OK;
}
