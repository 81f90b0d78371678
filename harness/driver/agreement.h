/* Variants that solve one problem must give one answer, even where each passes its own check. */
#pragma once

#include "harness/json.h"

/* The `answer_hash` of an `ok` case of ours with the same problem among `cases`, or NULL. */
const char *hb_checked_hash(const json_t *cases, const json_t *planned);

/* Makes an `ok` outcome `wrong` if it differs from an `ok` case of the same problem among `cases`. */
hb_status hb_require_agreement(const json_t *cases, const json_t *planned, json_t *outcome);
