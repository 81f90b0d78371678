/* What every command shares: its options, its exit status and its JSON document.
 * A command is one file in this folder, a declaration here, and a line of main.c's table. */
#pragma once

#include "harness/suites/settings.h"

#include <argp.h>

typedef enum {
    HB_EXIT_DONE,
    HB_EXIT_WRONG,      /* a wrong or unconverged answer, or a regression */
    HB_EXIT_USAGE,      /* bad usage or input */
    HB_EXIT_UNMEASURED, /* could not measure */
    HB_EXIT_PENDING,    /* the budget ended with cases pending */
} hb_exit;

/* One use of the program. */
typedef struct {
    hb_arena arena; /* released when the command returns */
    hb_texts words; /* the command line as it was typed */
    const char *summary;
    int argc; /* from the command's name on */
    char **argv;

    /* Set by hb_parse_options. */
    char **arguments; /* those that are not options */
    int argument_count;
    bool json, force;
    const char *db;  /* NULL after `--db none` */
    const char *out; /* NULL where not given */
    hb_experiment settings;

    hb_exit exit; /* what the program exits with if the command returns HB_OK */
    bool printed; /* the JSON document is out */
} hb_call;

/* What hb_store_open takes. */
static inline const char *hb_db_name(const hb_call *call) {
    return hb_or(call->db, "none");
}

/* The first argument, or NULL. */
static inline const char *hb_argument(const hb_call *call) {
    return call->argument_count ? call->arguments[0] : NULL;
}

/* Shared options that a command can ask for. All have --json. */
enum {
    HB_WITH_DB = 1,
    HB_WITH_OUT = 2,
    HB_WITH_COMMAND = 4, /* the words after -- are a program to measure */
};

/* A command's own option keys count up from here, so that none is a letter. */
enum { HB_FIRST_KEY = 0x200 };

typedef struct {
    const char *usage; /* the arguments, for --help, or NULL */
    int least_arguments, most_arguments;
    unsigned shared;                   /* HB_WITH_... */
    uint64_t settings;                 /* those that are its options too */
    const struct argp_option *options; /* the command's own, or NULL */

    /* Called for each of `options` that is given. `text` is NULL for a flag. */
    hb_status (*take)(void *target, int key, const char *text);
} hb_syntax;

/* argp itself ends the program after --help, and with HB_EXIT_USAGE after an unknown option. */
hb_status hb_parse_options(hb_call *call, const hb_syntax *syntax, void *target);

/* Prints an object of these fields, with `format_version` first. */
hb_status hb_print_json(hb_call *call, hb_values document);

/* Prints an answer's summary for the user, a field on each line. */
void hb_print_summary(hb_values summary);

/* A failure is printed by main. HB_BAD_INPUT exits with HB_EXIT_USAGE, any other with HB_EXIT_UNMEASURED. */
typedef hb_status hb_command(hb_call *call);

hb_command hb_command_bisect, hb_command_compare, hb_command_data, hb_command_doctor, hb_command_export,
    hb_command_fit, hb_command_gate, hb_command_history, hb_command_import, hb_command_list,
    hb_command_opencl, hb_command_report, hb_command_reproduce, hb_command_run, hb_command_score,
    hb_command_verify, hb_command_worker;
