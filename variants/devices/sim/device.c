/* A stand-in for a GPU that behaves as badly as the contract allows. It runs the host kernels in memory
 * of its own, which starts as NaN. Queued work stays undone until something waits for it, and then the
 * queues advance in a seeded order. So a missing wait gives a wrong answer here, not only on a GPU. */
#include "variants/devices/device.h"
#include "core/random.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    hb_queue queue;
    int64_t steps; /* reached when the queue has done this many */
} position;

typedef struct step {
    struct step *next;
    enum { STEP_COPY, STEP_FILL, STEP_LAUNCH, STEP_RECORD, STEP_WAIT } kind;
    hb_copy copy; /* also a fill's memory and size */
    int value;    /* a fill's byte, or a record's event */
    position awaited;
    hb_launch launch;
    max_align_t arguments[];
} step;

typedef struct {
    hb_device device;
    struct {
        step *oldest, *newest;
        int64_t queued, done;
    } queues[HB_QUEUES];
    position events[HB_EVENTS];
    double recorded[HB_EVENTS];
    uint64_t seed, draws;
    bool exhausted; /* a step could not be queued */
} sim_device;

static void enqueue(hb_device *device, hb_queue queue, const step *model) {
    sim_device *sim = (sim_device *)device;
    const size_t argument_bytes = model->launch.pass.argument_bytes;
    step *added = malloc(sizeof *added + argument_bytes);
    if (!added) {
        sim->exhausted = true;
        return;
    }
    *added = *model;
    if (argument_bytes) {
        added->launch.pass.arguments = memcpy(added->arguments, model->launch.pass.arguments, argument_bytes);
    }
    *(sim->queues[queue].oldest ? &sim->queues[queue].newest->next : &sim->queues[queue].oldest) = added;
    sim->queues[queue].newest = added;
    sim->queues[queue].queued++;
}

static bool reached(const sim_device *sim, position where) {
    return sim->queues[where.queue].done >= where.steps;
}

/* Does the queue's next step, unless there is none or it must wait. */
static void advance(sim_device *sim, hb_queue queue) {
    step *next = sim->queues[queue].oldest;
    if (!next || !reached(sim, next->awaited)) {
        return;
    }
    switch (next->kind) {
    case STEP_COPY:
        hb_copy_on_host(1, &next->copy);
        break;
    case STEP_FILL:
        memset(next->copy.to, next->value, (size_t)next->copy.width);
        break;
    case STEP_LAUNCH:
        hb_launch_on_host(&next->launch);
        break;
    case STEP_RECORD:
        sim->recorded[next->value] = hb_now();
        break;
    case STEP_WAIT:
        break;
    }
    sim->queues[queue].oldest = next->next;
    sim->queues[queue].done++;
    free(next);
}

/* Queues advance in bursts, so that one can run far ahead of another. */
static void run_until(sim_device *sim, position where) {
    while (!reached(sim, where)) {
        const hb_random draw = hb_random_draw(sim->seed, HB_RANDOM_SIM, 0, sim->draws++);
        for (uint32_t burst = 1 + draw.words[1] % 32; burst > 0 && !reached(sim, where); burst--) {
            advance(sim, draw.words[0] % HB_QUEUES);
        }
    }
}

static void drain(hb_device *device) {
    sim_device *sim = (sim_device *)device;
    for (hb_queue queue = 0; queue < HB_QUEUES; queue++) {
        run_until(sim, (position){queue, sim->queues[queue].queued});
    }
}

static void *sim_allocate(hb_device *device, int64_t bytes) {
    (void)device;
    void *memory = hb_aligned_memory(bytes);
    return memory ? memset(memory, 0xff, (size_t)bytes) : NULL;
}

static void sim_release(hb_device *device, void *memory) {
    drain(device);
    free(memory);
}

static hb_status sim_lock(hb_device *device, void *host, int64_t bytes) {
    (void)device, (void)host, (void)bytes;
    return HB_OK;
}

static void sim_unlock(hb_device *device, void *host) {
    (void)host;
    drain(device);
}

static void sim_copy(hb_device *device, hb_queue queue, const hb_copy *copy) {
    enqueue(device, queue, &(step){.kind = STEP_COPY, .copy = *copy});
}

static void sim_fill(hb_device *device, void *memory, int byte, int64_t bytes) {
    enqueue(device, HB_QUEUE_COMPUTE,
            &(step){.kind = STEP_FILL, .copy = {.to = memory, .width = bytes}, .value = byte});
}

static hb_status sim_status(const sim_device *sim) {
    return sim->exhausted ? HB_FAIL(HB_NO_MEMORY, "out of host memory for the sim device's queues") : HB_OK;
}

static hb_status sim_launch(hb_device *device, const hb_launch *launch) {
    enqueue(device, HB_QUEUE_COMPUTE, &(step){.kind = STEP_LAUNCH, .launch = *launch});
    return sim_status((sim_device *)device);
}

static void sim_record(hb_device *device, hb_queue queue, int event) {
    sim_device *sim = (sim_device *)device;
    enqueue(device, queue, &(step){.kind = STEP_RECORD, .value = event});
    sim->events[event] = (position){queue, sim->queues[queue].queued};
}

static void sim_wait(hb_device *device, hb_queue queue, int event) {
    enqueue(device, queue, &(step){.kind = STEP_WAIT, .awaited = ((sim_device *)device)->events[event]});
}

static hb_status sim_await(hb_device *device, int event) {
    sim_device *sim = (sim_device *)device;
    run_until(sim, sim->events[event]);
    return sim_status(sim);
}

static double sim_seconds(hb_device *device, int from_event, int to_event) {
    const sim_device *sim = (sim_device *)device;
    const bool done = reached(sim, sim->events[from_event]) && reached(sim, sim->events[to_event]);
    return done ? sim->recorded[to_event] - sim->recorded[from_event] : NAN;
}

static void sim_close(hb_device *device) {
    drain(device);
    free(device);
}

hb_status hb_open_sim_device(uint64_t seed, hb_device **device) {
    sim_device *sim = calloc(1, sizeof *sim);
    if (!sim) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    sim->seed = seed;
    sim->device = (hb_device){
        .kind = HB_DEVICE_SIM,
        .free_bytes = INT64_MAX,
        .allocate = sim_allocate,
        .release = sim_release,
        .lock = sim_lock,
        .unlock = sim_unlock,
        .copy = sim_copy,
        .fill = sim_fill,
        .launch = sim_launch,
        .record = sim_record,
        .wait = sim_wait,
        .await = sim_await,
        .seconds = sim_seconds,
        .close = sim_close,
    };
    *device = &sim->device;
    return HB_OK;
}
