/* For the rare changes to per-row state that are made on the host, and not by a pass. */
#pragma once

#include "variants/rows.h"

/* Replaces this rank's rows of a created, row-major array with packed ones from host memory. */
hb_status hb_rows_overwrite(hb_exec *exec, hb_rows *rows, const void *shard);
