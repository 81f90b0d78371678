/* For property tests: small seeded problems with what real tables have. */
#pragma once

#include "core/matrix.h"

/* A few groups of up to 300 rows, some of which may repeat. Each of up to six columns may be skewed, rounded
 * to a few values, constant, scaled and shifted. The rows last until the test ends. */
hb_matrix hb_awkward_rows(uint64_t seed);
