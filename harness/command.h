/* What every command shares: its options, its exit status and its JSON document.
 * A command is one file in harness/commands/, a declaration here, and a line of main.c's table. */
#pragma once

#include "datasets/dataset.h"

#include <argp.h>
#include <jansson.h>

enum { HB_JSON_FORMAT_VERSION = 1 };

typedef enum {
    HB_EXIT_DONE,
    HB_EXIT_WRONG,      /* a wrong or unconverged answer */
    HB_EXIT_USAGE,      /* bad usage or input */
    HB_EXIT_UNMEASURED, /* could not measure */
    HB_EXIT_PENDING,    /* the budget ended with cases pending */
} hb_exit;

/* How to read --data, as the user typed it. NULL where an option was not given. */
typedef struct {
    const char *labels, *test, *test_labels;
    const char *label_column, *label_index, *ignore_columns;
    const char *header, *decimal, *encoding;
} hb_data_options;

/* One use of the program. */
typedef struct {
    hb_arena arena; /* released when the command returns */
    json_t *words;  /* the command line as it was typed */
    const char *summary;
    int argc; /* from the command's name on */
    char **argv;

    /* Set by hb_parse_options. */
    char **arguments; /* those that are not options */
    int argument_count;
    bool json, force;
    const char *db;  /* NULL after `--db none` */
    const char *out; /* NULL where not given */
    hb_data_options data;

    hb_exit exit; /* what the program exits with if the command returns HB_OK */
    bool printed; /* the JSON document is out */
} hb_call;

/* What hb_store_open takes. */
static inline const char *hb_db_name(const hb_call *call) {
    return call->db ? call->db : "none";
}

/* Shared options that a command can ask for. All have --json. */
enum { HB_WITH_DB = 1, HB_WITH_OUT = 2, HB_WITH_DATA = 4 };

/* A command's own option keys count up from here, so that none is a letter. */
enum { HB_FIRST_KEY = 0x200 };

typedef struct {
    const char *usage; /* the arguments, for --help, or NULL */
    int least_arguments, most_arguments;
    unsigned shared;                   /* HB_WITH_... */
    const struct argp_option *options; /* the command's own, or NULL */

    /* Called for each of `options` that is given. `text` is NULL for a flag. */
    hb_status (*take)(void *target, int key, const char *text);
} hb_syntax;

/* argp itself ends the program after --help, and with HB_EXIT_USAGE after an unknown option. */
hb_status hb_parse_options(hb_call *call, const hb_syntax *syntax, void *target);

extern const struct argp_option hb_data_option_list[];

/* The field behind a data option's name, such as "test-labels", or NULL. */
const char **hb_data_option(hb_data_options *options, const char *name);

/* What to ask hb_dataset_load for. */
hb_status hb_data_request(const char *data, const hb_data_options *options, hb_dataset_request *request);

/* Prints an object, which it takes over, with `format_version` first. NULL fails as out of memory. */
hb_status hb_print_json(hb_call *call, json_t *document);

/* Prints an object's fields for the user, one on each line. */
void hb_print_figures(json_t *figures);

/* A line for the user on standard error. */
void hb_tell(const char *format, ...) HB_PRINTF(1);

/* A failure is printed by main. HB_BAD_INPUT exits with HB_EXIT_USAGE, any other with HB_EXIT_UNMEASURED. */
typedef hb_status hb_command(hb_call *call);

hb_command hb_command_compare;
hb_command hb_command_data;
hb_command hb_command_doctor;
hb_command hb_command_export;
hb_command hb_command_fit;
hb_command hb_command_gate;
hb_command hb_command_import;
hb_command hb_command_list;
hb_command hb_command_opencl;
hb_command hb_command_report;
hb_command hb_command_reproduce;
hb_command hb_command_run;
hb_command hb_command_verify;
hb_command hb_command_worker;
