/* Finds the command, runs it, and turns its outcome into the exit status. */
#include "harness/command.h"
#include "harness/json.h"

#include <errno.h>
#include <string.h>

static const struct {
    const char *name;
    hb_command *run;
    const char *summary; /* NULL hides a command that is not for users */
} commands[] = {
    {"list", hb_command_list, "List algorithms, variants, datasets, suites or runs"},
};

static void print_help(FILE *stream) {
    fputs("Usage: hetbench COMMAND [OPTION...]\n\n", stream);
    for (size_t i = 0; i < HB_COUNT(commands); i++) {
        if (commands[i].summary) {
            fprintf(stream, "  %-8s %s\n", commands[i].name, commands[i].summary);
        }
    }
    fputs("\n`hetbench COMMAND --help` lists a command's options.\n", stream);
}

static void print_quoted(FILE *stream, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, stream);
        return;
    }
    fputc('\'', stream);
    for (; *word; word++) {
        *word == '\'' ? fputs("'\\''", stream) : fputc(*word, stream);
    }
    fputc('\'', stream);
}

/* Must come before argp, which reorders the arguments. */
static hb_status record_command_line(hb_call *call) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    fputs("hetbench", stream);
    for (int i = 0; i < call->argc; i++) {
        fputc(' ', stream);
        print_quoted(stream, call->argv[i]);
    }
    fclose(stream);
    call->command_line = text;
    return hb_arena_own(&call->arena, text, free);
}

static hb_status dispatch(hb_call *call) {
    const char *name = call->argv[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return HB_OK;
    }
    if (strcmp(name, "--version") == 0) {
        puts("hetbench " HB_VERSION);
        return HB_OK;
    }
    for (size_t i = 0; i < HB_COUNT(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            HB_TRY(record_command_line(call));
            HB_TRY(
                hb_arena_printf(&call->arena, &call->argv[0], "hetbench %s", name)); /* for argp's messages */
            call->summary = commands[i].summary;
            return commands[i].run(call);
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "unknown %s '%s'; `hetbench --help` lists the commands",
                   name[0] == '-' ? "option" : "command", name);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return HB_EXIT_USAGE;
    }
    hb_call call = {.argc = argc - 1, .argv = argv + 1};
    hb_status status = dispatch(&call);
    if (status == HB_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        status = HB_FAIL(HB_FAILED, "cannot write to standard output: %s", strerror(errno));
    }
    if (status != HB_OK) {
        call.exit = status == HB_BAD_INPUT ? HB_EXIT_USAGE : HB_EXIT_UNMEASURED;
        hb_tell("%s", hb_error());
        if (call.json && !call.printed) {
            hb_print_json(&call, json_pack("{so}", "error", hb_json_text(hb_error())));
        }
    }
    hb_arena_release(&call.arena);
    return (int)call.exit;
}
