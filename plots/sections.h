/* Building the sections of plots/layout.h. */
#pragma once

#include "results/json.h"

/* Appends a table without rows, and returns it. The headings are parted by '|'. */
json_t *hb_section_add(json_t *sections, const char *title, const char *headings);

/* Each takes its value over. */
void hb_section_add_row(json_t *section, json_t *row);
void hb_section_set_lead(json_t *section, json_t *lead);

/* Drops the columns that are empty, and the tables that have no rows. */
void hb_sections_tidy(json_t *sections);
