#include "core/system/lease.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The name holds the host's, since on some shared file systems a lock is seen only where it was taken. */
static void name_lease(const char *scratch, const char *suffix, char path[PATH_MAX]) {
    struct utsname system;
    uname(&system);
    snprintf(path, PATH_MAX, "%s/" HB_LEASE_PREFIX "%s%s", scratch, system.nodename, suffix);
}

static int open_lease(const char *scratch) {
    char path[PATH_MAX];
    name_lease(scratch, "", path);
    return open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
}

/* It gets its name only once it is locked, so that it never looks lapsed too early. */
int hb_lease_take(const char *scratch) {
    char unlocked[PATH_MAX], path[PATH_MAX];
    name_lease(scratch, "~", unlocked);
    name_lease(scratch, "", path);
    const int lease = open(unlocked, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lease >= 0 && (flock(lease, LOCK_EX) != 0 || rename(unlocked, path) != 0)) {
        close(lease);
        return -1;
    }
    return lease;
}

void hb_lease_note(int lease, pid_t session) {
    lseek(lease, 0, SEEK_SET);
    dprintf(lease, "%-12d", session);
}

bool hb_lease_lapsed(const char *scratch) {
    const int lease = open_lease(scratch);
    if (lease < 0) {
        return false;
    }
    const bool lapsed = flock(lease, LOCK_SH | LOCK_NB) == 0;
    close(lease);
    return lapsed;
}

/* The launcher goes first: mpirun can deadlock when a rank dies as it starts, and nobody is left to end it.
 * A rank in another session was started by a scheduler's daemon, which is not ours to kill. */
static void *await_lapse(void *descriptor) {
    const int lease = *(int *)descriptor;
    char noted[16] = "";
    if (flock(lease, LOCK_SH) != 0) {
        return NULL;
    }
    if (read(lease, noted, sizeof noted - 1) > 0 && strtol(noted, NULL, 10) == getsid(0) && getsid(0) > 1) {
        kill(-getsid(0), SIGKILL);
    }
    kill(-getpid(), SIGKILL); /* the group that a worker leads, with its contender */
    raise(SIGKILL);
    return NULL;
}

void hb_lease_bind(const char *scratch) {
    static int lease;
    pthread_t thread;
    lease = open_lease(scratch);
    if (lease >= 0 && pthread_create(&thread, NULL, await_lapse, &lease) == 0) {
        pthread_detach(thread);
    }
}
