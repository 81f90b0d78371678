#include "harness/gate/sample.h"

#include "harness/command.h"
#include "harness/gate/words.h"
#include "harness/system/process.h"
#include "harness/system/scratch.h"
#include "plots/files.h"
#include "plots/words.h"

#include <math.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127, STOPPED = -1 };

#define DOCUMENT "sample.json"
#define LOG "sample.log"

/* The shell parts the two streams. It also hides the energy meters, whose loop would add over a second. */
static const char script[] = "folder=$1; shift; export HETBENCH_SYSFS=/dev/null HETBENCH_NVML=/dev/null; "
                             "exec \"$@\" >\"$folder/" DOCUMENT "\" 2>\"$folder/" LOG "\"";

/* `run` rather than `fit`, which writes the answer to disk and does not tell the phases. */
static hb_status write_command(hb_arena *arena, const hb_gate *gate, const hb_gate_case *one, hb_side side,
                               const char ***words) {
    const char *const first[] = {
        "sh",  "-c",     script,      "sh",        gate->scratch, gate->programs[side],
        "run", "--json", "--db=none", "--scratch", gate->scratch};
    json_t *options;
    HB_TRY(hb_json_own(arena, json_array(), &options));
    HB_TRY(hb_gate_words(gate, one, side, options));
    HB_TRY(HB_NEW(arena, *words, (int64_t)(HB_COUNT(first) + json_array_size(options) + 1)));
    memcpy(*words, first, sizeof first);
    for (size_t i = 0; i < json_array_size(options); i++) {
        (*words)[HB_COUNT(first) + i] = json_string_value(json_array_get(options, i));
    }
    return HB_OK;
}

static hb_status run_until(const char **words, double deadline, int *wait_status) {
    pid_t pid;
    HB_TRY(hb_process_start((char *const *)words, "/dev/null", &pid));
    bool ended = false;
    while (!ended && hb_now() < deadline) {
        ended = hb_process_wait(pid, fmin(1, deadline - hb_now()));
    }
    hb_session_end(pid);
    hb_scratch_watch(0);
    if (waitpid(pid, wait_status, WNOHANG) != pid || !ended) {
        *wait_status = STOPPED;
    }
    return HB_OK;
}

/* A refusal begins with its cause. Any other failure ends with it, after the notes and the progress. */
static const char *complaint(hb_arena *arena, const char *folder, bool refused) {
    const char *found = "it printed no message";
    char *log, *rest;
    if (hb_text_load(arena, folder, LOG, "", &log) != HB_OK) {
        return found;
    }
    for (char *line = strtok_r(log, "\n", &rest); line; line = refused ? NULL : strtok_r(NULL, "\n", &rest)) {
        found = line;
    }
    return found;
}

static hb_status explain(hb_arena *arena, const hb_gate *gate, hb_side side, const json_t *document,
                         int wait_status, json_t **outcome) {
    const int code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1;
    const char *error = hb_json_optional(document, "error");
    const char *said = code == 0 && !document ? "its standard output is not one JSON document"
                                              : complaint(arena, gate->scratch, code == HB_EXIT_USAGE);
    if (code == CANNOT_EXECUTE || code == NOT_FOUND) {
        return HB_FAIL(HB_BAD_INPUT, "cannot start %s: %s", gate->programs[side], said);
    }
    if (error || code == HB_EXIT_USAGE) {
        hb_set_error("%s", error ? error : said);
    } else if (WIFSIGNALED(wait_status)) {
        hb_set_error("ended by signal %d (%s)", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
    } else {
        hb_set_error("exited with status %d and no timed case: %.500s", code, said);
    }
    return hb_json_own(arena,
                       json_pack("{ss so}", "status", code == HB_EXIT_USAGE ? "refused" : "failed", "reason",
                                 hb_json_string(hb_error())),
                       outcome);
}

static hb_status note_build(hb_gate *gate, hb_side side, const json_t *document) {
    json_t *build = json_object_get(document, "build");
    if (!gate->builds[side] && json_is_object(build)) {
        return hb_json_own(gate->arena, json_incref(build), &gate->builds[side]);
    }
    return strcmp(hb_json_text(build, "build_id"), hb_json_text(gate->builds[side], "build_id")) == 0
               ? HB_OK
               : HB_FAIL(HB_FAILED, "%s was replaced during the gate", gate->programs[side]);
}

static hb_status note_warnings(const hb_gate *gate, const json_t *outcome) {
    const json_t *warnings = json_object_get(outcome, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        if (json_is_string(warning) && !hb_json_holds(gate->warnings, warning)) {
            HB_TRY(hb_json_append(gate->warnings, json_incref(warning)));
        }
    }
    return HB_OK;
}

hb_status hb_gate_sample(hb_arena *arena, hb_gate *gate, const hb_gate_case *one, hb_side side,
                         json_t **outcome) {
    const char **words;
    int wait_status;
    json_t *document = NULL;
    *outcome = NULL;
    HB_TRY(write_command(arena, gate, one, side, &words));
    /* The program keeps to --timeout itself, unless it hangs outside its worker or in a wrapper. */
    const double patience = 2 * (hb_gate_timeout(gate, one) + gate->setup_seconds), end = hb_now() + patience;
    HB_TRY(run_until(words, fmin(end, gate->deadline), &wait_status));
    if (wait_status == STOPPED) {
        return end < gate->deadline
                   ? hb_json_own(arena,
                                 json_pack("{ss so}", "status", "timeout", "reason",
                                           json_sprintf("its process had not ended after %.1f s", patience)),
                                 outcome)
                   : HB_OK;
    }
    (void)hb_json_load(arena, gate->scratch, DOCUMENT, &document);
    const json_t *cases = json_object_get(document, "cases");
    *outcome = json_array_size(cases) == 1 ? json_array_get(cases, 0) : NULL;
    const bool timed = wait_status == 0 && hb_json_number(*outcome, "seconds") > 0;
    if (!hb_json_optional(*outcome, "status") || (hb_case_counts(*outcome) && !timed)) {
        return explain(arena, gate, side, document, wait_status, outcome);
    }
    HB_TRY(note_build(gate, side, document));
    return note_warnings(gate, *outcome);
}
