#include "harness/system/process.h"

#include "harness/system/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 10000, GRACE_SECONDS = 3, KILL_SECONDS = 30 };

hb_status hb_process_start(char *const *words, const char *log, pid_t *pid) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_APPEND, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    sigset_t all, before; /* Ctrl-C waits until the warden knows of the child */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    posix_spawnattr_setsigmask(&attributes, &before);
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, the child's exit status would be lost */
    const int error = posix_spawnp(pid, words[0], &files, &attributes, words, environ);
    hb_scratch_watch(error ? 0 : *pid);
    sigprocmask(SIG_SETMASK, &before, NULL);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error ? HB_FAIL(HB_FAILED, "cannot start %s: %s", words[0], strerror(error)) : HB_OK;
}

bool hb_process_wait(pid_t pid, double seconds) {
    sigset_t child, before;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, &before);
    siginfo_t info = {0};
    const int options = WEXITED | WNOHANG | WNOWAIT;
    bool ended = waitid(P_PID, (id_t)pid, &info, options) != 0 || info.si_pid;
    if (!ended && seconds > 0) {
        const time_t whole = (time_t)seconds;
        sigtimedwait(&child, NULL, &(struct timespec){whole, (long)(1e9 * (seconds - (double)whole))});
        ended = waitid(P_PID, (id_t)pid, &info, options) != 0 || info.si_pid;
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ended;
}

static bool is_running(pid_t pid) {
    char path[32], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file) {
        return false;
    }
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL; /* PID (NAME) STATE */
    fclose(file);
    return name_end && name_end[2] != 'Z';
}

/* Whether any process of the session was running. */
static bool signal_session(pid_t session, int signal_number) {
    bool found = false;
    DIR *processes = opendir("/proc");
    if (!processes) {
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(processes));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && getsid(pid) == session) {
            found |= is_running(pid);
            kill(pid, signal_number);
        }
    }
    closedir(processes);
    return found;
}

void hb_session_end(pid_t session) {
    const double start = hb_now();
    if (!signal_session(session, SIGTERM)) {
        return;
    }
    signal_session(session, SIGCONT); /* a stopped process acts on no signal but SIGKILL */
    while (is_running(session) && hb_now() < start + GRACE_SECONDS) {
        usleep(POLL_MICROSECONDS);
    }
    while (signal_session(session, SIGKILL) && hb_now() < start + KILL_SECONDS) {
        usleep(POLL_MICROSECONDS);
    }
}
