/* A pipeline of host threads with one thread in charge, for work that feeds a device. */
#include "variants/devices/device.h"

void hb_relay(int threads, int64_t count, const hb_relay_steps *steps) {
    __attribute__((unused)) char turns[HB_RELAY_ITEMS]; /* only their addresses matter, to name the tasks */
#pragma omp parallel num_threads(threads)
#pragma omp master
    for (int64_t item = 0; item < count + HB_RELAY_ITEMS; item++) {
        if (item >= HB_RELAY_ITEMS) {
#pragma omp taskwait depend(in : turns[item % HB_RELAY_ITEMS])
            steps->after(steps->context, item - HB_RELAY_ITEMS);
        }
        if (item < count) {
            steps->before(steps->context, item);
#pragma omp task depend(out : turns[item % HB_RELAY_ITEMS])
            steps->work(steps->context, item);
        }
    }
}
