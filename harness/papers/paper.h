/* Paper files: suites with claims and figures. See docs/papers.md. */
#pragma once

#include "core/embedded.h"
#include "harness/suites/settings.h"
#include "results/model/paper.h"

/* The built-in papers, each named NAME.ini. */
extern const hb_embedded hb_paper_files[];

/* A run stores the paper. The experiments only make its cases. */
typedef struct {
    hb_paper *paper;
    hb_experiments experiments;
} hb_paper_suite;

typedef HB_LIST(hb_paper_suite) hb_paper_suites;

/* Reads a built-in paper or a file, or with NULL all the built-in ones. A fault at the other scale fails too.
 */
hb_status hb_papers_read(hb_arena *arena, const char *name, const char *scale, hb_paper_suites *papers);

/* Fails with the last message, after the file and line of the paper's claim or figure. */
hb_status hb_paper_blame(const hb_paper *paper, int64_t line, const char *id);
