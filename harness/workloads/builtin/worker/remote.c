#include "harness/workloads/builtin/worker/remote.h"

#include "core/files.h"
#include "harness/machine/build.h"
#include "harness/machine/host.h"
#include "results/json.h"
#include "results/model/record.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Those that bear on a measurement. CUDA_VISIBLE_DEVICES is left out, since it numbers one host's GPUs. */
static const char passed_on[] = "@(HETBENCH_*|OPENBLAS_*|OMP_*|GOMP_*|CUBLAS_*|CUDA_!(VISIBLE_DEVICES)|"
                                "LD_LIBRARY_PATH)";

hb_status hb_origin_describe(hb_arena *arena, hb_origin **origin) {
    struct utsname system;
    uname(&system);
    *origin = HB_MAKE(arena, hb_origin, .hostname = hb_copy_text(arena, system.nodename),
                      .directory = hb_real_path(arena, "."));
    for (char **entry = environ; *entry; entry++) {
        const char *name = hb_format(arena, "%.*s", (int)strcspn(*entry, "="), *entry);
        if (fnmatch(passed_on, name, FNM_EXTMATCH) == 0 && getenv(name)) {
            hb_values_set(arena, &(*origin)->environment, hb_text(name, getenv(name)));
        }
    }
    return hb_build_id(arena, &(*origin)->build_id);
}

bool hb_is_remote(const hb_origin *origin) {
    struct utsname system;
    uname(&system);
    return origin && !hb_same(origin->hostname, system.nodename);
}

hb_status hb_origin_adopt(const hb_origin *origin, bool needs_folder, bool *changed) {
    *changed = false;
    if (!hb_is_remote(origin)) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    const char *build_id;
    HB_TRY(hb_build_id(&scratch, &build_id));
    if (!hb_same(build_id, origin->build_id)) {
        return HB_FAIL(HB_FAILED, "%s is another build than on %s; every host needs the same file",
                       program_invocation_name, origin->hostname);
    }
    if (chdir(origin->directory) != 0 && needs_folder) {
        return HB_FAIL(HB_FAILED, "cannot enter %s: %s; --out must name a folder that every host sees",
                       origin->directory, strerror(errno));
    }
    HB_EACH (variable, origin->environment) {
        *changed |= !getenv(variable.name) && setenv(variable.name, variable.text, 0) == 0;
    }
    return HB_OK;
}

hb_status hb_remote_hosts(hb_arena *arena, const hb_comm *comm, const hb_origin *origin, hb_hosts *hosts) {
    hb_host *host;
    const char *mine = "";
    if (comm->host_rank == 0 && hb_is_remote(origin)) {
        HB_TRY(hb_host_describe(arena, &host));
        mine = hb_json_line(arena, hb_record_value(arena, NULL, &hb_host_type, host));
    }
    int64_t length = (int64_t)strlen(mine),
            *lengths = hb_allocate(arena, (size_t)comm->ranks, sizeof *lengths);
    hb_comm_allgather(comm, &length, sizeof length, lengths);
    for (int rank = 0; rank < comm->ranks; rank++) {
        char *text =
            rank == comm->rank ? hb_copy_text(arena, mine) : hb_allocate(arena, (size_t)lengths[rank] + 1, 1);
        hb_comm_broadcast(comm, text, lengths[rank], rank);
        if (*text) {
            hb_value value;
            HB_TRY(hb_json_parse(arena, text, &value));
            HB_TRY(hb_record_read(arena, &hb_host_type, value, &host));
            HB_ADD(arena, *hosts, host);
        }
    }
    return HB_OK;
}
