/* Floats for a two-column paper. They need the packages booktabs and graphicx, and any LaTeX engine. */
#pragma once

#include "plots/render/document.h"

/* A section's table, in one column if it fits and else across both. A long one becomes several. `name` is a
 * slug. */
void hb_render_latex_table(FILE *out, const hb_section *section, const char *name);

/* NAME.pdf with its caption and caveats. */
void hb_render_latex_figure(FILE *out, const hb_figure *figure);

/* The files of one part's floats, without ".tex". */
typedef struct {
    const hb_part *part;
    hb_texts floats;
} hb_latex_part;

/* A whole document that inputs them. */
void hb_render_latex_document(FILE *out, const char *heading, const hb_latex_part *parts, size_t count);
