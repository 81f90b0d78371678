#include "datasets/memory.h"

#include "core/cgroup.h"
#include "core/sysfs.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Requests below this are not worth reading /proc for. The margin is for them, and for page tables. */
enum { SMALL_BYTES = 1 << 20, MARGIN_BYTES = 16 << 20 };

double hb_memory_room(const char *root) {
    const double page = (double)sysconf(_SC_PAGESIZE);
    char line[128], *rest;
    hb_read_line(line, sizeof line, "%s/proc/self/statm", root);
    const double mapped = page * strtod(line, &rest), resident = page * strtod(rest, NULL);
    double room = 0.99 * fmin(page * (double)sysconf(_SC_PHYS_PAGES), hb_memory_quota(root)) - resident;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) {
        room = fmin(room, (double)limit.rlim_cur - mapped);
    }
    return fmax(room - MARGIN_BYTES, 0);
}

hb_status hb_check_memory(double bytes) {
    const double room = bytes < SMALL_BYTES ? bytes : hb_memory_room("");
    if (bytes > room) {
        return HB_FAIL(HB_BAD_INPUT, "the values need %.3g GiB, and the memory holds %.3g GiB",
                       bytes * 0x1p-30, room * 0x1p-30);
    }
    return HB_OK;
}
