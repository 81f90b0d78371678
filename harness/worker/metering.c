/* Gives the energy meters a case's runs, and records what they read. */
#include "harness/meters/energy.h"
#include "harness/worker/job.h"

#include <math.h>

/* The meters read idle power, wait for their counters to tick, and then loop for a second or more. */
static const double metering_seconds = 3;

static hb_status run_again(void *context) {
    const hb_job *job = context;
    HB_SCOPED_ARENA(arena);
    hb_answer answer = {0};
    hb_timing timing;
    return hb_job_run(job, &arena, &answer, &timing);
}

hb_status hb_job_meter(hb_job *job) {
    const hb_meter_options options = {.cpu_watts = json_number_value(json_object_get(job->plan, "cpu-watts")),
                                      .power_sensor = hb_json_optional(job->plan, "power-sensor")};
    const bool asked = options.cpu_watts > 0 || options.power_sensor;
    if ((job->out && !asked) || json_is_false(json_object_get(job->plan, "metered"))) {
        return HB_OK;
    }
    bool in_time = hb_now() + metering_seconds + 4 * job->median < job->deadline;
    hb_comm_broadcast(&job->comm, &in_time, sizeof in_time, 0);
    if (!in_time) {
        return asked || job->gpu
                   ? hb_job_warn(job,
                                 "Energy was not measured, for lack of time; raise --timeout or --budget.")
                   : HB_OK;
    }
    const hb_energy_work work = {.run = run_again, .context = job, .seconds = job->median, .gpu = job->gpu};
    hb_energy energy;
    HB_TRY(hb_energy_measure(job->arena, &options, &job->comm, &work, &energy));
    return hb_json_set(job->outcome, "energy", hb_energy_json(&energy));
}
