/* Verdicts on the claims of a run's papers, from that run alone. docs/papers.md has the rules and fields. */
#pragma once

#include "results/json.h"

/* An array with a verdict for each claim; empty unless the run is a reproduction. */
hb_status hb_claims_judge(hb_arena *arena, const json_t *run, json_t **verdicts);

/* The verdict on one claim, with `to_repeat`: the ids of the cases that it wants in fresh processes. */
hb_status hb_claim_judge(hb_arena *arena, const json_t *run, const json_t *paper, const json_t *claim,
                         json_t **verdict);

/* HB_BAD_INPUT unless the planned cases can put the claim to the test. */
hb_status hb_claim_check(const json_t *cases, const json_t *paper, const json_t *claim);
