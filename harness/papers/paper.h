/* Paper files: suites with claims and figures. See docs/papers.md. */
#pragma once

#include "core/embedded.h"
#include "harness/json.h"

/* The built-in papers, each named NAME.ini. */
extern const hb_embedded hb_papers[];

/* Reads a built-in paper or a file, in the shape of results/claims/selection.h, with its `experiments`.
 * A fault at the other scale fails too. */
hb_status hb_paper_read(hb_arena *arena, const char *name, const char *scale, json_t **paper);

/* An array of that one, or with NULL of all the built-in ones. */
hb_status hb_papers_read(hb_arena *arena, const char *name, const char *scale, json_t **papers);

/* Fails with the last message, after the file and line of the paper's claim or figure. */
hb_status hb_paper_blame(const json_t *paper, const json_t *item);
