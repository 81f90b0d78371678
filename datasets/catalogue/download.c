#include "datasets/catalogue/download.h"

#include "core/files.h"
#include "core/sysfs.h"
#include "core/system/scratch.h"
#include "core/system/words.h"
#include "datasets/catalogue/catalogue.h"
#include "datasets/catalogue/extract.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    hb_arena *arena;
    const char *source;
    const char *scratch; /* in the cache, so that its files can be renamed into place */
    const char *names[HB_CATALOGUE_FILES];
    int count;
} transfer;

static hb_status cannot(const char *action, const char *path) {
    return HB_FAIL(HB_FAILED, "cannot %s %s: %s", action, path, strerror(errno));
}

static hb_status make_folders(char *path) {
    HB_TRY(hb_make_parents(path));
    return mkdir(path, 0777) == 0 || errno == EEXIST ? HB_OK : cannot("create", path);
}

/* The lock only saves a second download, so a file system that has no locks can do without. */
static hb_status wait_for_turn(hb_arena *arena, const char *cache, const char *name) {
    char *path;
    HB_TRY(hb_arena_printf(arena, &path, "%s/.%s.lock", cache, name));
    FILE *lock = fopen(path, "ae");
    if (lock && flock(fileno(lock), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        hb_tell("waiting for another download of %s", name);
        flock(fileno(lock), LOCK_EX);
    }
    return lock ? hb_arena_own_file(arena, lock) : HB_OK;
}

static void follow(hb_process *curl, const char *path) {
    const bool terminal = isatty(STDERR_FILENO);
    while (!hb_process_wait(curl, 0.5)) {
        struct stat file;
        if (terminal && stat(path, &file) == 0) {
            fprintf(stderr, "\r%.1f MB", (double)file.st_size / 1e6);
        }
    }
    fputs(terminal ? "\r\033[K" : "", stderr);
    hb_watched_finish(curl);
}

/* A proxy or a login page answers with success, and the readers would blame the page's columns. */
static bool is_web_page(const char *path) {
    char line[256];
    hb_read_line(line, sizeof line, "%s", path);
    return line[0] == '<' && (strcasestr(line, "html") || strcasestr(line, "<?xml"));
}

static hb_status fetch(const transfer *job, const char *name, char *path) {
    char *address, *log, message[256];
    const size_t length = strlen(job->source);
    HB_TRY(hb_arena_printf(job->arena, &address, "%s%s%s", job->source,
                           length && job->source[length - 1] == '/' ? "" : "/", name));
    HB_TRY(hb_arena_printf(job->arena, &log, "%s/.%s.log", job->scratch, name));
    hb_tell("fetching %s", address);
    /* clang-format off */
    const hb_texts words = HB_WORDS("curl", "--fail", "--location", "--silent", "--show-error", "--globoff",
                           "--connect-timeout", "60", "--speed-limit", "1", "--speed-time", "60",
                           "--output", path, "--url", address);
    /* clang-format on */
    hb_process curl;
    HB_TRY(hb_watched_start((hb_launch){words, .errors_path = log}, &curl));
    follow(&curl, path);
    if (curl.status != 0) {
        hb_read_line(message, sizeof message, "%s", log);
        return HB_FAIL(HB_FAILED, "%s: %s", address, *message ? message : "curl was stopped");
    }
    return is_web_page(path) ? HB_FAIL(HB_FAILED, "%s: the server sent a web page, not the file", address)
                             : HB_OK;
}

static hb_status fetch_all(const transfer *job, const char *archive) {
    char *path;
    HB_TRY(hb_program_available("curl", "install it to download datasets"));
    if (archive) {
        HB_TRY(hb_arena_printf(job->arena, &path, "%s/.archive", job->scratch));
        HB_TRY(fetch(job, archive, path));
        return hb_about(archive, hb_extract(path, job->names, job->count, job->scratch));
    }
    for (int i = 0; i < job->count; i++) {
        HB_TRY(hb_arena_printf(job->arena, &path, "%s/%s", job->scratch, job->names[i]));
        HB_TRY(fetch(job, job->names[i], path));
    }
    return HB_OK;
}

static hb_status flush(const char *path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const hb_status status = file >= 0 && fsync(file) == 0 ? HB_OK : cannot("write", path);
    if (file >= 0) {
        close(file);
    }
    return status;
}

/* A set is present once it has every file. So one file of a damaged copy goes first, and is replaced last. */
static hb_status publish(const transfer *job, char *folder) {
    char *from, *to;
    HB_TRY(make_folders(folder));
    HB_TRY(hb_arena_printf(job->arena, &to, "%s/%s", folder, job->names[0]));
    unlink(to);
    for (int i = job->count; i-- > 0;) {
        HB_TRY(hb_arena_printf(job->arena, &from, "%s/%s", job->scratch, job->names[i]));
        HB_TRY(hb_arena_printf(job->arena, &to, "%s/%s", folder, job->names[i]));
        HB_TRY(flush(from));
        HB_TRY(rename(from, to) == 0 ? HB_OK : cannot("write", to));
    }
    return HB_OK;
}

static void release_arena(void *arena) {
    hb_arena_release(arena);
}

/* A copy that fails gives its memory back, since its replacement needs as much. */
static hb_status load_checked(hb_arena *arena, const hb_catalogue_entry *entry, hb_dataset *dataset) {
    hb_arena *own;
    HB_TRY(HB_NEW(arena, own, 1));
    HB_TRY(hb_arena_own(arena, own, release_arena));
    hb_status status =
        hb_dataset_load(own, &(hb_dataset_request){.data = entry->name, .entry = entry}, dataset);
    status = status == HB_OK ? hb_catalogue_check(entry, dataset) : status;
    if (status != HB_OK) {
        hb_arena_release(own);
    }
    return status;
}

static hb_status download(transfer *job, hb_catalogue_entry entry, char *folder, hb_dataset *dataset) {
    job->count = hb_catalogue_files(&entry, job->names);
    entry.folder = job->scratch;
    entry.missing = NULL;
    hb_status status = fetch_all(job, entry.archive);
    status = status == HB_OK ? load_checked(job->arena, &entry, dataset) : status;
    if (status != HB_OK) {
        return HB_FAIL(HB_FAILED, "%s; nothing was kept", hb_error());
    }
    HB_TRY(publish(job, folder));
    hb_tell("%s is now in %s", entry.name, folder);
    return HB_OK;
}

static hb_status use_present(hb_arena *arena, const hb_catalogue_entry *entry, hb_dataset *dataset) {
    HB_TRY(load_checked(arena, entry, dataset));
    hb_tell("%s is already in %s", entry->name, entry->folder ? entry->folder : "the program");
    return HB_OK;
}

static hb_status find(hb_arena *arena, const char *name, const hb_catalogue_entry **entry) {
    HB_TRY(hb_catalogue_find(arena, name, entry));
    return *entry
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "%s is not in the catalogue; `hetbench list datasets` shows it", name);
}

hb_status hb_download_set(hb_arena *arena, const char *name, const char *mirror, hb_dataset *dataset) {
    const hb_catalogue_entry *entry;
    char *cache, *folder;
    HB_TRY(find(arena, name, &entry));
    transfer job = {.arena = arena, .source = mirror ? mirror : entry->source};
    if (!job.source || (!entry->missing && !entry->folder)) {
        return use_present(arena, entry, dataset);
    }
    HB_TRY(hb_catalogue_cache(arena, &cache));
    HB_TRY(hb_arena_printf(arena, &folder, "%s/%s", cache, name));
    if (!entry->missing) {
        const hb_status status = use_present(arena, entry, dataset);
        if (status != HB_BAD_INPUT || strcmp(entry->folder, folder) != 0) {
            return status; /* only the cache's copy is ours to replace */
        }
        hb_tell("the copy in the cache is damaged: %s", hb_error());
    }
    if (make_folders(cache) != HB_OK || (access(cache, W_OK) != 0 && cannot("write to", cache) != HB_OK)) {
        return HB_FAIL(HB_FAILED, "%s; HETBENCH_CACHE names another folder", hb_error());
    }
    HB_TRY(hb_scratch_open(arena, cache, &job.scratch));
    HB_TRY(wait_for_turn(arena, cache, name));
    const bool was_missing = entry->missing;
    HB_TRY(find(arena, name, &entry));
    return was_missing && !entry->missing ? use_present(arena, entry, dataset)
                                          : download(&job, *entry, folder, dataset);
}
