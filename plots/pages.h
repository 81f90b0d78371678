/* The report's two documents. */
#pragma once

#include "results/json.h"

#include <stdio.h>

typedef struct {
    const char *heading;
    json_t *results, *provenance; /* sections, as in plots/layout.h */
    json_t *figures;              /* [{name, caption, svg}]; those not drawn have no svg */
    const char *figure_note;      /* why figures are missing, or "" */
} hb_page;

void hb_page_html(FILE *out, const hb_page *page);
void hb_page_markdown(FILE *out, const hb_page *page);
