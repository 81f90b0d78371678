/* What a program started that left its session, as a daemon does. Between these two calls, the kernel makes
 * such a process a child of hetbench when its parent ends. */
#pragma once

#include "core/text.h"

/* Returns the ids of the children that hetbench has already. */
hb_texts hb_orphans_adopt(hb_arena *arena);

/* Once the program has been reaped: gives each further child this long to end, and then kills it. Returns
 * whether it had to. */
bool hb_orphans_end(hb_texts earlier, double seconds);
