/* How one experiment's settings are laid over another's, and what they must then satisfy. */
#pragma once

#include "harness/suites/settings.h"

static inline bool hb_runs_programs(const hb_experiment *experiment) {
    return hb_is_set(experiment, HB_SET_PROGRAM);
}

/* Where its programs and its build start, as an absolute path: its suite's folder, else the working one. */
const char *hb_experiment_folder(hb_arena *arena, const hb_experiment *experiment);

/* A new experiment with the settings of `lower`, replaced by those that `upper` has. Parameters and commands
 * are replaced one by one. Its name and folder are those of `upper`, unless that has none. */
hb_experiment *hb_experiment_overlay(hb_arena *arena, const hb_experiment *lower, const hb_experiment *upper);

/* Fails unless a workload of the experiments has each of these parameters, and all that do take its values.
 */
hb_status hb_experiments_check_params(hb_experiments experiments, hb_values params);

/* Fails unless each variant that `experiment` names is built in, or is a command of one of `experiments`. */
hb_status hb_experiments_check_variants(hb_experiments experiments, const hb_experiment *experiment);

/* Fails if one of its contenders has a name that is taken. */
hb_status hb_experiment_check_contenders(const hb_experiment *experiment);

/* Narrows or replaces a suite's experiments with the command line's settings. */
hb_status hb_experiments_apply(hb_arena *arena, hb_experiments suite, const hb_experiment *options,
                               hb_experiments *experiments);

/* Fails if any of them would be timed on the device `sim`. */
hb_status hb_experiments_refuse_sim(hb_experiments experiments);

/* Fails with the last message, after the file and line that gave this text, or else after the option. */
hb_status hb_experiment_blame(const hb_experiment *experiment, hb_setting setting, const char *text);
