/* Finds the command, runs it, and turns its outcome into the exit status. */
#include "harness/command.h"
#include "harness/json.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static const struct {
    const char *name;
    hb_command *run;
    const char *summary; /* NULL hides a command that is not for users */
} commands[] = {
    {"doctor", hb_command_doctor, "Describe this machine, what it lacks and what would distort its results"},
    {"list", hb_command_list, "List algorithms, variants, datasets, suites, papers or runs"},
    {"fit", hb_command_fit, "Run an algorithm once and write its answer"},
    {"verify", hb_command_verify, "Check any program's answer, and say how far off it is"},
    {"run", hb_command_run, "Measure algorithms, variants and sizes, and record the results"},
    {"reproduce", hb_command_reproduce, "Run papers' experiments, judge their claims and draw their figures"},
    {"gate", hb_command_gate, "Test this build for regressions against another, or against a stored run"},
    {"worker", hb_command_worker, NULL},
    {"data", hb_command_data, "Download a dataset, describe it, or convert it to .npy"},
    {"opencl", hb_command_opencl, "List OpenCL devices, print the kernels, or compile them to a binary"},
    {"report", hb_command_report, "Write stored runs as a page with figures"},
    {"compare", hb_command_compare, "Set two runs against each other, case by case"},
    {"export", hb_command_export, "Write stored results to standard output"},
    {"import", hb_command_import, "Add results from exports or other databases"},
};

static void print_help(FILE *stream) {
    fputs("Usage: hetbench COMMAND [OPTION...]\n\n", stream);
    for (size_t i = 0; i < HB_COUNT(commands); i++) {
        if (commands[i].summary) {
            fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
        }
    }
    fputs("\n`hetbench COMMAND --help` lists a command's options.\n", stream);
}

/* Must come before argp, which reorders the arguments. */
static hb_status record_words(hb_call *call) {
    HB_TRY(hb_json_own(&call->arena, json_pack("[s]", "hetbench"), &call->words));
    for (int i = 0; i < call->argc; i++) {
        HB_TRY(hb_json_append(call->words, hb_json_string(call->argv[i])));
    }
    return HB_OK;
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
            HB_TRY(record_words(call));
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
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit then fails a write, as a full disk does */
    hb_call call = {.argc = argc - 1, .argv = argv + 1};
    hb_status status = dispatch(&call);
    if (status == HB_OK && (fflush(stdout) != 0 || ferror(stdout))) {
        status = HB_FAIL(HB_FAILED, "cannot write to standard output: %s", strerror(errno));
    }
    if (status != HB_OK) {
        call.exit = status == HB_BAD_INPUT ? HB_EXIT_USAGE : HB_EXIT_UNMEASURED;
        hb_tell("%s", hb_error());
        if (call.json && !call.printed) {
            hb_print_json(&call, json_pack("{so}", "error", hb_json_string(hb_error())));
        }
    }
    hb_arena_release(&call.arena);
    return (int)call.exit;
}
