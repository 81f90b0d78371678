#include "harness/command.h"

#include "core/number.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

enum {
    KEY_JSON = 0x100,
    KEY_DB,
    KEY_OUT,
    KEY_FORCE,
    KEY_DATA, /* plus the position in hb_data_option_list */
};

static const struct argp_option json_options[] = {
    {"json", KEY_JSON, NULL, 0, "Print one JSON document on standard output", 0}, {0}};

static const struct argp_option db_options[] = {
    {"db", KEY_DB, "FILE", 0, "The results database (hetbench.db); none stores nothing", 0}, {0}};

static const struct argp_option out_options[] = {
    {"out", KEY_OUT, "DIR", 0, "The folder to write: absent, empty or hetbench's own earlier output", 0},
    {"force", KEY_FORCE, NULL, 0, "Write to --out even if it holds other files", 0},
    {0}};

const struct argp_option hb_data_option_list[] = {
    {"labels", KEY_DATA + 0, "FILE", 0, "The training rows' classes", 0},
    {"test", KEY_DATA + 1, "D", 0, "The rows to predict", 0},
    {"test-labels", KEY_DATA + 2, "FILE", 0, "The test rows' classes", 0},
    {"label-column", KEY_DATA + 3, "NAME|none", 0, "A table's column of classes, by its heading", 0},
    {"label-index", KEY_DATA + 4, "N", 0, "A table's column of classes, counted from 1", 0},
    {"ignore-columns", KEY_DATA + 5, "NAME,...", 0, "A table's columns to leave out, by heading or number",
     0},
    {"header", KEY_DATA + 6, "yes|no", 0, "Whether a table's first row holds headings", 0},
    {"decimal", KEY_DATA + 7, "point|comma", 0, "A table's decimal mark; the other mark groups thousands", 0},
    {"encoding", KEY_DATA + 8, "NAME", 0,
     "The encoding of text files (UTF-8), such as UTF-16 or Windows-1252", 0},
    {0}};

const char **hb_data_option(hb_data_options *options, const char *name) {
    const char **const fields[] = {&options->labels,       &options->test,        &options->test_labels,
                                   &options->label_column, &options->label_index, &options->ignore_columns,
                                   &options->header,       &options->decimal,     &options->encoding};
    for (size_t i = 0; i < HB_COUNT(fields); i++) {
        if (strcmp(hb_data_option_list[i].name, name) == 0) {
            return fields[i];
        }
    }
    return NULL;
}

hb_status hb_data_request(const char *data, const hb_data_options *options, hb_dataset_request *request) {
    *request = (hb_dataset_request){.data = data,
                                    .labels = options->labels,
                                    .test = options->test,
                                    .test_labels = options->test_labels,
                                    .label_column = options->label_column,
                                    .ignore_columns = options->ignore_columns,
                                    .header = options->header,
                                    .decimal = options->decimal,
                                    .encoding = options->encoding};
    if (options->label_index &&
        (hb_parse_count(options->label_index, &request->label_index) != HB_OK || !request->label_index)) {
        return HB_FAIL(HB_BAD_INPUT, "--label-index: '%s' is not a column's number, counted from 1",
                       options->label_index);
    }
    return HB_OK;
}

typedef struct {
    hb_call *call;
    const hb_syntax *syntax;
    void *target;
    hb_status status; /* the first failure; parsing goes on, to find --json */
} parsing;

static error_t take_shared(int key, char *text, struct argp_state *state) {
    hb_call *call = ((parsing *)state->input)->call;
    if (key == KEY_JSON) {
        call->json = true;
    } else if (key == KEY_FORCE) {
        call->force = true;
    } else if (key == KEY_DB) {
        call->db = strcmp(text, "none") == 0 ? NULL : text;
    } else if (key == KEY_OUT) {
        call->out = text;
    } else if (key >= KEY_DATA && key < KEY_DATA + (int)HB_COUNT(hb_data_option_list) - 1) {
        *hb_data_option(&call->data, hb_data_option_list[key - KEY_DATA].name) = text;
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static error_t take_own(int key, char *text, struct argp_state *state) {
    parsing *parse = state->input;
    if (key == ARGP_KEY_INIT) {
        for (int i = 0; i <= __builtin_popcount(parse->syntax->shared); i++) {
            state->child_inputs[i] = parse;
        }
    } else if (key == ARGP_KEY_ARGS) {
        parse->call->arguments = state->argv + state->next;
        parse->call->argument_count = state->argc - state->next;
    } else if (key < HB_FIRST_KEY || key >= ARGP_KEY_END) {
        return ARGP_ERR_UNKNOWN;
    } else if (parse->status == HB_OK) {
        parse->status = parse->syntax->take(parse->target, key, text);
    }
    return 0;
}

static hb_status check_arguments(const hb_call *call, const hb_syntax *syntax) {
    if (call->argument_count < syntax->least_arguments) {
        return HB_FAIL(HB_BAD_INPUT, "an argument is missing: %s %s", call->argv[0], syntax->usage);
    }
    if (call->argument_count > syntax->most_arguments) {
        return HB_FAIL(HB_BAD_INPUT, "unexpected argument '%s'", call->arguments[syntax->most_arguments]);
    }
    if (call->db && !*call->db) {
        return HB_FAIL(HB_BAD_INPUT, "--db needs a file's name, or none");
    }
    return HB_OK;
}

hb_status hb_parse_options(hb_call *call, const hb_syntax *syntax, void *target) {
    /* After the first, in the order of the HB_WITH_ bits. */
    static const struct argp shared[] = {{.options = json_options, .parser = take_shared},
                                         {.options = db_options, .parser = take_shared},
                                         {.options = out_options, .parser = take_shared},
                                         {.options = hb_data_option_list, .parser = take_shared}};
    struct argp_child children[HB_COUNT(shared) + 1] = {{.argp = &shared[0]}};
    for (size_t i = 1, used = 1; i < HB_COUNT(shared); i++) {
        if (syntax->shared & 1U << (i - 1)) {
            children[used++].argp = &shared[i];
        }
    }
    const struct argp parser = {.options = syntax->options,
                                .parser = take_own,
                                .args_doc = syntax->usage,
                                .doc = call->summary,
                                .children = children};
    parsing parse = {call, syntax, target, HB_OK};
    call->db = "hetbench.db";
    argp_err_exit_status = HB_EXIT_USAGE;
    const error_t error = argp_parse(&parser, call->argc, call->argv, 0, NULL, &parse);
    if (error) {
        return HB_FAIL(HB_FAILED, "cannot parse the options: %s", strerror(error));
    }
    HB_TRY(parse.status);
    return check_arguments(call, syntax);
}

hb_status hb_print_json(hb_call *call, json_t *document) {
    json_t *whole = json_pack("{si}", "format_version", HB_JSON_FORMAT_VERSION);
    const bool built = json_object_update_new(whole, document) == 0;
    call->printed = built;
    const bool written = built && json_dumpf(whole, stdout, JSON_INDENT(2)) == 0 && puts("") >= 0;
    json_decref(whole);
    if (!built) {
        return HB_FAIL(HB_NO_MEMORY, "cannot build the JSON document");
    }
    return written ? HB_OK : HB_FAIL(HB_FAILED, "cannot write to standard output: %s", strerror(errno));
}

void hb_tell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("hetbench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

void hb_print_figures(json_t *figures) {
    const char *name;
    json_t *value;
    json_object_foreach(figures, name, value) {
        printf("  %-16s ", name);
        json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
        putchar('\n');
    }
}
