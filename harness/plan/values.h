/* How the text of an option, or of a key in a file, becomes a field of a JSON object. */
#pragma once

#include "harness/json.h"

/* Gives a new value. */
typedef hb_status hb_value_reader(const char *text, json_t **value);

hb_value_reader hb_read_text, hb_read_positive;
hb_status hb_read_between(const char *text, int64_t least, int64_t most, json_t **value);

/* A number such as 0.05, or a percentage such as 5%. NaN if it is neither. */
double hb_share_of(const char *text);

/* Without the blanks around it. */
char *hb_trim(char *text);

typedef enum { HB_SINGLE, HB_REPEATED, HB_COMMA_LIST, HB_PARAMETER, HB_CONTENDER } hb_setting_shape;

typedef struct {
    const char *name, *argument;
    hb_setting_shape shape;
    hb_value_reader *read;
    const char *help;
} hb_setting;

/* Lists grow; any other setting is replaced. A failure names it, after the prefix. */
hb_status hb_setting_take(json_t *object, const char *prefix, const char *name, const hb_setting *entry,
                          const char *text);

/* For a line of a file: only a list can be given twice, and a NULL entry is an unknown key. */
hb_status hb_setting_set(json_t *object, const char *name, const hb_setting *entry, const char *text);
