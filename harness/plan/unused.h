/* Forgetting --variant would pass off one host's time as that of a GPU or of several ranks. */
#pragma once

#include "harness/json.h"

/* Names on standard error each of the command line's settings that none of the planned cases uses. */
hb_status hb_tell_unused(const json_t *settings, const json_t *cases);
