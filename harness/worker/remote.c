#include "harness/worker/remote.h"

#include "harness/machine/build.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Those that bear on a measurement. CUDA_VISIBLE_DEVICES is left out, since it numbers one host's GPUs. */
static const char passed_on[] = "@(HETBENCH_*|OPENBLAS_*|OMP_*|GOMP_*|CUBLAS_*|CUDA_!(VISIBLE_DEVICES)|"
                                "LD_LIBRARY_PATH)";

static json_t *describe_environment(void) {
    json_t *variables = json_object();
    for (char **entry = environ; *entry; entry++) {
        char *name = strndup(*entry, strcspn(*entry, "="));
        if (name && fnmatch(passed_on, name, FNM_EXTMATCH) == 0) {
            json_object_set_new(variables, name, json_string(getenv(name)));
        }
        free(name);
    }
    return variables;
}

hb_status hb_origin_describe(json_t *job) {
    struct utsname system;
    uname(&system);
    json_t *build_id;
    HB_TRY(hb_build_id(&build_id));
    char *directory = getcwd(NULL, 0);
    json_t *origin = json_pack("{ss so so so}", "hostname", system.nodename, "build_id", build_id,
                               "directory", hb_json_string(directory), "environment", describe_environment());
    free(directory);
    return hb_json_set(job, "origin", origin);
}

bool hb_is_remote(const json_t *job) {
    struct utsname system;
    uname(&system);
    const json_t *origin = json_object_get(job, "origin");
    return origin && !hb_json_is(origin, "hostname", system.nodename);
}

hb_status hb_origin_adopt(const json_t *job, bool needs_folder, bool *changed) {
    *changed = false;
    if (!hb_is_remote(job)) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    const json_t *origin = json_object_get(job, "origin");
    json_t *build_id, *value;
    HB_TRY(hb_build_id(&build_id));
    HB_TRY(hb_json_own(&scratch, build_id, &build_id));
    if (!json_equal(build_id, json_object_get(origin, "build_id"))) {
        return HB_FAIL(HB_FAILED, "%s is another build than on %s; every host needs the same file",
                       program_invocation_name, hb_json_text(origin, "hostname"));
    }
    if (chdir(hb_json_text(origin, "directory")) != 0 && needs_folder) {
        return HB_FAIL(HB_FAILED, "cannot enter %s: %s; --out must name a folder that every host sees",
                       hb_json_text(origin, "directory"), strerror(errno));
    }
    const char *name;
    json_object_foreach(json_object_get(origin, "environment"), name, value) {
        *changed |= !getenv(name) && setenv(name, json_string_value(value), 0) == 0;
    }
    return HB_OK;
}
