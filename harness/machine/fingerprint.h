/* Short names for content. */
#pragma once

#include <inttypes.h>
#include <jansson.h>
#include <xxhash.h>

/* A new string of sixteen hexadecimal digits. */
static inline json_t *hb_fingerprint(const void *bytes, size_t size) {
    return json_sprintf("%016" PRIx64, (uint64_t)XXH3_64bits(bytes, size));
}
