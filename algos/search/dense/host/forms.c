/* Chooses the form of the host's product. */
#include "algos/search/dense/host/product.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Narrower rows leave most of a tile empty, and their near neighbours need int16's precision. */
enum { LEAST_AMX_COLS = 24 };

/* With few references that are not wide, the product is too small a part to repay bfloat16's looser bounds.
 * The number is a whole one of int16's groups, so that a list's room gives the same choice as its length. */
enum { FEW_REFERENCES = 48, WIDE_COLS = 256 };

#ifdef __x86_64__
/* Linux gives a process the tile registers only on request, and refuses where there are none. */
static bool has_amx(void) {
    enum { REQUEST_STATE = 0x1023, TILE_DATA = 18, UNKNOWN = -1 };
    static atomic_int granted = UNKNOWN;
    if (granted == UNKNOWN) {
        granted = syscall(SYS_arch_prctl, REQUEST_STATE, TILE_DATA) == 0;
    }
    return granted;
}
#endif

const hb_product *hb_product_form(int form) {
    switch (form) {
#ifdef __x86_64__
    case HB_AMX_FORM:
        return __builtin_cpu_supports("avx512vnni") && has_amx() ? &hb_product_amx : NULL;
    case HB_AVX512_FORM:
        return __builtin_cpu_supports("avx512vnni") ? &hb_product_16 : NULL;
    case HB_AVX2_FORM:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &hb_product_8 : NULL;
#endif
    case HB_PORTABLE_FORM:
        return &hb_product_4;
    default:
        return NULL;
    }
}

const hb_product *hb_host_product(int64_t cols, int64_t references) {
    int form =
        cols >= (references > FEW_REFERENCES ? LEAST_AMX_COLS : WIDE_COLS) ? HB_AMX_FORM : HB_AVX512_FORM;
    while (!hb_product_form(form)) {
        form--;
    }
    return hb_product_form(form);
}
