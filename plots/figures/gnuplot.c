/* Speaking gnuplot's language, and running it. */
#include "core/files.h"
#include "core/system/process.h"
#include "core/system/words.h"
#include "plots/figures/figure.h"
#include "plots/format.h"
#include "results/json.h"

#include <inttypes.h>
#include <unistd.h>

void hb_drawing_append(hb_drawing *drawing, hb_value value) {
    hb_values members = hb_value_members(hb_values_get(drawing->variables, value.name));
    HB_ADD(drawing->arena, members, hb_named(NULL, value));
    hb_values_set(drawing->arena, &drawing->variables, hb_array_of(value.name, members));
}

size_t hb_drawing_index(hb_drawing *drawing, const char *name, const char *text) {
    const hb_values texts = hb_value_members(hb_values_get(drawing->variables, name));
    for (size_t i = 0; i < texts.count; i++) {
        if (hb_same(texts.items[i].text, text)) {
            return i + 1;
        }
    }
    hb_drawing_append(drawing, hb_text(name, text));
    return texts.count + 1;
}

/* Between double quotes gnuplot would run `commands`, so those and its other marks go in as octal. */
static void put_string(FILE *script, const char *text) {
    fputc('"', script);
    for (; *text; text++) {
        const size_t control = hb_control_length(text);
        if (control) {
            fputc(' ', script);
            text += control - 1;
        } else if (hb_after(text, "&#x")) {
            fputs("&\u200B", script); /* the SVG terminal would take it for an entity */
        } else if (strchr("\"'`\\@#;{}", *text)) {
            fprintf(script, "\\0%03o", (unsigned)*text);
        } else {
            fputc(*text, script);
        }
    }
    fputc('"', script);
}

static void put_value(FILE *script, hb_value value) {
    if (value.kind == HB_VALUE_TEXT) {
        put_string(script, value.text);
    } else if (value.kind == HB_VALUE_INTEGER) {
        fprintf(script, "%" PRId64, value.integer);
    } else if (value.kind == HB_VALUE_REAL) {
        fprintf(script, "%.9e", value.real); /* without a point, gnuplot would divide as integers */
    } else {
        fputs("NaN", script);
    }
}

/* The characters that a server's few fonts may lack: those past Cyrillic, but for punctuation and signs. */
static void put_rare_characters(FILE *script, hb_values variables) {
    HB_SCOPED_ARENA(scratch);
    bool rare = false;
    fputs("rare = \"", script);
    for (const unsigned char *byte =
             (const unsigned char *)hb_json_line(&scratch, hb_object(NULL, variables));
         *byte; byte++) {
        if ((*byte & 0xC0) != 0x80) {
            rare = *byte >= 0xD4 && !(*byte == 0xE2 && byte[1] <= 0x8B);
        }
        if (rare) {
            fputc(*byte, script);
        }
    }
    fputs("\"\n", script);
}

void hb_gnuplot_assign(FILE *script, hb_values variables) {
    put_rare_characters(script, variables);
    HB_EACH (variable, variables) {
        if (variable.kind != HB_VALUE_ARRAY) {
            fprintf(script, "%s = ", variable.name);
            put_value(script, variable);
            fputc('\n', script);
            continue;
        }
        fprintf(script, "array %s[%zu] = [", variable.name, variable.members.count);
        for (size_t i = 0; i < variable.members.count; i++) {
            fputs(i ? ", " : "", script);
            put_value(script, variable.members.items[i]);
        }
        fputs("]\n", script);
    }
}

static hb_status start(const char *folder, const hb_figure *figure, hb_process *process) {
    HB_SCOPED_ARENA(scratch);
    /* Where no locale is set, as in a container, gnuplot warns of each UTF-8 script. */
    const hb_launch launch = {
        HB_WORDS("gnuplot", "--default-settings", hb_format(&scratch, "./%s.gp", figure->name)), folder,
        HB_WORDS("LC_ALL=C.UTF-8"), .output = STDERR_FILENO, .errors = STDERR_FILENO};
    return hb_process_start(&launch, process) == HB_OK
               ? HB_OK
               : HB_FAIL(HB_UNAVAILABLE,
                         "no figures were drawn, as gnuplot cannot be run (%s): install gnuplot-nox "
                         "with apt, or gnuplot from conda-forge",
                         hb_error());
}

static hb_status collect(hb_arena *arena, const char *folder, hb_figure *figure, const hb_process *process) {
    char *svg;
    size_t size;
    if (process->status != 0 ||
        hb_read_file(arena, hb_format(arena, "%s/%s.svg", folder, figure->name), &svg, &size) != HB_OK) {
        return HB_FAIL(HB_FAILED, "gnuplot failed on %s/%s.gp; it must be version 5.2 or later, with cairo",
                       folder, figure->name);
    }
    figure->svg = svg;
    return HB_OK;
}

/* Several are drawn at once. */
hb_status hb_gnuplot_draw(hb_arena *arena, const char *folder, hb_figures figures) {
    const size_t at_once = (size_t)hb_min(hb_max(sysconf(_SC_NPROCESSORS_ONLN), 1), 16);
    hb_process *processes = hb_allocate(arena, figures.count, sizeof *processes);
    hb_status status = HB_OK;
    for (size_t started = 0, ended = 0; ended < started || (status == HB_OK && ended < figures.count);) {
        if (status == HB_OK && started < figures.count && started < ended + at_once) {
            status = start(folder, figures.items[started], &processes[started]);
            started += status == HB_OK;
            continue;
        }
        hb_process_wait(&processes[ended], INFINITY);
        hb_process_finish(&processes[ended]);
        status = status == HB_OK ? collect(arena, folder, figures.items[ended], &processes[ended]) : status;
        ended++;
    }
    return status;
}
