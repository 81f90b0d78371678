/* A record is one of the model's structs. Its table of fields, in results/model/fields.c, gives each member
 * the name that it has in JSON and in the database. Both are written and read through these functions. */
#pragma once

#include "results/model/run.h"

typedef enum {
    HB_FIELD_TEXT,
    HB_FIELD_REAL,
    HB_FIELD_INTEGER,
    HB_FIELD_FLAG,
    HB_FIELD_HASH,     /* a uint64_t, written as text since JSON's readers do not keep all its bits */
    HB_FIELD_CHOICE,   /* an enum, written as its name */
    HB_FIELD_TEXTS,    /* hb_texts */
    HB_FIELD_REALS,    /* hb_reals */
    HB_FIELD_VALUES,   /* hb_values, written as an object */
    HB_FIELD_ARRAY,    /* hb_values, written as an array */
    HB_FIELD_EMBEDDED, /* a record within this one */
    HB_FIELD_RECORD,   /* a pointer to a record, or NULL */
    HB_FIELD_RECORDS,  /* a list of pointers to records */
} hb_field_kind;

enum {
    HB_REQUIRED = 1, /* a file that lacks it is refused */
    HB_OPTIONAL = 2, /* while it is missing it is left out, and not written as null, false or [] */
    HB_DERIVED = 4,  /* a view works it out, so it is never stored */
    HB_NULLABLE = 8, /* while it is empty it is written as null */
};

typedef struct hb_record_type hb_record_type;

typedef struct {
    const char *name;
    size_t offset;
    hb_field_kind kind;
    unsigned flags;
    const hb_record_type *type; /* of a record or of records */
    const char *const *choices; /* where "" names the missing choice */
} hb_field;

struct hb_record_type {
    const char *name; /* for messages */
    size_t size;
    const hb_field *fields; /* ended by a NULL name */
    size_t extra;           /* the offset of the hb_values that takes unknown fields; 0 without one */
};

/* For tables of fields. Each names a member of RECORD, which the table's file defines, so that a misspelt or
 * mistyped field does not compile. Flags can follow as `.flags = ...`. */
/* clang-format off */
#define HB_KIND_OF(member) _Generic(((RECORD *)0)->member, \
    const char *: HB_FIELD_TEXT, double: HB_FIELD_REAL, int64_t: HB_FIELD_INTEGER, bool: HB_FIELD_FLAG, \
    uint64_t: HB_FIELD_HASH, hb_texts: HB_FIELD_TEXTS, hb_reals: HB_FIELD_REALS, hb_values: HB_FIELD_VALUES)
#define HB_FIELD_AS(text, member, ...) {.name = (text), offsetof(RECORD, member), HB_KIND_OF(member), __VA_ARGS__}
#define HB_FIELD(member, ...) HB_FIELD_AS(#member, member, __VA_ARGS__)
#define HB_FIELD_OF(field_kind, text, member, ...) {.name = (text), offsetof(RECORD, member), field_kind, __VA_ARGS__}
/* clang-format on */

extern const hb_record_type hb_case_type, hb_sample_record_type, hb_phase_record_type, hb_metric_record_type,
    hb_rank_record_type, hb_span_record_type, hb_energy_record_type, hb_source_type, hb_opencl_plan_type,
    hb_run_record_type, hb_host_type, hb_gpu_record_type, hb_rates_type, hb_ceilings_type, hb_build_type,
    hb_paper_type, hb_claim_type, hb_paper_figure_type;

/* A new record, all of whose fields are missing. */
void *hb_record_new(hb_arena *arena, const hb_record_type *type);
#define HB_RECORD(arena, type) ((type *)hb_record_new(arena, &type##_type))

/* A pending outcome of which nothing is known. */
hb_outcome hb_blank_outcome(void);

/* A record's fields, less those that have any of the flags `without`. They share its texts. */
hb_values hb_record_values(hb_arena *arena, const hb_record_type *type, const void *record, unsigned without);

/* The same as a named object, which is null for NULL. */
hb_value hb_record_value(hb_arena *arena, const char *name, const hb_record_type *type, const void *record);

/* Only the fields of these names, which end with NULL. One that is missing is null. */
hb_values hb_record_pick(hb_arena *arena, const hb_record_type *type, const void *record,
                         const char *const *names);

/* Makes a record from an object, and stores its address in *record. HB_BAD_INPUT names a field that is
 * required and missing, or is of the wrong type. */
hb_status hb_record_read(hb_arena *arena, const hb_record_type *type, hb_value object, void *record);
