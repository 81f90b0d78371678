#include "harness/system/scratch.h"

#include "harness/system/lease.h"
#include "harness/system/process.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t warden = -1; /* the driver's end of their socket */
static const char *volatile farewell;
static int lease = -1;

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *place) {
    (void)file;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void hb_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static int remove_unless_lease(const char *path, const struct stat *file, int kind, struct FTW *place) {
    const bool is_lease = fnmatch(HB_LEASE_PREFIX "*", path + place->base, 0) == 0;
    return is_lease ? 0 : remove_entry(path, file, kind, place);
}

/* The lease goes last, so that the next driver finishes the job if this process is killed halfway. */
static void remove_scratch(const char *path) {
    nftw(path, remove_unless_lease, 16, FTW_DEPTH | FTW_PHYS);
    hb_remove_tree(path);
}

/* The kernel closes the driver's end of the socket even after SIGKILL. */
static void be_warden(int driver, const char *path) {
    setsid();
    prctl(PR_SET_NAME, "hetbench-warden");
    for (size_t i = 0; i < HB_COUNT(stopping_signals); i++) {
        signal(stopping_signals[i], SIG_IGN);
    }
    pid_t session = 0;
    for (pid_t next; recv(driver, &next, sizeof next, MSG_WAITALL) == sizeof next;) {
        session = next;
    }
    if (session) {
        hb_session_end(session);
    }
    remove_scratch(path);
}

/* Sets the warden to work and waits for it. Safe in a signal handler. */
static void dismiss_warden(void) {
    char byte;
    shutdown(warden, SHUT_WR);
    recv(warden, &byte, 1, 0); /* returns when the warden exits */
}

static void stop(int signal_number) {
    dismiss_warden();
    const char *text = farewell;
    if (text && write(STDERR_FILENO, text, strlen(text)) < 0) {
        farewell = NULL;
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void close_scratch(void *path) {
    farewell = NULL;
    dismiss_warden();
    close(warden);
    warden = -1;
    close(lease);
    lease = -1;
    remove_scratch(path); /* in case the warden was killed */
}

static hb_status start_warden(const char *path) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return HB_FAIL(HB_FAILED, "cannot create a socket: %s", strerror(errno));
    }
    warden = ends[0];
    const pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        if (fork() == 0) { /* an orphan, so that what ends the driver's children spares it */
            be_warden(ends[1], path);
        }
        _exit(0);
    }
    close(ends[1]);
    if (child < 0) {
        return HB_FAIL(HB_FAILED, "cannot start a process: %s", strerror(errno));
    }
    waitpid(child, NULL, 0);
    for (size_t i = 0; i < HB_COUNT(stopping_signals); i++) {
        if (signal(stopping_signals[i], stop) == SIG_IGN) { /* as under nohup */
            signal(stopping_signals[i], SIG_IGN);
        }
    }
    return HB_OK;
}

/* Only this user's folders are touched: another user could plant a lease. */
static hb_status remove_abandoned(hb_arena *arena, const char *parent) {
    DIR *folder = opendir(parent);
    if (!folder) {
        return HB_OK;
    }
    hb_status status = HB_OK;
    for (const struct dirent *entry; status == HB_OK && (entry = readdir(folder));) {
        char *path;
        struct stat file;
        if (fnmatch("hetbench-??????", entry->d_name, 0) == 0 &&
            (status = hb_arena_printf(arena, &path, "%s/%s", parent, entry->d_name)) == HB_OK &&
            lstat(path, &file) == 0 && S_ISDIR(file.st_mode) && file.st_uid == geteuid() &&
            hb_lease_lapsed(path)) {
            remove_scratch(path);
        }
    }
    closedir(folder);
    return status;
}

hb_status hb_scratch_open(hb_arena *arena, const char *parent, const char **path) {
    const char *temporary = getenv("TMPDIR");
    parent = parent ? parent : temporary && *temporary ? temporary : "/tmp";
    char *absolute = realpath(parent, NULL), *folder = NULL;
    if (absolute) {
        HB_TRY(hb_arena_own(arena, absolute, free));
        HB_TRY(remove_abandoned(arena, absolute));
        HB_TRY(hb_arena_printf(arena, &folder, "%s/hetbench-XXXXXX", absolute));
    }
    if (!folder || !mkdtemp(folder)) {
        return HB_FAIL(hb_status_of_creating(errno),
                       "cannot make a scratch folder in %s: %s; name another with --scratch", parent,
                       strerror(errno));
    }
    lease = hb_lease_take(folder);
    *path = folder;
    HB_TRY(hb_arena_own(arena, folder, close_scratch));
    return start_warden(folder);
}

void hb_scratch_watch(pid_t session) {
    hb_lease_note(lease, session);
    send(warden, &session, sizeof session, MSG_NOSIGNAL);
}

void hb_scratch_set_farewell(const char *text) {
    farewell = text;
}
