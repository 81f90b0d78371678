#include "plots/render/latex.h"

#include "plots/format.h"

#include <ctype.h>

/* What fits at \footnotesize: characters in a column and across both, and lines on a page. */
enum { COLUMN_CHARACTERS = 54, PAGE_CHARACTERS = 118, PAGE_LINES = 52, GAP_CHARACTERS = 2 };

/* What LaTeX would take for a command, or would set as something else. NULL for any other character. */
static const char *spelling_of(const char *text) {
    static const char *const spellings[][2] = {{"\\", "\\textbackslash{}"},
                                               {"{", "\\{"},
                                               {"}", "\\}"},
                                               {"$", "\\$"},
                                               {"&", "\\&"},
                                               {"#", "\\#"},
                                               {"%", "\\%"},
                                               {"_", "\\_"},
                                               {"^", "\\textasciicircum{}"},
                                               {"~", "\\textasciitilde{}"},
                                               {"<", "\\textless{}"},
                                               {">", "\\textgreater{}"},
                                               {"|", "\\textbar{}"},
                                               {"[", "{[}"},
                                               {"]", "{]}"},
                                               {"*", "{*}"},
                                               {"\"", "''"},
                                               {"`", "{}`"},
                                               {"-", "-{}"},
                                               {"×", "$\\times$"},
                                               {"–", "--"},
                                               {"—", "---"},
                                               {"µ", "$\\mu$"},
                                               {"≥", "$\\geq$"},
                                               {"≤", "$\\leq$"},
                                               {"→", "$\\to$"},
                                               {"·", "$\\cdot$"},
                                               {"±", "$\\pm$"},
                                               {"…", "\\dots{}"},
                                               {"’", "'"},
                                               {"‘", "`"},
                                               {"“", "``"},
                                               {"”", "''"}};
    for (size_t i = 0; i < HB_COUNT(spellings); i++) {
        if (hb_after(text, spellings[i][0])) {
            return *text == '-' && text[1] != '-' ? NULL : spellings[i][1];
        }
    }
    return NULL;
}

static size_t character_length(const char *text) {
    size_t length = 1;
    while ((text[length] & 0xC0) == 0x80) {
        length++;
    }
    return length;
}

/* Beyond ASCII, pdfLaTeX's default fonts have the letters of Latin-1, but for eth and thorn. */
static bool has_glyph(const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    return bytes[0] < 0x80 ||
           (length == 2 && bytes[0] == 0xC3 && (bytes[1] & 0x1F) != 0x10 && (bytes[1] & 0x1F) != 0x1E);
}

static void put(FILE *out, const char *before, const char *text, const char *after) {
    enum { LONGEST_WORD = 24, LONGEST_UNIT = 3 };
    fputs(before, out);
    for (size_t length, word = 0; *text; text += length) {
        const char *spelling = spelling_of(text);
        const bool after_digit = word > 0 && isdigit((unsigned char)text[-1]);
        length = character_length(text);
        word = *text == ' ' ? 0 : word + 1;
        fputs(word > LONGEST_WORD ? "\\allowbreak{}" : "", out);
        if (hb_control_length(text)) {
            fputc(' ', out);
        } else if (*text == ' ' && after_digit && strcspn(text + 1, " ,;.") <= LONGEST_UNIT) {
            fputc('~', out);
        } else if (spelling || !has_glyph(text, length)) {
            fputs(hb_or(spelling, "?"), out);
        } else {
            fwrite(text, 1, length, out);
        }
    }
    fputs(after, out);
}

static size_t characters_in(const char *text) {
    size_t count = 0;
    for (; *text; text += character_length(text)) {
        count++;
    }
    return count;
}

typedef struct {
    size_t characters, longest_cell;
    bool wraps;
    bool numeric; /* every cell is one quantity, so they line up on the right */
} column;

static size_t total_width(const column *columns, size_t count) {
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        width += columns[i].characters + (i ? GAP_CHARACTERS : 0);
    }
    return width;
}

/* Rows are lowest where each column's width goes with the square root of its text's length. A short cell does
 * not wrap. */
static double roominess(column of) {
    enum { LONGEST_UNWRAPPED = 18 };
    return of.longest_cell > LONGEST_UNWRAPPED
               ? (double)(of.characters * of.characters) / (double)of.longest_cell
               : 0;
}

/* Narrows columns until the table fits the page. */
static column *lay_out(hb_arena *arena, const hb_section *section) {
    enum { LONGEST_QUANTITY = 10 };
    const size_t count = section->headings.count;
    column *columns = hb_allocate(arena, count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        columns[i] = (column){characters_in(section->headings.items[i]), .numeric = true};
        HB_EACH (row, section->rows) {
            const char *cell = row.cells.items[i];
            columns[i].characters =
                (size_t)hb_max((int64_t)columns[i].characters, (int64_t)characters_in(cell));
            columns[i].numeric &=
                !*cell || (isdigit((unsigned char)*cell) && characters_in(cell) <= LONGEST_QUANTITY);
        }
        columns[i].longest_cell = columns[i].characters;
    }
    while (total_width(columns, count) > PAGE_CHARACTERS) {
        column *widest = columns;
        for (size_t i = 1; i < count; i++) {
            widest = roominess(columns[i]) > roominess(*widest) ? &columns[i] : widest;
        }
        if (roominess(*widest) == 0 || widest->characters <= LONGEST_QUANTITY) {
            break;
        }
        *widest = (column){widest->characters - 1, widest->longest_cell, .wraps = true};
    }
    return columns;
}

static size_t lines_of(hb_texts cells, const column *columns) {
    size_t lines = 1;
    for (size_t i = 0; i < cells.count; i++) {
        const size_t own = columns[i].wraps ? 1 + characters_in(cells.items[i]) / columns[i].characters : 1;
        lines = own > lines ? own : lines;
    }
    return lines;
}

static void put_row(FILE *out, hb_texts cells, const column *columns) {
    for (size_t i = 0; i < cells.count; i++) {
        fputs(i ? " & " : "", out);
        if (columns[i].wraps) {
            fprintf(out, "\\parbox[t]{%.3f\\textwidth}{\\raggedright ",
                    (double)columns[i].characters / PAGE_CHARACTERS);
        }
        put(out, "", cells.items[i], columns[i].wraps ? "\\strut}" : "");
    }
    fputs(" \\\\\n", out);
}

/* The first text and the others, each ended by a full stop. */
static const char *sentences(hb_arena *arena, const char *first, hb_texts others) {
    const char *text = hb_or(first, "");
    HB_EACH (other, others) {
        text = hb_join(arena, text, " ",
                       *other && other[strlen(other) - 1] != '.' ? hb_format(arena, "%s.", other) : other);
    }
    return text;
}

static void put_notes(FILE *out, const hb_section *section) {
    HB_SCOPED_ARENA(scratch);
    const char *notes = sentences(&scratch, section->remark, section->notes);
    if (*notes) {
        put(out, "\\par\\smallskip\n\\parbox{\\linewidth}{", notes, "}\n");
    }
}

/* Widths in characters are estimates, and fonts differ. So a table that comes out too wide is shrunk to fit.
 */
void hb_render_latex_table(FILE *out, const hb_section *section, const char *name) {
    HB_SCOPED_ARENA(scratch);
    const column *columns = lay_out(&scratch, section);
    const char *environment =
        total_width(columns, section->headings.count) > COLUMN_CHARACTERS ? "table*" : "table";
    for (size_t next = 0; next < section->rows.count;) {
        fprintf(out, "\\begin{%s}[tp]\n\\centering\\footnotesize\\setlength{\\tabcolsep}{4pt}\n",
                environment);
        put(out, "\\caption{", section->title,
            next ? " (continued)}\n" : hb_format(&scratch, "}\n\\label{tab:%s}\n", name));
        fputs("\\smallskip\\sbox0{\\begin{tabular}{@{}", out);
        for (size_t i = 0; i < section->headings.count; i++) {
            fputc(columns[i].numeric ? 'r' : 'l', out);
        }
        fputs("@{}}\n\\toprule\n", out);
        put_row(out, section->headings, columns);
        fputs("\\midrule\n", out);
        for (size_t lines = 0; next < section->rows.count; next++) {
            const hb_texts cells = section->rows.items[next].cells;
            const size_t own = lines_of(cells, columns);
            if (lines && lines + own > PAGE_LINES) {
                break;
            }
            fputs(lines && section->records ? "\\addlinespace\n" : "", out);
            put_row(out, cells, columns);
            lines += own;
        }
        fputs("\\bottomrule\n\\end{tabular}}\n\\ifdim\\wd0>\\linewidth\\resizebox{\\linewidth}{!}{\\usebox0}"
              "\\else\\usebox0\\fi\n",
              out);
        if (next == section->rows.count) {
            put_notes(out, section);
        }
        fprintf(out, "\\end{%s}\n", environment);
    }
}

void hb_render_latex_figure(FILE *out, const hb_figure *figure) {
    HB_SCOPED_ARENA(scratch);
    const char *environment = figure->wide ? "figure*" : "figure";
    fprintf(out, "\\begin{%s}[tp]\n\\centering\n\\includegraphics[width=\\linewidth]{%s.pdf}\n", environment,
            figure->name);
    put(out, "\\caption{\\small ", sentences(&scratch, hb_figure_text(&scratch, figure), figure->caveats),
        "}\n");
    fprintf(out, "\\label{fig:%s}\n\\end{%s}\n", figure->name, environment);
}

void hb_render_latex_document(FILE *out, const char *heading, const hb_latex_part *parts, size_t count) {
    enum { FEW_FLOATS = 3, MOST_WAITING_FLOATS = 24 }; /* LaTeX holds 52 */
    HB_SCOPED_ARENA(scratch);
    fputs("% Every float of this report, as a two-column paper sets it. Run in this folder: pdflatex report\n"
          "\\documentclass[twocolumn]{article}\n\\usepackage[margin=0.75in]{geometry}\n\\usepackage{booktabs,"
          "graphicx}\n"
          "\\renewcommand{\\topfraction}{0.95}\\renewcommand{\\dbltopfraction}{0.95}\\renewcommand{"
          "\\textfraction}{0.05}\n"
          "\\setlength{\\columnsep}{0.3in}\\sloppy\n\\begin{document}\n",
          out);
    put(out, "\\title{hetbench report}\\author{}\\date{", heading, "}\\maketitle\n");
    size_t waiting = 0;
    for (const hb_latex_part *each = parts; each < parts + count; each++) {
        put(out, "\n\\section{", each->part->title, "}\n");
        put(out, "", hb_join(&scratch, hb_tally_text(&scratch, each->part), ". ", each->part->lead), "\n");
        HB_EACH (section, each->part->sections) {
            if (!section->rows.count) {
                const char *text = sentences(&scratch, section->remark, section->notes);
                put(out, "\\paragraph{", section->title, "} ");
                put(out, "", hb_join(&scratch, text, " ", section->code), "\n");
            }
        }
        HB_EACH (name, each->floats) {
            fprintf(out, "\\input{%s}\n%s", name, ++waiting % MOST_WAITING_FLOATS ? "" : "\\clearpage\n");
        }
        if (each->floats.count > FEW_FLOATS) {
            fputs("\\clearpage\n", out);
            waiting = 0;
        }
    }
    fputs("\\end{document}\n", out);
}
