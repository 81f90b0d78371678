/* The folder of the contenders that come with hetbench. */
#pragma once

#include "core/arena.h"

/* Puts the folder in place of a {peers} that opens the word. */
hb_status hb_peers_expand(hb_arena *arena, char **word);
