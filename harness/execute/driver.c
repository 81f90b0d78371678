#include "harness/execute/driver.h"

#include "core/files.h"
#include "core/system/scratch.h"
#include "core/system/words.h"
#include "results/json.h"
#include "results/model/record.h"

#include <errno.h>
#include <stdlib.h>

/* Unless the user says otherwise, Open MPI may run as root and with more ranks than cores, and binds none. */
static void set_launcher_defaults(void) {
    static const char *const settings[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"}, /* Open MPI 4 */
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}, /* Open MPI 5 */
        {"PRTE_MCA_hwloc_default_binding_policy", "none"},
    };
    for (size_t i = 0; i < HB_COUNT(settings); i++) {
        setenv(settings[i][0], settings[i][1], 0);
    }
}

hb_status hb_driver_open(hb_arena *arena, const char *scratch_parent, hb_driver *driver) {
    *driver = (hb_driver){.program = hb_real_path(arena, "/proc/self/exe")};
    if (stat(driver->program, &driver->program_file) != 0) {
        return HB_FAIL(HB_FAILED, "cannot find this program's file: %s", strerror(errno));
    }
    set_launcher_defaults();
    return hb_scratch_open(arena, scratch_parent, &driver->scratch);
}

hb_status hb_driver_add_ceilings(hb_arena *arena, const hb_driver *driver, hb_host *host) {
    const double patience_seconds = 120;
    const char *path = hb_format(arena, "%s/doctor.json", driver->scratch);
    hb_process process;
    hb_value checkup = {0};
    HB_TRY(hb_watched_run(
        (hb_launch){HB_WORDS(driver->program, "doctor", "--ceilings", "--json"), .output_path = path},
        patience_seconds, &process));
    (void)hb_json_load(arena, path, &checkup);
    hb_host *seen;
    if (hb_record_read(arena, &hb_host_type, hb_values_get(hb_value_members(checkup), "host"), &seen) !=
        HB_OK) {
        return HB_FAIL(HB_UNAVAILABLE,
                       "The ceilings were not measured; `hetbench doctor --ceilings` says why.");
    }
    host->ceilings = seen->ceilings;
    return HB_OK;
}
