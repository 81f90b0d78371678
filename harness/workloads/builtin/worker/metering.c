/* Gives the energy meters a case's runs, and records what they read. */
#include "harness/workloads/builtin/worker/job.h"
#include "harness/workloads/energy.h"

static hb_status run_again(void *context) {
    const hb_job *job = context;
    HB_SCOPED_ARENA(arena);
    hb_answer answer = {0};
    hb_timing timing;
    return job->runner->run(job, &arena, &answer, &timing);
}

hb_status hb_job_meter(hb_job *job) {
    const hb_plan *plan = &job->one->plan;
    if (!plan->metered || (job->out && !(plan->cpu_watts > 0) && !plan->power_sensor)) {
        return HB_OK;
    }
    const hb_energy_work work = {.run = run_again, .context = job, .gpu = job->gpu};
    return hb_meter_case(job->arena, &job->comm, work, job->deadline, job->one);
}
