#include "plots/figures/figure_list.h"

#include "core/embedded.h"
#include "core/fingerprint.h"
#include "plots/format.h"
#include "plots/names.h"
#include "results/claims/selection.h"

extern const hb_embedded hb_figure_scripts[];

/* With a number if the name is taken. */
static const char *name_figure(hb_figure_list *list, const char *wanted) {
    const char *stem = hb_slug(list->arena, wanted), *base = *stem ? stem : "figure", *name = base;
    int *uses = hb_map_ensure(list->arena, &list->stems, base, sizeof *uses);
    while (++*uses > 1 && hb_map_get(&list->stems, name = hb_format(list->arena, "%s-%d", base, *uses))) {
    }
    *(int *)hb_map_ensure(list->arena, &list->stems, name, sizeof *uses) += name != base;
    return name;
}

static void note_caveats(hb_arena *arena, const hb_case *one, hb_map *caveats) {
    hb_texts texts = {0};
    HB_EACH (warning, one->outcome.warnings) {
        HB_ADD(arena, texts, warning);
    }
    if (one->outcome.unchecked) {
        HB_ADD(arena, texts, "The answer is not verified, as the suite has no check.");
    }
    HB_EACH (text, texts) {
        hb_texts_include(arena, hb_map_ensure(arena, caveats, text, sizeof(hb_texts)), one->variant);
    }
}

/* What is amiss with the cases behind a figure, each with the variants concerned. */
static hb_texts caveats_of(hb_arena *arena, const hb_series_set *set, const hb_drawing *drawing) {
    hb_map caveats = {0};
    hb_texts generated = {0};
    HB_EACH (one, drawing->cases) {
        hb_texts_include(arena, &generated, hb_or(hb_case_generated_for(one), ""));
        note_caveats(arena, one, &caveats);
    }
    HB_EACH (one, set->baselines) {
        note_caveats(arena, one, &caveats);
    }
    hb_texts texts = {0};
    const char *sets = hb_join_all(arena, generated, ", ");
    if (*sets) {
        HB_ADD(arena, texts, hb_format(arena, "Generated data takes the place of %s.", sets));
    }
    HB_EACH (entry, caveats) {
        HB_ADD(arena, texts,
               hb_join(arena, hb_join_all(arena, *(hb_texts *)entry->value, ", "), ": ", entry->key));
    }
    return texts;
}

static const char *text_of(const hb_drawing *drawing, const char *variable) {
    return hb_or(hb_value_text(hb_values_get(drawing->variables, variable)), "");
}

hb_figure *hb_figure_add(hb_figure_list *list, const char *stem, const hb_series_set *set, hb_draw *draw) {
    hb_arena *arena = list->arena;
    hb_string_buffer *data = hb_string_buffer_open(arena);
    hb_drawing drawing = {arena, .data = data->stream,
                          .variables =
                              HB_VALUES(arena, hb_text("name", ""), hb_integer("bare", list->bare),
                                        hb_text("subject", set->subject), hb_text("setting", set->setting),
                                        hb_text("second_note", ""))};
    draw(set, &drawing);
    if (!drawing.body) {
        return NULL;
    }
    hb_values_update(arena, &drawing.variables, set->variables);
    const char *setting = text_of(&drawing, "setting"),
               *title = hb_join(arena, text_of(&drawing, "heading"), ": ", set->subject);
    const char *note = hb_join(arena, text_of(&drawing, "note"), " ", text_of(&drawing, "second_note"));
    hb_figure *figure = HB_MAKE(arena, hb_figure, .name = name_figure(list, stem),
                                .caption = *setting ? hb_format(arena, "%s (%s)", title, setting) : title,
                                .note = list->bare ? note : NULL, .caveats = caveats_of(arena, set, &drawing),
                                .wide = hb_values_have(drawing.variables, "wide"));
    HB_ADD(arena, list->sources, {figure, drawing, data});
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

hb_figures hb_figures_since(const hb_figure_list *list, size_t count) {
    return (hb_figures){count < list->figures.count ? list->figures.items + count : NULL,
                        .count = list->figures.count - count};
}

/* It holds its data's checksum, so two scripts are equal only if they draw the same. */
static hb_string_buffer *script_of(hb_arena *arena, hb_figure_source source) {
    hb_string_buffer *script = hb_string_buffer_open(arena);
    fflush(source.data->stream);
    fprintf(script->stream,
            "# To draw this figure again, run in this folder: gnuplot %s.gp\n# Made for the data %s.\nset "
            "encoding utf8\n",
            source.figure->name, hb_fingerprint(arena, source.data->text, source.data->size));
    hb_values_set(arena, &source.drawing.variables, hb_text("name", source.figure->name));
    hb_gnuplot_assign(script->stream, source.drawing.variables);
    fprintf(script->stream, "\n%s\n%s", hb_embedded_find(hb_figure_scripts, "style.gp")->text,
            hb_embedded_find(hb_figure_scripts, source.drawing.body)->text);
    return script;
}

hb_status hb_figure_list_save(const hb_figure_list *list, hb_report_folder *folder) {
    hb_arena *arena = list->arena;
    HB_EACH (source, list->sources) {
        hb_figure *figure = source.figure;
        HB_SCOPED_ARENA(scratch);
        for (hb_file_outcome outcome = HB_FILE_TAKEN; outcome == HB_FILE_TAKEN;) {
            HB_TRY(hb_folder_put(folder, hb_format(arena, "%s.gp", figure->name), script_of(&scratch, source),
                                 &outcome));
            figure->name = outcome == HB_FILE_TAKEN ? hb_format(arena, "%s-new", figure->name) : figure->name;
        }
        HB_TRY(
            hb_string_buffer_save(source.data, hb_format(&scratch, "%s/%s.dat", folder->path, figure->name)));
    }
    return HB_OK;
}
