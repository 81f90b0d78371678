#include "core/system/scratch.h"

#include "core/system/lease.h"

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
static volatile sig_atomic_t watchdog = -1; /* the driver's end of their socket */
static const char *volatile interrupt_message;
static int lease = -1;
static const char *open_folder;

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
static void be_watchdog(int driver, const char *path) {
    setsid();
    prctl(PR_SET_NAME, "hetbench-watch");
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

/* Sets the watchdog to work and waits for it. Safe in a signal handler. */
static void dismiss_watchdog(void) {
    char byte;
    shutdown(watchdog, SHUT_WR);
    recv(watchdog, &byte, 1, 0); /* returns when the watchdog exits */
}

static void stop(int signal_number) {
    dismiss_watchdog();
    const char *text = interrupt_message;
    if (text && write(STDERR_FILENO, text, strlen(text)) < 0) {
        interrupt_message = NULL;
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void close_scratch(void *path) {
    interrupt_message = NULL;
    dismiss_watchdog();
    close(watchdog);
    watchdog = -1;
    close(lease);
    lease = -1;
    remove_scratch(path); /* in case the watchdog was killed */
}

static hb_status start_watchdog(const char *path) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        return HB_FAIL(HB_FAILED, "cannot create a socket: %s", strerror(errno));
    }
    watchdog = ends[0];
    const pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        if (fork() == 0) { /* an orphan, so that what ends the driver's children spares it */
            be_watchdog(ends[1], path);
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
    *path = open_folder = folder;
    HB_TRY(hb_arena_own(arena, folder, close_scratch));
    return start_watchdog(folder);
}

const char *hb_scratch_path(void) {
    return open_folder;
}

/* Tells the watchdog which session to end, or 0 for none. */
static void watch(pid_t session, void *context) {
    hb_lease_note(lease, session);
    send(watchdog, &session, sizeof session, MSG_NOSIGNAL);
    const hb_launch *launch = context;
    if (launch && launch->before_start) {
        launch->before_start(session, launch->context);
    }
}

hb_status hb_watched_start(hb_launch launch, hb_process *process) {
    hb_launch watched = launch;
    watched.own_session = true;
    watched.before_start = watch;
    watched.context = &launch;
    const hb_status status = hb_process_start(&watched, process);
    if (status != HB_OK) {
        watch(0, NULL);
    }
    return status;
}

void hb_watched_finish(hb_process *process) {
    hb_process_finish(process);
    watch(0, NULL);
}

hb_status hb_watched_run(hb_launch launch, double seconds, hb_process *process) {
    HB_TRY(hb_watched_start(launch, process));
    hb_process_wait(process, seconds);
    hb_watched_finish(process);
    return HB_OK;
}

void hb_scratch_set_interrupt_message(const char *text) {
    interrupt_message = text;
}
