/* From one version of the database to the next. migrations/N.sql leads from version N - 1 to version N, and a
 * new database begins at 0. Views hold no data, so views.sql replaces them all after any migration. */
#include "results/store/sql.h"

#include <errno.h>
#include <unistd.h>

hb_status hb_migrate(hb_store *store, int version) {
    HB_SCOPED_ARENA(scratch);
    while (version < HB_DATABASE_VERSION) {
        const char *name = hb_format(&scratch, "%d.sql", ++version);
        HB_TRY(hb_sql_script(store, hb_embedded_find(hb_store_files, name)->text));
    }
    HB_TRY(hb_sql_script(store, hb_embedded_find(hb_store_files, "views.sql")->text));
    return hb_sql_script(store, hb_format(&scratch, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                                          HB_APPLICATION_ID, HB_DATABASE_VERSION));
}

hb_status hb_copy_database(sqlite3 *from, sqlite3 *to) {
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    const int code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to);
    sqlite3_backup_finish(backup);
    return code == SQLITE_DONE ? HB_OK : HB_FAIL(HB_FAILED, "%s", sqlite3_errstr(code));
}

/* The store's own connection holds the write lock, and SQLite copies from no connection that does. The copy
 * gets its name only once it is whole, and never replaces an earlier one. */
hb_status hb_back_up(const hb_store *store, const char *name, int version) {
    HB_SCOPED_ARENA(scratch);
    const char *stem = hb_format(&scratch, "%s.v%d", name, version),
               *path = hb_format(&scratch, "%s.bak", stem);
    const char *partial = hb_format(&scratch, "%s.partial", stem);
    for (int number = 2; access(path, F_OK) == 0; number++) {
        path = hb_format(&scratch, "%s-%d.bak", stem, number);
    }
    unlink(partial);
    unlink(hb_format(&scratch, "%s-journal", partial));
    sqlite3 *from = NULL, *to = NULL;
    sqlite3_open_v2(name, &from, SQLITE_OPEN_READONLY, NULL);
    hb_status status = sqlite3_open(partial, &to) == SQLITE_OK ? hb_copy_database(from, to)
                                                               : HB_FAIL(HB_FAILED, "%s", sqlite3_errmsg(to));
    sqlite3_close(from);
    sqlite3_close(to);
    if (status == HB_OK && rename(partial, path) != 0) {
        status = HB_FAIL(HB_FAILED, "%s", strerror(errno));
    }
    if (status != HB_OK) {
        unlink(partial);
        return HB_FAIL(status, "%s was left at version %d, since it cannot be copied to %s first: %s",
                       store->path, version, path, hb_error());
    }
    hb_tell("%s moves to format version %d; %s is a copy of it at version %d", store->path,
            HB_DATABASE_VERSION, path, version);
    return HB_OK;
}
