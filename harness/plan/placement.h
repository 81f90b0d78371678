/* Where a case runs: its threads, ranks and device, and whether this machine can run it at all. */
#pragma once

#include "harness/json.h"
#include "variants/variant.h"

/* 0 where there is no GPU, no driver, or no CUDA in this build. */
int hb_gpus_here(void);

/* As hb_variant_available, and an MPI variant needs the user's launcher or the default one. */
hb_status hb_variant_runs_here(const hb_variant *variant, bool sim, const char *launcher);

/* `choice` holds the threads, ranks and device that the user gave for this case, if any. */
hb_status hb_place_case(const json_t *experiment, const json_t *choice, const hb_variant *variant,
                        json_t *planned);

/* Marks a case as skipped, with hb_error() as the reason. */
hb_status hb_skip_case(json_t *planned);
