/* Fetches a catalogue set into the cache, through the curl program. */
#pragma once

#include "datasets/dataset.h"

/* Gives the set, checked. It is fetched unless this machine has a sound copy, and the cache gets all of its
 * files or none. `mirror` replaces the entry's source, unless it is NULL. This forks, so call it first. */
hb_status hb_download_set(hb_arena *arena, const char *name, const char *mirror, hb_dataset *dataset);
