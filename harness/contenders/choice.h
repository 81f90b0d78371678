/* Contenders in an experiment, where `contender` is {name: command}, and in a case, where it is the command.
 */
#pragma once

#include "harness/json.h"
#include "variants/variant.h"

/* Takes NAME=COMMAND. */
hb_status hb_contender_add(json_t *experiment, const char *text);

/* Splits a command as the launcher is split, and adds the folder. */
hb_status hb_contender_words(hb_arena *arena, const char *command, int threads, char *folder, char ***words);

/* Fails unless each of an experiment's variants is built in, or a contender of one of `experiments`. */
hb_status hb_check_variant_names(const json_t *experiment, const json_t *experiments);

/* The command line's --variant leaves out the suite's contenders that it does not name. */
void hb_contenders_narrow(json_t *experiment, const json_t *options);

/* Appends the names of those that run: all of them, unless `variant` names some. */
hb_status hb_contenders_list(const json_t *experiment, json_t *names);

/* A case's row of the table of variants. All contenders share one, which has threads and no device. */
hb_status hb_case_variant(const json_t *planned, const hb_variant **variant);
