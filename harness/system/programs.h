/* Finding programs, and becoming one. */
#pragma once

#include "core/status.h"

/* HB_UNAVAILABLE, with the fix, if the program is not on the PATH. */
hb_status hb_program_available(const char *program, const char *fix);

/* Starts this program again, as `hetbench COMMAND ARGUMENTS`. Returns only if that fails. */
hb_status hb_restart(const char *command, int count, char *const *arguments);
