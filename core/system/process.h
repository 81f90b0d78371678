/* Starting, awaiting and ending other processes. */
#pragma once

#include "core/text.h"

#include <sys/resource.h>
#include <sys/types.h>

typedef struct {
    hb_texts words;     /* the first is looked up on the PATH; no shell reads them */
    const char *folder; /* where it starts; NULL for here */
    hb_texts variables; /* NAME=VALUE, laid over this process's environment */

    /* Its standard streams: a descriptor, else a file to append to, else /dev/null. */
    int input, output, errors;
    const char *output_path, *errors_path;

    /* It leads a session of its own, so that all it starts can be found and ended. A process group would
       not do, since Open MPI gives each rank its own. */
    bool own_session;

    /* Called with the child's id before it runs the program, and while signals are blocked. May be NULL. */
    void (*before_start)(pid_t pid, void *context);
    void *context;
} hb_launch;

typedef struct {
    pid_t pid;           /* 0 once it has been reaped */
    double started;      /* by hb_now, just before it ran the program */
    double seen_running; /* when this process learnt that the program had replaced its copy of this one */
    bool own_session;
    bool stopped; /* it had not ended by itself, and was ended */
    int status;   /* as waitpid gives it, or -1 if it is stuck in the kernel, as under a dead GPU */
    struct rusage usage;
} hb_process;

/* HB_UNAVAILABLE, with the cause, if the program cannot be started. */
hb_status hb_process_start(const hb_launch *launch, hb_process *process);

/* Whether it has exited, after waiting up to this long. It is not reaped, so its id stays taken. */
bool hb_process_wait(const hb_process *process, double seconds);

/* Ends it, and its session if it has one, and reaps it. Does nothing the second time. */
void hb_process_finish(hb_process *process);

/* "exited with status 1", or "was ended by signal 9 (Killed)". */
const char *hb_process_ending(hb_arena *arena, const hb_process *process);

/* Returns once nothing runs in the session. Its leader gets a moment to stop its ranks on other hosts. */
void hb_session_end(pid_t session);

/* How many processes of the session are running, and the CPU time that they have used. */
int hb_session_survey(pid_t session, double *cpu_seconds);

/* Where the PATH has it, or NULL. */
const char *hb_find_program(hb_arena *arena, const char *program);

/* HB_UNAVAILABLE, with the fix, if the program is not on the PATH. */
hb_status hb_program_available(const char *program, const char *fix);

/* Starts this program again, as `hetbench COMMAND ARGUMENTS`. Returns only if that fails. */
hb_status hb_restart(const char *command, int count, char *const *arguments);
