/* One process of a user's program: timed, counted, and read as it prints. */
#pragma once

#include "core/system/process.h"

enum { HB_MOST_OUTPUT_MIB = 64 };

typedef struct {
    hb_launch launch; /* its streams are set here */
    double timeout;
    int64_t cores;    /* how many it was planned to use */
    bool keep_output; /* otherwise its standard output is discarded unread */
} hb_invocation;

typedef struct {
    hb_process process;
    double seconds, cpu_seconds;
    double lifetime;             /* a bound that its own timer cannot exceed */
    double instructions, cycles; /* NaN where the kernel does not count them */
    bool flooded;                /* it was ended for printing over HB_MOST_OUTPUT_MIB */
    bool left_children, disturbed;
    const char *output; /* standard output, a line end, and standard error */
    size_t size, errors_start;
    const char *last_words; /* the end of its errors, or else of its output, on one line */
} hb_command_result;

/* HB_UNAVAILABLE if it cannot be started. Nothing of its session is left running. */
hb_status hb_run_command(hb_arena *arena, hb_invocation run, hb_command_result *result);

/* The same, but it fails unless the command ran to its end and succeeded. `who` opens the message. */
hb_status hb_run_to_success(hb_arena *arena, const char *who, hb_invocation run, hb_command_result *result);
