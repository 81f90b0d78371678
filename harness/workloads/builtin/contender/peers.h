/* The folder of the contenders that come with hetbench. */
#pragma once

#include "core/text.h"

/* Puts the folder in place of a {peers} that opens any of the words. */
hb_status hb_peers_expand(hb_arena *arena, hb_texts words);
