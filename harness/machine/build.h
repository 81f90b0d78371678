/* Where this program came from. */
#pragma once

#include "results/model/run.h"

extern const char hb_version[];

/* HEAD when the program was built, with "-dirty" after edits to tracked files. NULL outside a checkout. */
extern const char *const hb_git_commit;

extern const bool hb_build_optimised, hb_build_sanitized;

hb_status hb_build_describe(hb_arena *arena, hb_build **build);

/* Its build_id alone. */
hb_status hb_build_id(hb_arena *arena, const char **id);
