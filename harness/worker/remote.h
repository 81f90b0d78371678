/* What a rank needs on another host than the driver's, where a launcher may start it as ssh would: with a
 * login's environment, in the home folder, from that host's copy of the program. */
#pragma once

#include "harness/json.h"

/* For the driver: sets a job's `origin` to its host, build, working folder and variables. */
hb_status hb_origin_describe(json_t *job);

/* Whether this process is on another host than the job's driver. */
bool hb_is_remote(const json_t *job);

/* On another host: refuses another build, and takes on the driver's folder and those of its variables that
 * are not set here. Libraries read theirs as they load, so `changed` asks for a new start. */
hb_status hb_origin_adopt(const json_t *job, bool needs_folder, bool *changed);
