/* What every test includes: cmocka, and assertions on statuses and real numbers. */
#pragma once

#include "core/status.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { HB_TEST_SKIPPED = 77 }; /* the exit status that CTest reports as skipped */

/* cmocka's failure jumps away; the abort tells the static analyser so. */
#define HB_REQUIRE(condition, ...)                                                                           \
    do {                                                                                                     \
        if (!(condition)) {                                                                                  \
            fail_msg(__VA_ARGS__);                                                                           \
            abort();                                                                                         \
        }                                                                                                    \
    } while (0)

#define assert_ok(call) HB_REQUIRE((call) == HB_OK, "%s", hb_error())

/* The call fails with this status, and its message holds these words. */
#define assert_fails(call, status, words)                                                                    \
    do {                                                                                                     \
        assert_int_equal(call, status);                                                                      \
        HB_REQUIRE(strstr(hb_error(), words), "\"%s\" lacks \"%s\"", hb_error(), words);                     \
    } while (0)

#define assert_near(actual, expected, tolerance)                                                             \
    HB_REQUIRE(fabs((double)(actual) - (double)(expected)) <= (tolerance), "%s is %.17g, not %.17g",         \
               #actual, (double)(actual), (double)(expected))
