/* What passes between the driver and a worker, through two files in a folder of the case's own. The worker is
 * `hetbench worker FOLDER`, and for `fit` also has `--out DIR`. Files reach ranks on other hosts too. */
#pragma once

#include "results/model/run.h"

/* The driver's surroundings, which a rank on another host takes on. */
typedef struct {
    const char *hostname, *build_id, *directory;
    hb_values environment;
} hb_origin;

/* From the driver. */
typedef struct {
    hb_case *planned;
    const hb_case
        *checked;        /* a finished case whose answer to the same problem has passed its check, or NULL */
    double seconds_left; /* NaN without a limit */
    hb_origin *origin;   /* NULL without MPI */
} hb_order;

hb_status hb_order_send(const char *folder, const hb_order *order);
hb_status hb_order_read(hb_arena *arena, const char *folder, hb_order **order);

typedef enum {
    HB_EVENT_LOADING, /* the user's OpenCL binary, named in `text`, which can crash the runtime */
    HB_EVENT_LOADED,
    HB_EVENT_STARTED, /* the first run */
    HB_EVENT_RAN,     /* the first run, or one shorter than all before it, took `seconds` */
    HB_EVENT_FAILED,  /* with an hb_status in `status`, and its message in `text` */
    HB_EVENT_FINISHED
} hb_event_kind;

/* From rank 0, or from any rank that fails. */
typedef struct {
    hb_event_kind kind;
    const char *text;
    int64_t status;
    double seconds;
    hb_case *finished;
    hb_hosts hosts; /* of the finished case's ranks, but for the driver's */
} hb_event;

typedef HB_LIST(hb_event *) hb_events;

hb_status hb_event_send(const char *folder, const hb_event *event);

/* The whole events that follow the first *offset bytes, which then grows by them. */
hb_events hb_events_read(hb_arena *arena, const char *folder, size_t *offset);
