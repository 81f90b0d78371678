#include "harness/commands/command.h"

#include "core/system/words.h"
#include "results/exchange/exchange.h"
#include "results/json.h"

#include <ctype.h>

enum {
    KEY_JSON = 0x100,
    KEY_DB,
    KEY_OUT,
    KEY_FORCE,
    KEY_SETTING, /* plus the setting */
};

static const struct argp_option *list_options(hb_arena *arena, const hb_syntax *syntax) {
    HB_LIST(struct argp_option) all = {0};
    HB_ADD(arena, all, {"json", KEY_JSON, NULL, 0, "Print one JSON document on standard output", 0});
    if (syntax->shared & HB_WITH_DB) {
        HB_ADD(arena, all,
               {"db", KEY_DB, "FILE", 0, "The results database (hetbench.db); none stores nothing", 0});
    }
    if (syntax->shared & HB_WITH_OUT) {
        HB_ADD(arena, all,
               {"out", KEY_OUT, "DIR", 0,
                "The folder to write: absent, empty or hetbench's own earlier output", 0});
        HB_ADD(arena, all, {"force", KEY_FORCE, NULL, 0, "Write to --out even if it holds other files", 0});
    }
    for (const struct argp_option *own = syntax->options; own && own->name; own++) {
        HB_ADD(arena, all, *own);
    }
    for (hb_setting setting = 0; setting < HB_SETTINGS; setting++) {
        const hb_key *key = &hb_settings[setting];
        const int group = setting < HB_SET_LABELS ? 1 : setting < HB_SET_BUILD ? 2 : 3;
        if (syntax->settings & HB_ONLY(setting)) {
            HB_ADD(arena, all, {key->name, KEY_SETTING + (int)setting, key->argument, 0, key->help, group});
        }
    }
    HB_ADD(arena, all, {0});
    return all.items;
}

typedef struct {
    hb_call *call;
    const hb_syntax *syntax;
    void *target;
    hb_status status; /* the first failure; parsing goes on, to find --json */
} parsing;

static error_t take(int key, char *text, struct argp_state *state) {
    parsing *parse = state->input;
    hb_call *call = parse->call;
    if (key == ARGP_KEY_ARGS) {
        call->arguments = state->argv + state->next;
        call->argument_count = state->argc - state->next;
    } else if (key < KEY_JSON || key >= ARGP_KEY_END) {
        return ARGP_ERR_UNKNOWN;
    } else if (key == KEY_JSON || key == KEY_FORCE) {
        *(key == KEY_JSON ? &call->json : &call->force) = true;
    } else if (key == KEY_DB) {
        call->db = hb_same(text, HB_NO_DATABASE) ? NULL : text;
    } else if (key == KEY_OUT) {
        call->out = text;
    } else if (parse->status == HB_OK) {
        parse->status = key >= HB_FIRST_KEY ? parse->syntax->take(parse->target, key, text)
                                            : hb_key_take(&call->arena, &hb_settings[key - KEY_SETTING], text,
                                                          &call->settings.of[key - KEY_SETTING]);
    }
    return 0;
}

/* Takes the words after -- off the command line. */
static hb_texts split_off_command(hb_call *call) {
    for (int i = 1; i < call->argc; i++) {
        if (hb_same(call->argv[i], "--")) {
            const hb_texts words = {(const char **)call->argv + i + 1, .count = (size_t)(call->argc - i - 1)};
            call->argc = i;
            return words;
        }
    }
    return (hb_texts){0};
}

/* The program is named after its file. Unless --name says what it does, its arguments keep runs of other
 * commands from being taken for the same problem. */
static hb_status take_command(hb_call *call, hb_texts words) {
    enum { LONGEST_NAME = 40 };
    hb_arena *arena = &call->arena;
    char *name = hb_format(arena, "%.*s", LONGEST_NAME, basename(words.items[0]));
    for (char *letter = name; *letter; letter++) {
        *letter = isalnum((unsigned char)*letter) || strchr("._+-", *letter) ? *letter : '_';
    }
    if (call->argument_count) {
        return HB_FAIL(HB_BAD_INPUT, "give either a suite or a command after --, not both");
    }
    call->settings.arguments =
        words.count > 1 ? hb_quote_words(arena, (hb_texts){words.items + 1, .count = words.count - 1}) : NULL;
    return hb_key_take(arena, &hb_settings[HB_SET_PROGRAM],
                       hb_format(arena, "%s=%s", isalnum((unsigned char)*name) ? name : "program",
                                 hb_quote_words(arena, words)),
                       &call->settings.of[HB_SET_PROGRAM]);
}

hb_status hb_parse_options(hb_call *call, const hb_syntax *syntax, void *target) {
    const hb_texts command = syntax->shared & HB_WITH_COMMAND ? split_off_command(call) : (hb_texts){0};
    const struct argp parser = {.options = list_options(&call->arena, syntax),
                                .parser = take,
                                .args_doc = syntax->usage,
                                .doc = call->summary};
    parsing parse = {call, syntax, target, HB_OK};
    call->db = "hetbench.db";
    argp_err_exit_status = HB_EXIT_USAGE;
    const error_t error = argp_parse(&parser, call->argc, call->argv, 0, NULL, &parse);
    if (error) {
        return HB_FAIL(HB_FAILED, "cannot parse the options: %s", strerror(error));
    }
    HB_TRY(parse.status);
    if (call->argument_count < syntax->least_arguments) {
        return HB_FAIL(HB_BAD_INPUT, "an argument is missing: %s %s", call->argv[0], syntax->usage);
    }
    if (call->argument_count > syntax->most_arguments) {
        return HB_FAIL(HB_BAD_INPUT, "unexpected argument '%s'", call->arguments[syntax->most_arguments]);
    }
    if (call->db && !*call->db) {
        return HB_FAIL(HB_BAD_INPUT, "--db needs a file's name, or none");
    }
    return command.count ? take_command(call, command) : HB_OK;
}

hb_status hb_print_json(hb_call *call, hb_values document) {
    hb_values whole = HB_VALUES(&call->arena, hb_integer("format_version", HB_JSON_VERSION));
    hb_values_update(&call->arena, &whole, document);
    call->printed = true;
    HB_TRY(hb_json_print(stdout, hb_object(NULL, whole), 0));
    putchar('\n');
    return HB_OK;
}

void hb_print_summary(hb_values summary) {
    HB_SCOPED_ARENA(scratch);
    const bool on_training = hb_same(hb_value_text(hb_values_get(summary, "accuracy_on")), "training");
    HB_EACH (value, hb_values_without(&scratch, summary, "accuracy_on")) {
        printf("  %-16s %s\n",
               on_training && hb_same(value.name, "accuracy") ? "training accuracy" : value.name,
               value.kind == HB_VALUE_REAL   ? hb_format(&scratch, "%.9g", value.real)
               : value.kind == HB_VALUE_TEXT ? value.text
                                             : hb_json_line(&scratch, value));
    }
}
