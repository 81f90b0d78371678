#include "harness/workloads/builtin/worker/channel.h"

#include "core/files.h"
#include "results/json.h"
#include "results/model/record.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const char *const event_names[] = {"loading", "loaded", "started", "ran", "failed", "finished", NULL};

/* clang-format off */
#define RECORD hb_origin
static const hb_record_type origin_type = {"origin", sizeof(RECORD), (const hb_field[]){
    HB_FIELD(hostname, ), HB_FIELD(build_id, ), HB_FIELD(directory, ), HB_FIELD(environment, ), {0}}, 0};
#undef RECORD

#define RECORD hb_order
static const hb_record_type order_type = {"order", sizeof(RECORD), (const hb_field[]){
    HB_FIELD_OF(HB_FIELD_RECORD, "planned", planned, HB_REQUIRED, &hb_case_type),
    HB_FIELD_OF(HB_FIELD_RECORD, "checked", checked, .type = &hb_case_type), HB_FIELD(seconds_left, ),
    HB_FIELD_OF(HB_FIELD_RECORD, "origin", origin, .type = &origin_type), {0}}, 0};
#undef RECORD

#define RECORD hb_event
static const hb_record_type event_type = {"event", sizeof(RECORD), (const hb_field[]){
    HB_FIELD_OF(HB_FIELD_CHOICE, "kind", kind, .choices = event_names), HB_FIELD(text, ), HB_FIELD(status, ),
    HB_FIELD(seconds, ), HB_FIELD_OF(HB_FIELD_RECORD, "finished", finished, .type = &hb_case_type),
    HB_FIELD_OF(HB_FIELD_RECORDS, "hosts", hosts, .type = &hb_host_type), {0}}, 0};
#undef RECORD
/* clang-format on */

hb_status hb_order_send(const char *folder, const hb_order *order) {
    HB_SCOPED_ARENA(scratch);
    return hb_json_save(hb_format(&scratch, "%s/order.json", folder),
                        hb_record_value(&scratch, NULL, &order_type, order));
}

hb_status hb_order_read(hb_arena *arena, const char *folder, hb_order **order) {
    hb_value value;
    HB_TRY(hb_json_load(arena, hb_format(arena, "%s/order.json", folder), &value));
    return hb_record_read(arena, &order_type, value, order);
}

/* A line of JSON is appended for each event. */
hb_status hb_event_send(const char *folder, const hb_event *event) {
    HB_SCOPED_ARENA(scratch);
    const char *path = hb_format(&scratch, "%s/events", folder);
    const char *line = hb_json_line(&scratch, hb_record_value(&scratch, NULL, &event_type, event));
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    const bool written = file >= 0 && dprintf(file, "%s\n", line) > 0;
    const int cause = errno;
    return close(file) == 0 && written
               ? HB_OK
               : HB_FAIL(hb_status_of_writing(cause), "cannot write %s: %s", path, strerror(cause));
}

hb_events hb_events_read(hb_arena *arena, const char *folder, size_t *offset) {
    HB_SCOPED_ARENA(scratch);
    hb_events events = {0};
    char *text;
    size_t size;
    if (hb_read_file(&scratch, hb_format(&scratch, "%s/events", folder), &text, &size) != HB_OK) {
        return events;
    }
    for (char *end; *offset < size && (end = strchr(text + *offset, '\n'));
         *offset = (size_t)(end + 1 - text)) {
        hb_value value;
        hb_event *event;
        *end = '\0';
        if (hb_json_parse(arena, text + *offset, &value) == HB_OK &&
            hb_record_read(arena, &event_type, value, &event) == HB_OK) {
            HB_ADD(arena, events, event);
        }
    }
    return events;
}
