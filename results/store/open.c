/* Opening a database: what is refused, and how a new one is made. */
#include "results/store/sql.h"

#include "core/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { WAIT_MILLISECONDS = 120000 }; /* for other writers */

static const char magic[] = "SQLite format 3"; /* with its NUL, the first bytes of any database */

bool hb_is_database(const char *path) {
    struct stat file;
    char start[sizeof magic + 1];
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && hb_read_line(start, sizeof start, "%s", path) &&
           hb_same(start, magic);
}

static uint32_t big_endian(const unsigned char *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* Reads the header without SQLite, which would replay a stranger's journal or WAL on first sight. */
static hb_status check_header(const char *path) {
    enum { VERSION_AT = 60, APPLICATION_AT = 68 };
    unsigned char header[100] = {0};
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path, strerror(errno));
    }
    const size_t size = fread(header, 1, sizeof header, file);
    fclose(file);
    if (size == 0) {
        return HB_OK;
    }
    if (memcmp(header, magic, sizeof magic) != 0) {
        return HB_FAIL(HB_BAD_INPUT, "%s is not a hetbench database", path);
    }
    if (big_endian(header + APPLICATION_AT) != HB_APPLICATION_ID) {
        return HB_FAIL(HB_BAD_INPUT, "%s is not a hetbench database: another program made it", path);
    }
    if (big_endian(header + VERSION_AT) > HB_DATABASE_VERSION) {
        return HB_FAIL(HB_BAD_INPUT,
                       "%s has format version %u, newer than this hetbench's %d: update hetbench", path,
                       big_endian(header + VERSION_AT), HB_DATABASE_VERSION);
    }
    return HB_OK;
}

/* Where SQLite cannot create a file it tries to read it, and reports only that there is none. */
static hb_status create_file(const char *path) {
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    if (file < 0) {
        return HB_FAIL(hb_status_of_creating(errno), "%s: %s", path, strerror(errno));
    }
    close(file);
    return HB_OK;
}

static hb_status check_file(const char *path, hb_store_mode mode, bool may_create) {
    struct stat file;
    if (stat(path, &file) != 0) {
        return errno == ENOENT && may_create ? create_file(path)
                                             : HB_FAIL(HB_BAD_INPUT, "%s: %s", path, strerror(errno));
    }
    if (!S_ISREG(file.st_mode)) {
        return HB_FAIL(HB_BAD_INPUT, "%s is %s, not a database", path,
                       S_ISDIR(file.st_mode) ? "a folder" : "a pipe or a device");
    }
    /* The system would let root write all the same. */
    if (mode == HB_STORE_WRITE && !(file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH))) {
        return HB_FAIL(HB_BAD_INPUT, "%s is read-only", path);
    }
    return check_header(path);
}

static bool is_on_network(const char *path) {
    /* NFS, SMB, SMB2, CIFS, Lustre, GPFS, BeeGFS, Ceph, AFS, PanFS */
    static const uint32_t kinds[] = {0x6969,     0x517B,     0xFE534D42, 0xFF534D42, 0x0BD00BD0,
                                     0x47504653, 0x19830326, 0x00C36400, 0x5346414F, 0xAAD7AAEA};
    struct statfs system;
    if (statfs(path, &system) != 0) {
        return false;
    }
    for (size_t i = 0; i < HB_COUNT(kinds); i++) {
        if ((uint32_t)system.f_type == kinds[i]) {
            return true;
        }
    }
    return false;
}

static hb_status read_version(hb_store *store, int *version) {
    HB_SCOPED_ARENA(scratch);
    hb_values row;
    HB_TRY(hb_sql_first(&scratch, store, "check", (hb_values){0}, &row));
    if (!hb_same(row.items[0].text, "ok")) {
        return HB_FAIL(HB_BAD_INPUT, "%s is corrupt: %s", store->path, row.items[0].text);
    }
    HB_TRY(hb_sql_first(&scratch, store, "version", (hb_values){0}, &row));
    *version = (int)row.items[0].integer;
    return HB_OK;
}

static void close_database(void *database) {
    sqlite3_close_v2(database);
}

/* The journal is SQLite's default, never WAL: it works on network file systems, and a reader leaves no file.
 * Readers too ask for write access, so that they can undo what a killed writer left half done.
 * The name "" is a temporary database, which SQLite moves from memory to a nameless file as it grows. */
static hb_status connect_to(hb_arena *arena, const char *path, const char *name, hb_store **store) {
    *store = HB_MAKE(arena, hb_store, .arena = arena, .path = hb_copy_text(arena, path),
                     .on_network = is_on_network(name));
    const int code = sqlite3_open_v2(name, &(*store)->database, SQLITE_OPEN_READWRITE, NULL);
    HB_TRY(hb_arena_own(arena, (*store)->database, close_database));
    if (code != SQLITE_OK) {
        const int cause = sqlite3_system_errno((*store)->database);
        return HB_FAIL(HB_BAD_INPUT, "%s: %s", path, cause ? strerror(cause) : sqlite3_errstr(code));
    }
    sqlite3_busy_timeout((*store)->database, WAIT_MILLISECONDS);
    return hb_sql_script(*store, "PRAGMA foreign_keys = ON");
}

/* Under the write lock, so that of several writers only one migrates. */
static hb_status bring_up_to_date(hb_store *store, const char *name, bool may_create) {
    int version;
    HB_TRY(read_version(store, &version));
    if (version <= 0 && !may_create) {
        return HB_FAIL(HB_BAD_INPUT, "%s holds no results", store->path);
    }
    if (version == HB_DATABASE_VERSION) {
        return HB_OK;
    }
    HB_TRY(version > 0 && *name ? hb_back_up(store, name, version) : HB_OK);
    return hb_migrate(store, (int)hb_max(version, 0));
}

static hb_status open_store(hb_arena *arena, const char *path, hb_store_mode mode, bool may_create,
                            hb_store **store) {
    const char *name = "";
    if (!hb_same(path, HB_NO_DATABASE)) {
        HB_TRY(check_file(path, mode, may_create));
        /* SQLite gives other meanings to names such as "file:a?b" and ":memory:". */
        name = hb_format(arena, "%s%s", path[0] == '/' ? "" : "./", path);
    }
    may_create |= !*name;
    HB_TRY(connect_to(arena, path, name, store));
    if (mode == HB_STORE_WRITE && sqlite3_db_readonly((*store)->database, "main")) {
        return HB_FAIL(HB_BAD_INPUT, "%s is read-only", path);
    }
    int version = 0;
    HB_TRY(mode == HB_STORE_READ ? read_version(*store, &version) : HB_OK);
    if (mode == HB_STORE_READ && version < HB_DATABASE_VERSION) { /* a reader migrates a temporary copy */
        const hb_store *file = *store;
        name = "";
        HB_TRY(connect_to(arena, path, name, store));
        HB_TRY(hb_copy_database(file->database, (*store)->database));
    }
    if (version < HB_DATABASE_VERSION) {
        HB_TRY(hb_store_begin(*store, HB_STORE_WRITE));
        HB_TRY(hb_store_end(*store, bring_up_to_date(*store, name, may_create)));
    }
    return mode == HB_STORE_READ ? hb_sql_script(*store, "PRAGMA query_only = ON") : HB_OK;
}

hb_status hb_store_open(hb_arena *arena, const char *path, hb_store_mode mode, hb_store **store) {
    return open_store(arena, path, mode, mode == HB_STORE_WRITE, store);
}

hb_status hb_store_open_run(hb_arena *arena, const char *path, const char *reference, hb_store_mode mode,
                            hb_store **store, const char **run_id) {
    struct stat file;
    if (!reference) {
        reference = "latest";
    } else if (strcmp(reference, "latest") != 0 && strncmp(reference, "tag:", 4) != 0 &&
               (strpbrk(reference, "/.") || (stat(reference, &file) == 0 && S_ISREG(file.st_mode)))) {
        path = reference; /* no id has a dot or a slash, and a folder named after a run is its report */
        reference = "latest";
    }
    HB_TRY(open_store(arena, path, mode, false, store));
    hb_values row;
    HB_TRY(hb_sql_first(arena, *store, "find_run", HB_VALUES(arena, hb_text("reference", reference)), &row));
    if (!row.count) {
        return strcmp(reference, "latest") == 0
                   ? HB_FAIL(HB_BAD_INPUT, "%s holds no runs", path)
                   : HB_FAIL(HB_BAD_INPUT, "%s has no run \"%s\"; see `hetbench list runs`", path, reference);
    }
    *run_id = hb_value_typed(arena, row.items[0]);
    return HB_OK;
}

const char *hb_store_advice(const hb_store *store) {
    return store->on_network ? "the database is on a network file system, whose locks may not hold between "
                               "hosts: give each job its own --db, and join them with `hetbench import`"
                             : NULL;
}
