/* Reads one file of any format. A path FILE:NAME stands for a member of a zip archive or an HDF5 file. */
#pragma once

#include "datasets/formats/source.h"

/* Messages start with the path. A container gives test rows, if it has any, to a file with `train`. */
hb_status hb_file_read(hb_arena *arena, const hb_file *file, hb_split *split);

/* Gives the split the labels in the file. Of its request, only the encoding counts. */
hb_status hb_file_read_labels(hb_arena *arena, const hb_file *file, hb_split *split);

/* The length of the part of the path that names a file, or 0 if there is no such file. */
size_t hb_file_path_length(const char *path);

/* The values of --header and --decimal, either of which may be NULL. */
hb_status hb_check_text_options(const char *header, const char *decimal);
