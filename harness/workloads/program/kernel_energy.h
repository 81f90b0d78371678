/* The joules of one run of a kernel that uses hetbench.h, without its process's start-up. */
#pragma once

#include "core/system/process.h"
#include "harness/machine/meters/energy.h"

/* Starts the program, and has it repeat its kernel under the meters. `one` has the kernel's time, and gets
 * the readings. `gpu` may be NULL. */
hb_status hb_meter_kernel(hb_arena *arena, hb_launch launch, const hb_gpu *gpu, double timeout,
                          double deadline, hb_case *one);
