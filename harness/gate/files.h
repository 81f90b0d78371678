/* The files that a gate writes. */
#pragma once

#include "harness/command.h"

typedef struct {
    const char *path; /* NULL where the user asked for none */
    FILE *stream;
} hb_gate_file;

/* Empties the file before the gate begins, so that a bad path costs no time and no earlier verdict outlives
 * an error. Refuses one of the inputs, or a file that the cases read. The arena closes it. */
hb_status hb_gate_file_open(hb_arena *arena, const char *const *inputs, size_t count, const json_t *cases,
                            hb_gate_file *file);

/* Fails if anything that was written to it is lost. */
hb_status hb_gate_file_flush(const hb_gate_file *file);
