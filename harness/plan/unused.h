/* Forgetting --variant would pass off one host's time as that of a GPU or of several ranks. */
#pragma once

#include "harness/suites/settings.h"
#include "results/model/case.h"

/* Names on standard error each of the command line's settings that none of the planned cases uses. */
void hb_tell_unused(const hb_experiment *options, hb_cases cases);
