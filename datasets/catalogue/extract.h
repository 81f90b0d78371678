/* Takes files out of a tar or zip archive. */
#pragma once

#include "core/status.h"

/* Writes the member of each name, from whichever of the archive's folders, as `folder`/name. */
hb_status hb_extract(const char *path, const char *const *names, int count, const char *folder);
