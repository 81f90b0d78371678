/* A file that holds others, its members: a zip archive such as .npz, or an HDF5 file. */
#pragma once

#include "datasets/formats/source.h"
#include "datasets/formats/stream.h"

enum { HB_MAX_MEMBERS = 1 << 16 };

typedef struct {
    hb_buffer *names; /* each ends in a NUL */
    const char *note; /* what the file says of itself, or NULL */
} hb_members;

typedef struct {
    const char *format; /* NULL if a member has a format of its own */
    hb_status (*list)(hb_arena *arena, const hb_file *file, hb_members *members);

    /* `name` is one that was listed. */
    hb_status (*open)(hb_arena *arena, const hb_file *file, const char *name, hb_stream *stream);
} hb_container;

extern const hb_container hb_zip, hb_hdf5;
