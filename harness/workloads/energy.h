/* A case's energy, whatever its workload. */
#pragma once

#include "harness/machine/meters/energy.h"

/* Every rank: repeats the work under the meters that the case's plan names, and records their readings.
 * Where the deadline leaves no time for that, it records only an estimate, or warns. */
hb_status hb_meter_case(hb_arena *arena, const hb_comm *comm, hb_energy_work work, double deadline,
                        hb_case *one);
