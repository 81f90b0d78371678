/* Measures users' programs. Those of one problem take turns, so that a drift of the machine reaches them
 * alike. */
#pragma once

#include "harness/execute/driver.h"

/* Gives each case its outcome, unless the deadline leaves it pending. The allowance's time-out is for the
 * cases whose plans have none. */
hb_status hb_measure_programs(hb_arena *arena, hb_driver *driver, hb_cases cases, hb_allowance allowance);

/* Records a program's energy, from a loop of whole processes or of its kernel. `outcome` has its wall time.
 */
hb_status hb_meter_program(hb_arena *arena, const hb_case *one, const char *folder, double timeout,
                           double deadline, hb_outcome *outcome);

/* What would distort a program's times: a GPU that is busy or throttled, or too few cores. */
hb_status hb_program_warnings(hb_arena *arena, const hb_case *one, hb_texts *warnings);
