/* `stand-in:NAME` is generated data in the shape of a catalogue set. Loaders and reports both know it by
 * this. */
#pragma once

#include "core/base.h"

#include <string.h>

#define HB_STAND_IN "stand-in:"

static inline bool hb_is_stand_in(const char *data) {
    return strncmp(data, HB_STAND_IN, strlen(HB_STAND_IN)) == 0;
}
