/* Random bytes hardly ever pass a container's checksums and signatures, so an input describes a file. */
#pragma once

#include "core/arena.h"
#include "core/embedded.h"

/* Replaces the input by a zip archive. Form feeds part its members, and the first line of each is its name.
 */
hb_status hb_fuzz_zip(hb_arena *arena, hb_embedded *input);

/* The path of a sound HDF5 file that the input has damaged. Each three bytes are a place and its new value.
 */
const char *hb_fuzz_hdf5(const hb_embedded *input);
