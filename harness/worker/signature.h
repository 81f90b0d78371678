/* A case's `signature`, which a worker records and the driver compares. */
#pragma once

#include "algos/verdict.h"
#include "harness/json.h"

/* A new object. */
json_t *hb_signature_to_json(const hb_signature *signature);

hb_signature hb_signature_of(const json_t *finished);
