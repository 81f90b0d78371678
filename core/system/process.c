#include "core/system/process.h"

#include "core/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 10000, GRACE_SECONDS = 3, KILL_SECONDS = 30, CANNOT_START = 127 };

static char *const *terminated(hb_arena *arena, hb_texts texts) {
    char **array = hb_allocate(arena, texts.count + 1, sizeof *array);
    return texts.count ? memcpy(array, texts.items, texts.count * sizeof *array) : array;
}

static char *const *environment_with(hb_arena *arena, hb_texts variables) {
    hb_texts all = {0};
    for (char **entry = environ; *entry; entry++) {
        bool replaced = false;
        HB_EACH (variable, variables) {
            replaced |= strncmp(variable, *entry, strcspn(variable, "=") + 1) == 0;
        }
        if (!replaced) {
            HB_ADD(arena, all, *entry);
        }
    }
    HB_EACH (variable, variables) {
        HB_ADD(arena, all, variable);
    }
    return terminated(arena, all);
}

static bool redirect(int stream, int descriptor, const char *path) {
    const int flags = O_CLOEXEC | (stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND);
    return dup2(descriptor ? descriptor : open(hb_or(path, "/dev/null"), flags, 0600), stream) == stream;
}

/* What the child tells its parent: once before it runs the program, and again if that fails. */
typedef struct {
    double time;
    int error;
} start_report;

/* Between fork and exec, so it calls only what is safe in a signal handler. */
static _Noreturn void become(const hb_launch *launch, char *const *words, char *const *environment,
                             const sigset_t *mask, int parent) {
    char go;
    start_report report = {0};
    if ((!launch->own_session || setsid() >= 0) && redirect(STDIN_FILENO, launch->input, NULL) &&
        redirect(STDOUT_FILENO, launch->output, launch->output_path) &&
        redirect(STDERR_FILENO, launch->errors, launch->errors_path) &&
        (!launch->folder || chdir(launch->folder) == 0) && recv(parent, &go, 1, 0) == 1) {
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
        sigprocmask(SIG_SETMASK, mask, NULL);
        report.time = hb_now();
        send(parent, &report, sizeof report, MSG_NOSIGNAL);
        execvpe(words[0], words, environment);
    }
    report.error = errno;
    send(parent, &report, sizeof report, MSG_NOSIGNAL);
    _exit(CANNOT_START);
}

/* This forks, where posix_spawn would share its memory with the child until exec. The kernel would then
 * count all of it in the child's peak memory. */
hb_status hb_process_start(const hb_launch *launch, hb_process *process) {
    HB_SCOPED_ARENA(scratch);
    char *const *words = terminated(&scratch, launch->words);
    char *const *environment = environment_with(&scratch, launch->variables);
    *process = (hb_process){.own_session = launch->own_session};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return HB_FAIL(HB_FAILED, "cannot start %s: %s", words[0], strerror(errno));
    }
    signal(SIGCHLD, SIG_DFL); /* if it was inherited as ignored, the child's exit status would be lost */
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const pid_t pid = fork();
    start_report report = {.error = pid < 0 ? errno : 0};
    if (pid == 0) {
        close(ends[0]);
        become(launch, words, environment, &before, ends[1]);
    }
    close(ends[1]);
    if (pid > 0 && launch->before_start) {
        launch->before_start(pid, launch->context);
    }
    send(ends[0], "", 1, MSG_NOSIGNAL);
    for (ssize_t size = 1; size > 0 || (size < 0 && errno == ECONNRESET);) {
        size = recv(ends[0], &report, sizeof report, 0);
    }
    process->seen_running = hb_now();
    close(ends[0]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    process->pid = (pid_t)hb_max(pid, 0);
    process->started = report.time;
    if (report.error) {
        hb_process_finish(process);
        process->stopped = false;
        return HB_FAIL(HB_UNAVAILABLE, "cannot start %s: %s", words[0], strerror(report.error));
    }
    return HB_OK;
}

static bool has_exited(pid_t pid) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

bool hb_process_wait(const hb_process *process, double seconds) {
    const double deadline = hb_now() + seconds;
    sigset_t child, before;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, &before);
    bool exited;
    while (!(exited = has_exited(process->pid)) && hb_now() < deadline) {
        /* Another thread may take the signal, so no wait is long. */
        const double pause = fmax(0, fmin(deadline - hb_now(), 0.05));
        sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = (long)(1e9 * pause)});
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return exited;
}

void hb_process_finish(hb_process *process) {
    if (!process->pid) {
        return;
    }
    process->stopped = !has_exited(process->pid);
    if (process->own_session) {
        hb_session_end(process->pid);
    }
    kill(process->pid, SIGKILL);
    if (!hb_process_wait(process, 1) || wait4(process->pid, &process->status, 0, &process->usage) < 0) {
        process->status = -1;
    }
    process->pid = 0;
}

const char *hb_process_ending(hb_arena *arena, const hb_process *process) {
    const int status = process->status;
    return WIFSIGNALED(status) ? hb_format(arena, "was ended by signal %d (%s)", WTERMSIG(status),
                                           strsignal(WTERMSIG(status)))
                               : hb_format(arena, "exited with status %d", WEXITSTATUS(status));
}

/* Adds its CPU time to *cpu_seconds. The line is PID (NAME) STATE, ten other numbers, and the two times. */
static bool is_running(pid_t pid, double *cpu_seconds) {
    char line[512];
    hb_read_line(line, sizeof line, "/proc/%d/stat", pid);
    char *rest = strrchr(line, ')');
    if (!rest || rest[2] == 'Z') {
        return false;
    }
    rest += 3;
    for (int field = 0; field < 12; field++) {
        const double ticks = strtod(rest, &rest);
        *cpu_seconds += field < 10 ? 0 : ticks / (double)sysconf(_SC_CLK_TCK);
    }
    return true;
}

/* Gives the number of the session's processes that were running. */
static int signal_session(pid_t session, int signal_number, double *cpu_seconds) {
    int count = 0;
    DIR *processes = opendir("/proc");
    if (!processes) {
        return 0;
    }
    for (const struct dirent *entry; (entry = readdir(processes));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && getsid(pid) == session) {
            count += is_running(pid, cpu_seconds);
            kill(pid, signal_number);
        }
    }
    closedir(processes);
    return count;
}

int hb_session_survey(pid_t session, double *cpu_seconds) {
    *cpu_seconds = 0;
    return signal_session(session, 0, cpu_seconds);
}

void hb_session_end(pid_t session) {
    const double start = hb_now();
    double unused = 0;
    if (!signal_session(session, SIGTERM, &unused)) {
        return;
    }
    signal_session(session, SIGCONT, &unused); /* a stopped process acts on no signal but SIGKILL */
    while (is_running(session, &unused) && hb_now() < start + GRACE_SECONDS) {
        usleep(POLL_MICROSECONDS);
    }
    while (signal_session(session, SIGKILL, &unused) && hb_now() < start + KILL_SECONDS) {
        usleep(POLL_MICROSECONDS);
    }
}

const char *hb_find_program(hb_arena *arena, const char *program) {
    for (char *folders = hb_copy_text(arena, hb_or(getenv("PATH"), "/bin:/usr/bin")); folders;) {
        const char *path = hb_format(arena, "%s/%s", strsep(&folders, ":"), program);
        if (access(path, X_OK) == 0) {
            return path;
        }
    }
    return NULL;
}

hb_status hb_program_available(const char *program, const char *fix) {
    HB_SCOPED_ARENA(scratch);
    return hb_find_program(&scratch, program)
               ? HB_OK
               : HB_FAIL(HB_UNAVAILABLE, "%s is not on the PATH; %s", program, fix);
}

hb_status hb_restart(const char *command, int count, char *const *arguments) {
    HB_SCOPED_ARENA(scratch);
    char **words = hb_allocate(&scratch, (size_t)count + 3, sizeof *words);
    words[0] = program_invocation_name;
    words[1] = (char *)command;
    memcpy(words + 2, arguments, (size_t)count * sizeof *words);
    execvp(words[0], words);
    return HB_FAIL(HB_FAILED, "cannot start %s again: %s", words[0], strerror(errno));
}
