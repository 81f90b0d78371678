/* An experiment: the settings that a suite's section or the command line gives, as a JSON object.
 * Its keys are the options' names. A list is an array, `param` is {name: [text]}, and numbers are parsed. */
#pragma once

#include "algos/algorithm.h"
#include "harness/command.h"
#include "harness/json.h"

/* The options of `fit` and `run` that describe an experiment. Keys from HB_AFTER_SETTINGS on are free. */
enum { HB_AFTER_SETTINGS = HB_FIRST_KEY + 0x40 };

/* Those options followed by a command's own, for hb_syntax. */
hb_status hb_experiment_options(hb_arena *arena, const struct argp_option *own,
                                const struct argp_option **all);

/* Takes one of those options. Lists grow; any other setting is replaced. */
hb_status hb_experiment_take(json_t *experiment, int key, const char *text);

/* Takes the data options that hb_parse_options found. */
hb_status hb_experiment_take_data(json_t *experiment, hb_data_options *options);

/* Takes a suite's line. Only a list can be given twice. */
hb_status hb_experiment_set(json_t *experiment, const char *name, const char *text);

/* Takes settings as a run has stored them, and checks each as if it had been typed. */
hb_status hb_experiment_restore(json_t *experiment, json_t *stored);

/* Replaces settings, and parameters one by one, with those that `upper` has. */
hb_status hb_experiment_overlay(json_t *experiment, const json_t *upper);

/* Fails unless an algorithm of the experiments has each of these parameters, and all that do take its values.
 */
hb_status hb_experiment_check_params(const json_t *experiments, json_t *params);

/* Narrows or replaces a suite's experiments with the command line's settings, into a new array. */
hb_status hb_experiments_apply(hb_arena *arena, const json_t *suite, const json_t *options,
                               json_t **experiments);

/* Fails if any of them would be timed on the device `sim`. */
hb_status hb_experiments_refuse_sim(const json_t *experiments);
