/* The report's two documents. */
#pragma once

#include "results/json.h"

#include <stdio.h>

typedef struct {
    const char *heading;

    /* [{title, lead, sections, figures}], with sections as in plots/layout.h. A figure is
     * {name, caption, svg}; those not drawn have no svg. */
    json_t *parts;
} hb_page;

void hb_page_html(FILE *out, const hb_page *page);
void hb_page_markdown(FILE *out, const hb_page *page);

/* A heading and its sections alone, to be part of another document. */
void hb_sections_markdown(FILE *out, const char *heading, const json_t *sections);
