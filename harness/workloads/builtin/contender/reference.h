/* Our own untimed runs, which give a contender its start and its answer a yardstick. */
#pragma once

#include "algos/algorithm.h"

/* The arrays of the algorithm's `outside->start`. */
hb_status hb_reference_start(const hb_algorithm *algorithm, const hb_problem *whole, hb_arena *arena,
                             hb_answer *start);

/* An answer that has passed the algorithm's check. It comes from the first GPU where that can give it, since
 * a large problem takes minutes on the cores. One with `checked_hash`, if that is not 0, has passed before.
 */
hb_status hb_reference_answer(const hb_algorithm *algorithm, const hb_problem *whole, uint64_t checked_hash,
                              hb_arena *arena, hb_answer *answer);
