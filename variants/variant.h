/* The table of variants: each is a device, a feed and a communicator. */
#pragma once

#include "core/status.h"

HB_BEGIN_C

typedef enum { HB_DEVICE_HOST, HB_DEVICE_CUDA, HB_DEVICE_SIM, HB_DEVICE_OPENCL } hb_device_kind;
typedef enum { HB_FEED_RESIDENT, HB_FEED_RING } hb_feed_kind;

typedef struct {
    const char *name;
    const char *summary;
    hb_device_kind device; /* HOST, CUDA or OPENCL; `sim` can stand in for CUDA */
    hb_feed_kind feed;
    bool mpi;
    bool one_thread; /* whatever --threads says */
    bool textbook;   /* runs the algorithm's plain loops, not its passes */
} hb_variant;

/* In the order of reports. A NULL name ends the table. */
extern const hb_variant hb_variants[];

hb_status hb_variant_find(const char *name, const hb_variant **variant);

/* HB_UNAVAILABLE, with the reason, if this build or this machine's devices cannot run the variant. */
hb_status hb_variant_available(const hb_variant *variant, bool sim);

HB_END_C
