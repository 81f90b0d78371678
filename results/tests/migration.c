/* Kills the migration of the released database before each change that SQLite makes to a file, one after
 * another. */
#include "core/testing.h"
#include "results/exchange/exchange.h"

#include <glob.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#define RELEASED_DATABASE HB_SOURCES "/harness/tests/released/version-1.db"

static int changes_left;

static void before_change(void) {
    if (--changes_left == 0) {
        raise(SIGKILL);
    }
}

static ssize_t write_or_die(int file, const void *bytes, size_t count, off_t offset) {
    before_change();
    return pwrite(file, bytes, count, offset);
}

static int unlink_or_die(const char *path) {
    before_change();
    return unlink(path);
}

/* Returns whether it was killed, rather than done, by that many changes. */
static bool migrate_until(const char *path, int changes) {
    const pid_t child = fork();
    if (child == 0) {
        HB_SCOPED_ARENA(arena);
        sqlite3_vfs *files = sqlite3_vfs_find(NULL);
        files->xSetSystemCall(files, "pwrite", (sqlite3_syscall_ptr)write_or_die);
        files->xSetSystemCall(files, "pwrite64", (sqlite3_syscall_ptr)write_or_die);
        files->xSetSystemCall(files, "unlink", (sqlite3_syscall_ptr)unlink_or_die);
        changes_left = changes;
        hb_store *store;
        _exit(hb_store_open(&arena, path, HB_STORE_WRITE, &store) != HB_OK);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 0);
    return WIFSIGNALED(status);
}

static const char *export_of(hb_arena *arena, const char *path, hb_store_mode mode) {
    HB_SCOPED_ARENA(scratch);
    hb_string_buffer *buffer = hb_string_buffer_open(arena);
    hb_store *store;
    hb_texts ids;
    assert_ok(hb_store_open(&scratch, path, mode, &store));
    assert_ok(hb_store_run_ids(&scratch, store, &ids));
    assert_int_equal(ids.count, 2);
    assert_ok(hb_export_json(store, ids, buffer->stream));
    fflush(buffer->stream);
    return buffer->text;
}

static void copy_released(const char *path) {
    FILE *from = fopen(RELEASED_DATABASE, "rb"), *to = fopen(path, "wb");
    HB_REQUIRE(from && to, "cannot copy the database");
    char block[4096];
    for (size_t count; (count = fread(block, 1, sizeof block, from));) {
        fwrite(block, 1, count, to);
    }
    fclose(from);
    assert_int_equal(fclose(to), 0);
}

/* Every backup must be whole, and there must be one. Leaves the folder empty. */
static void check_backups(const char *folder, const char *expected) {
    HB_SCOPED_ARENA(arena);
    glob_t files;
    int backups = 0;
    assert_int_equal(glob(hb_format(&arena, "%s/*", folder), 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        if (strstr(files.gl_pathv[i], ".bak")) {
            assert_string_equal(export_of(&arena, files.gl_pathv[i], HB_STORE_READ), expected);
            backups++;
        }
        unlink(files.gl_pathv[i]);
    }
    globfree(&files);
    assert_true(backups > 0);
}

static void a_killed_migration_loses_nothing(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    char folder[] = "/tmp/hetbench-migration-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *path = hb_format(&arena, "%s/results.db", folder);
    const char *expected = export_of(&arena, RELEASED_DATABASE, HB_STORE_READ);
    int changes = 0;
    for (bool killed = true; killed;) {
        HB_SCOPED_ARENA(scratch);
        copy_released(path);
        killed = migrate_until(path, ++changes);
        assert_string_equal(export_of(&scratch, path, HB_STORE_READ), expected);
        assert_string_equal(export_of(&scratch, path, HB_STORE_WRITE), expected);
        check_backups(folder, expected);
    }
    assert_true(changes > 30); /* the backup alone has 21 pages */
    rmdir(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_killed_migration_loses_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
