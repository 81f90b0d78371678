/* A program's answer: the numbers that its output or its answer file holds, or else that file's bytes. */
#pragma once

#include "core/signature.h"
#include "core/text.h"

typedef struct {
    hb_reals numbers;
    size_t printed; /* how many of them came from the output; the rest are the file's */
    uint64_t hash;  /* of a file that holds other things than numbers; else 0 */
} hb_program_answer;

/* Each appends to the answer. HB_BAD_INPUT says why there is none, or that it is not finite. */
hb_status hb_answer_add_printed(hb_arena *arena, hb_texts matches, hb_program_answer *answer);
hb_status hb_answer_add_file(hb_arena *arena, const char *path, hb_program_answer *answer);

/* Moves the numbers into `arena`, in memory that a child process does not inherit. A program's peak memory
 * would include them otherwise. */
void hb_answer_move(hb_arena *arena, hb_program_answer *answer);

/* Where two answers differ by more than a relative tolerance, in words; NULL if they agree. */
const char *hb_answer_difference(hb_arena *arena, const hb_program_answer *answer,
                                 const hb_program_answer *reference, double tolerance);

/* What a run stores of an answer. Answers that agree have signatures that agree. */
hb_signature hb_answer_signature(const hb_program_answer *answer, double tolerance);
