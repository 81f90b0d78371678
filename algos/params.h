/* An algorithm's parameters: what it declares, and the values that a case gives them. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

enum { HB_MAX_PARAMS = 16, HB_PARAM_TEXT = 32 };

typedef enum { HB_PARAM_INTEGER, HB_PARAM_REAL, HB_PARAM_CHOICE } hb_param_kind;

typedef struct {
    const char *name; /* NULL ends a list. `design` picks an implementation and never changes the answer. */
    hb_param_kind kind;
    const char *preset; /* the default, or NULL where it depends on the data: `help` then says how */
    const char *help;
    double least, most;          /* inclusive limits of a number */
    const char *const *choices;  /* ended by NULL */
    const char *const *variants; /* of `design`: where it means something, ended by NULL; NULL for all */

    /* For a parameter added after a release: the value that behaves as the algorithm did without it. Stored
       cases that lack the parameter count as having this value, so they still pair with today's. */
    const char *neutral;
} hb_param_spec;

typedef struct {
    const hb_param_spec *specs;
    double values[HB_MAX_PARAMS]; /* by position in specs; a choice's index; NaN while unset */
} hb_params;

/* Every parameter at its default. */
hb_params hb_params_defaults(const hb_param_spec *specs);

/* The position of a parameter in the list, or -1. */
int hb_params_find(const hb_param_spec *specs, const char *name);

/* Takes a user's NAME=VALUE, or says what is wrong with it. */
hb_status hb_params_parse(hb_params *params, const char *name, const char *text);

/* The value at a position, as text that hb_params_parse reads back exactly. */
const char *hb_params_format(const hb_params *params, int position, char text[HB_PARAM_TEXT]);

HB_END_C
