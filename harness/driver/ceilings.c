#include "harness/driver/ceilings.h"

#include "harness/system/process.h"
#include "harness/system/scratch.h"

#include <sys/wait.h>

static const double patience_seconds = 120;

hb_status hb_driver_add_ceilings(const hb_driver *driver, json_t *host) {
    HB_SCOPED_ARENA(scratch);
    char *log, *document;
    HB_TRY(hb_arena_printf(&scratch, &log, "%s/doctor.log", driver->scratch));
    HB_TRY(hb_arena_printf(&scratch, &document, "%s/doctor.json", driver->scratch));
    char *const words[] = {"sh",     "-c", "exec \"$0\" doctor --ceilings --json >\"$1\"", driver->program,
                           document, NULL};
    pid_t pid;
    HB_TRY(hb_process_start(words, log, &pid));
    const double deadline = hb_now() + patience_seconds;
    while (!hb_process_wait(pid, 1) && hb_now() < deadline) {
    }
    hb_session_end(pid);
    hb_scratch_watch(0);
    waitpid(pid, NULL, WNOHANG);

    json_t *checkup, *ceilings = NULL;
    if (hb_json_load(&scratch, driver->scratch, "doctor.json", &checkup) == HB_OK) {
        ceilings = json_object_get(json_object_get(checkup, "host"), "ceilings");
    }
    return ceilings ? hb_json_set(host, "ceilings", json_incref(ceilings))
                    : HB_FAIL(HB_UNAVAILABLE,
                              "The ceilings were not measured; `hetbench doctor --ceilings` says why.");
}
