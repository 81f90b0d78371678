/* Which figures a run gets, what they are called, and their scripts. */
#include "plots/figure.h"
#include "plots/files.h"
#include "plots/words.h"
#include "results/claims/selection.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *name;
    hb_draw *draw;
} kinds[] = {{"time", hb_draw_time},
             {"speedup", hb_draw_speedup},
             {"phases", hb_draw_phases},
             {"energy", hb_draw_energy}};

void hb_drawing_append(hb_drawing *drawing, const char *name, json_t *value) {
    if (!json_object_get(drawing->variables, name)) {
        json_object_set_new(drawing->variables, name, json_array());
    }
    json_array_append_new(json_object_get(drawing->variables, name), value);
}

size_t hb_drawing_index(hb_drawing *drawing, const char *name, const char *text) {
    const json_t *texts = json_object_get(drawing->variables, name);
    const size_t count = json_array_size(texts);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(json_string_value(json_array_get(texts, i)), text) == 0) {
            return i + 1;
        }
    }
    hb_drawing_append(drawing, name, json_string(text));
    return count + 1;
}

static bool is_taken(const json_t *figures, const char *name) {
    for (size_t i = 0; i < json_array_size(figures); i++) {
        if (hb_json_is(json_array_get(figures, i), "name", name)) {
            return true;
        }
    }
    return false;
}

/* In small letters, digits and hyphens, then a number if that is taken. */
static hb_status name_figure(hb_arena *arena, const json_t *figures, const char *wanted, char **name) {
    char *stem;
    HB_TRY(hb_arena_printf(arena, &stem, "%s", wanted));
    size_t length = 0;
    for (const unsigned char *byte = (unsigned char *)stem; *byte; byte++) {
        if (*byte < 0x80 && isalnum(*byte)) {
            stem[length++] = (char)tolower(*byte);
        } else if (length > 0 && stem[length - 1] != '-') {
            stem[length++] = '-';
        }
    }
    stem[length] = '\0';
    *name = length ? stem : "figure";
    for (int number = 2; is_taken(figures, *name); number++) {
        HB_TRY(hb_arena_printf(arena, name, "%s-%d", length ? stem : "figure", number));
    }
    return HB_OK;
}

static hb_status save_script(const char *folder, const char *name, const hb_drawing *drawing) {
    HB_SCOPED_ARENA(scratch);
    hb_draft *script;
    HB_TRY(hb_draft_open(&scratch, &script));
    fprintf(script->stream,
            "# To draw this figure again, run in this folder: gnuplot %s.gp\nset encoding utf8\n", name);
    hb_gnuplot_assign(script->stream, drawing->variables);
    fprintf(script->stream, "\n%s\n%s", hb_embedded_find(hb_plots_files, "style.gp")->text,
            hb_embedded_find(hb_plots_files, drawing->body)->text);
    return hb_draft_save(script, folder, name, ".gp");
}

hb_status hb_gallery_add(hb_gallery *gallery, const char *stem, const hb_series_set *set, hb_draw *draw) {
    HB_SCOPED_ARENA(scratch);
    char *name;
    hb_draft *data;
    HB_TRY(name_figure(&scratch, gallery->figures, stem, &name));
    HB_TRY(hb_draft_open(&scratch, &data));
    hb_drawing drawing = {.data = data->stream};
    HB_TRY(hb_json_own(&scratch,
                       json_pack("{ssss++ss}", "name", name, "subject", set->algorithm, " on ", set->dataset,
                                 "setting", set->setting),
                       &drawing.variables));
    HB_TRY(draw(set, &drawing));
    json_object_update(drawing.variables, set->variables);
    if (!drawing.body) {
        return HB_OK;
    }
    HB_TRY(hb_draft_save(data, gallery->folder, name, ".dat"));
    HB_TRY(save_script(gallery->folder, name, &drawing));
    json_t *caption =
        json_sprintf("%s: %s (%s)", hb_json_text(drawing.variables, "heading"),
                     hb_json_text(drawing.variables, "subject"), hb_json_text(drawing.variables, "setting"));
    json_array_append_new(gallery->figures, json_pack("{ssso}", "name", name, "caption", caption));
    return HB_OK;
}

static bool has_spans(const hb_point *point) {
    return json_array_size(json_object_get(point->record, "spans")) > 0;
}

/* A curve gets one timeline: that of its largest problem. */
static bool gets_timeline(const hb_series_set *set, size_t index) {
    for (size_t i = index + 1; i < set->count; i++) {
        if (has_spans(&set->points[i]) && strcmp(set->points[i].label, set->points[index].label) == 0) {
            return false;
        }
    }
    return has_spans(&set->points[index]);
}

hb_status hb_gallery_add_kind(hb_gallery *gallery, const hb_series_set *set, const char *kind,
                              hb_draw *draw) {
    HB_SCOPED_ARENA(scratch);
    const char *dataset;
    const int length = hb_case_dataset_stem(set->points[0].record, &dataset);
    char *stem;
    HB_TRY(hb_arena_printf(&scratch, &stem, "%.20s-%.*s-%s", set->algorithm, (int)hb_min(40, length), dataset,
                           kind));
    return hb_gallery_add(gallery, stem, set, draw);
}

static hb_status add_set(hb_gallery *gallery, const hb_series_set *set) {
    for (size_t kind = 0; kind < HB_COUNT(kinds); kind++) {
        HB_TRY(hb_gallery_add_kind(gallery, set, kinds[kind].name, kinds[kind].draw));
    }
    hb_series_set head = *set;
    for (head.count = 1; head.count <= set->count; head.count++) {
        HB_TRY(gets_timeline(set, head.count - 1)
                   ? hb_gallery_add_kind(gallery, &head, "timeline", hb_draw_timeline)
                   : HB_OK);
    }
    return HB_OK;
}

hb_status hb_gallery_add_run(hb_gallery *gallery, const json_t *run) {
    HB_SCOPED_ARENA(scratch);
    const json_t *papers = hb_run_papers(run);
    hb_series_set *sets = NULL;
    size_t count = 0;
    HB_TRY(papers ? HB_OK : hb_series_sets(&scratch, run, &sets, &count));
    for (size_t i = 0; i < count; i++) {
        HB_TRY(add_set(gallery, &sets[i]));
    }
    for (size_t i = 0; i < json_array_size(papers); i++) {
        HB_TRY(hb_gallery_add_paper(gallery, run, json_array_get(papers, i)));
    }
    return HB_OK;
}
