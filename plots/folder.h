/* The folder of a report. It lists the files that hetbench wrote there, each with a checksum, so that the
 * next report can remove them, and can tell those that the user has edited since. */
#pragma once

#include "core/text.h"

typedef struct {
    hb_arena *arena;
    const char *path;
    bool force;    /* edited files are replaced too */
    hb_map files;  /* each with the checksum that it had when it was written */
    hb_texts kept; /* those that were left alone, since the user wrote or edited them */
} hb_report_folder;

/* Removes what an earlier report wrote, which would pass for this one's. An edited file stays, and a script's
 * data and pictures stay with it. */
hb_report_folder *hb_folder_clear(hb_arena *arena, const char *path, bool force);

typedef enum {
    HB_FILE_WRITTEN,
    HB_FILE_EDITED, /* the file is the user's edit of this very text, and stands for it */
    HB_FILE_TAKEN,  /* the file is something else of the user's, so this text needs another name */
} hb_file_outcome;

hb_status hb_folder_put(hb_report_folder *folder, const char *file, hb_string_buffer *text,
                        hb_file_outcome *outcome);

/* Writes the list of files. */
hb_status hb_folder_close(const hb_report_folder *folder);
