#include "variants/ceilings/peak.h"

#include <math.h>

static const double TRYING_SECONDS = 0.1;
static const double LONG_PRODUCT_SECONDS = 0.03; /* the next order would take eight times this */
enum { LEAST_TRIES = 3, LEAST_ORDER = 512 };

hb_status hb_peak_rate(hb_peak_step *step, void *context, int64_t size, double *rate) {
    HB_TRY(step(context, size)); /* loads kernels, starts threads and touches pages */
    const double deadline = hb_now() + TRYING_SECONDS;
    *rate = 0;
    for (int tries = 0; tries < LEAST_TRIES || hb_now() < deadline; tries++) {
        const double start = hb_now();
        HB_TRY(step(context, size));
        *rate = fmax(*rate, (double)size / (hb_now() - start));
    }
    return HB_OK;
}

/* Rates differ ten thousandfold between devices and precisions, so the order grows until a product is long.
 */
hb_status hb_peak_product_rate(hb_peak_step *multiply, void *context, int64_t largest, double *rate) {
    *rate = 0;
    double seconds = 0;
    for (int64_t order = LEAST_ORDER; order <= largest && seconds < LONG_PRODUCT_SECONDS; order *= 2) {
        double orders_a_second;
        HB_TRY(hb_peak_rate(multiply, context, order, &orders_a_second));
        seconds = (double)order / orders_a_second;
        *rate = fmax(*rate, 2 * pow((double)order, 3) / seconds);
    }
    return HB_OK;
}
