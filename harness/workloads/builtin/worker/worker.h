/* A worker measures one case, in a process of its own, or one process for each rank. */
#pragma once

#include "core/arena.h"

/* `arguments` are those after `hetbench worker`, with which it may start itself again. */
hb_status hb_worker_run(hb_arena *arena, const char *folder, const char *out, int count,
                        char *const *arguments);
