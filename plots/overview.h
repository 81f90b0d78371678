/* The parts of a report that set runs against one another. */
#pragma once

#include "plots/figure.h"
#include "plots/report.h"

/* Appends the parts (see plots/pages.h) for the subject's `runs`, and adds their figures to the gallery. */
hb_status hb_overview_add(const hb_report_subject *subject, hb_gallery *gallery, json_t *parts);

/* These take groups of results/compare/merge.h, each with a `name`. They append sections and add figures, or
 * do neither where nothing can be compared. */
hb_status hb_overview_sides(const json_t *sides, hb_gallery *gallery, json_t *sections);
hb_status hb_overview_history(const json_t *machine, hb_gallery *gallery, json_t *sections);
