/* A scratch file that hands a parsed dataset from the driver to its workers. Only the same build reads it. */
#pragma once

#include "datasets/dataset.h"

/* Keeps everything but the notes. */
hb_status hb_packed_write(const char *path, const hb_dataset *dataset);

/* Maps one rank's shard of the training rows and of the test rows (rank 0 of 1 is the whole), until the
   arena is released. Every page is faulted in before this returns, so that no fault lands in a timing. */
hb_status hb_packed_map(hb_arena *arena, const char *path, int rank, int ranks, hb_dataset *dataset);
