#include "harness/machine/meters/sampler.h"

#include <pthread.h>
#include <string.h>

/* A counter takes minutes to wrap, so it need hardly disturb the run. */
enum { POWER_PERIOD_MS = 20, COUNTER_PERIOD_MS = 1000 };

struct hb_sampler {
    hb_sensors sensors;
    long period_ms;
    bool stopping;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stop;
};

static void *keep_sampling(void *argument) {
    hb_sampler *sampler = argument;
    pthread_mutex_lock(&sampler->lock);
    while (!sampler->stopping) {
        hb_sensors_sample(&sampler->sensors, hb_now());
        struct timespec next;
        clock_gettime(CLOCK_MONOTONIC, &next);
        const long nanoseconds = next.tv_nsec + sampler->period_ms * 1000000;
        next.tv_sec += nanoseconds / 1000000000;
        next.tv_nsec = nanoseconds % 1000000000;
        pthread_cond_timedwait(&sampler->stop, &sampler->lock, &next);
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

static void stop(void *argument) {
    hb_sampler *sampler = argument;
    pthread_mutex_lock(&sampler->lock);
    sampler->stopping = true;
    pthread_cond_signal(&sampler->stop);
    pthread_mutex_unlock(&sampler->lock);
    pthread_join(sampler->thread, NULL);
}

hb_status hb_sampler_start(hb_arena *arena, const hb_sensors *sensors, hb_sampler **started) {
    hb_sampler *sampler;
    HB_TRY(hb_arena_alloc(arena, 1, sizeof(hb_sampler), &sampler));
    *sampler =
        (hb_sampler){.sensors = *sensors, .period_ms = COUNTER_PERIOD_MS, .lock = PTHREAD_MUTEX_INITIALIZER};
    *started = sampler;
    if (sensors->count == 0) {
        return HB_OK;
    }
    for (int i = 0; i < sensors->count; i++) {
        if (!sensors->each[i].counter) {
            sampler->period_ms = POWER_PERIOD_MS;
        }
    }
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&sampler->stop, &monotonic);
    const int error = pthread_create(&sampler->thread, NULL, keep_sampling, sampler);
    if (error) {
        return HB_FAIL(HB_FAILED, "cannot start the thread that samples power: %s", strerror(error));
    }
    return hb_arena_own(arena, sampler, stop);
}

void hb_sampler_mark(hb_sampler *sampler, hb_mark *marks) {
    pthread_mutex_lock(&sampler->lock);
    hb_sensors_sample(&sampler->sensors, hb_now());
    for (int i = 0; i < sampler->sensors.count; i++) {
        const hb_sensor *sensor = &sampler->sensors.each[i];
        marks[i] = (hb_mark){sensor->joules, sensor->time, sensor->value};
    }
    pthread_mutex_unlock(&sampler->lock);
}
