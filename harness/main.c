/* Finds the command, runs it, and turns its outcome into the exit status. */
#include "harness/commands/command.h"
#include "harness/machine/build.h"

#include <errno.h>
#include <signal.h>

static const struct {
    const char *name;
    hb_command *run;
    const char *summary; /* NULL hides a command that is not for users */
} commands[] = {
    {"doctor", hb_command_doctor, "Describe this machine, what it lacks and what would distort its results"},
    {"list", hb_command_list, "List algorithms, variants, datasets, suites, papers, references or runs"},
    {"fit", hb_command_fit, "Run an algorithm once and write its answer"},
    {"verify", hb_command_verify, "Check any program's answer, and say how far off it is"},
    {"run", hb_command_run, "Measure your programs or the built-in algorithms, and record the results"},
    {"reproduce", hb_command_reproduce, "Run papers' experiments, judge their claims and draw their figures"},
    {"score", hb_command_score, "Score this machine on a fixed suite, beside the references"},
    {"gate", hb_command_gate, "Test for regressions against a commit, another build or a stored run"},
    {"history", hb_command_history, "Follow each case over commits, and find where it stepped"},
    {"bisect", hb_command_bisect, "Find the first commit at which a suite regressed"},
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

static hb_status dispatch(hb_call *call) {
    const char *name = call->argv[0];
    if (hb_same(name, "--help") || hb_same(name, "-h") || hb_same(name, "help")) {
        print_help(stdout);
        return HB_OK;
    }
    if (hb_same(name, "--version")) {
        printf("hetbench %s\n", hb_version);
        return HB_OK;
    }
    HB_ADD(&call->arena, call->words, "hetbench");
    for (int i = 0; i < call->argc; i++) { /* before argp, which reorders them */
        HB_ADD(&call->arena, call->words, call->argv[i]);
    }
    for (size_t i = 0; i < HB_COUNT(commands); i++) {
        if (hb_same(name, commands[i].name)) {
            call->argv[0] = hb_format(&call->arena, "hetbench %s", name); /* for argp's messages */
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
            hb_print_json(&call, HB_VALUES(&call.arena, hb_text("error", hb_error())));
        }
    }
    hb_arena_release(&call.arena);
    return (int)call.exit;
}
