#include "harness/workloads/energy.h"

/* The meters read idle power, wait for their counters to tick, and then loop for a second or more. */
static const double metering_seconds = 3;

hb_status hb_meter_case(hb_arena *arena, const hb_comm *comm, hb_energy_work work, double deadline,
                        hb_case *one) {
    const hb_meter_options options = {.cpu_watts = fmax(one->plan.cpu_watts, 0),
                                      .power_sensor = one->plan.power_sensor};
    work.seconds = fmax(work.seconds, one->outcome.seconds);
    bool in_time = hb_now() + metering_seconds + 4 * work.seconds < deadline;
    hb_comm_broadcast(comm, &in_time, sizeof in_time, 0);
    if (!in_time && (options.power_sensor || work.gpu)) {
        hb_texts_include(arena, &one->outcome.warnings,
                         "Energy was not measured, for lack of time; raise --timeout or --budget.");
    }
    work.run = in_time ? work.run : NULL;
    work.deadline = deadline;
    hb_energy energy;
    HB_TRY(hb_energy_measure(arena, &options, comm, &work, &energy));
    if (*energy.warning) {
        hb_texts_include(arena, &one->outcome.warnings, hb_copy_text(arena, energy.warning));
    }
    one->outcome.energy = hb_energy_to_records(arena, &energy);
    return HB_OK;
}
