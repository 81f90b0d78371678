#include "harness/workloads/program/orphans.h"

#include "core/files.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const double dying_seconds = 2; /* after which one is taken to be stuck in the kernel */

static hb_texts children(hb_arena *arena) {
    hb_texts ids = {0};
    char *text, *rest = NULL;
    size_t size;
    if (hb_read_file(arena, hb_format(arena, "/proc/self/task/%d/children", getpid()), &text, &size) ==
        HB_OK) {
        for (char *id = strtok_r(text, " \n", &rest); id; id = strtok_r(NULL, " \n", &rest)) {
            HB_ADD(arena, ids, id);
        }
    }
    return ids;
}

hb_texts hb_orphans_adopt(hb_arena *arena) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return children(arena);
}

bool hb_orphans_end(hb_texts earlier, double seconds) {
    const double deadline = hb_now() + seconds;
    bool killed = false;
    for (bool found = true; found && hb_now() < deadline + dying_seconds;) {
        HB_SCOPED_ARENA(scratch);
        found = false;
        HB_EACH (id, children(&scratch)) {
            const pid_t pid = atoi(id);
            if (hb_texts_have(earlier, id)) {
                continue;
            }
            found = true; /* its own children come next */
            if (waitpid(pid, NULL, WNOHANG) == 0) {
                killed |= hb_now() > deadline && kill(pid, SIGKILL) == 0;
                usleep(2000);
            }
        }
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    return killed;
}
