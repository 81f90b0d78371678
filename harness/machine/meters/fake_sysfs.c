#include "harness/machine/meters/fake_sysfs.h"

#include "core/testing.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

int hb_fake_sysfs_create(void **state) {
    char pattern[] = "/tmp/hetbench-sysfs-XXXXXX";
    *state = mkdtemp(pattern) ? strdup(pattern) : NULL;
    return *state ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int hb_fake_sysfs_remove(void **state) {
    const int result = nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

void hb_fake_sysfs_write(const char *root, const char *file, const char *format, ...) {
    char path[PATH_MAX], draft[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, file);
    snprintf(draft, sizeof draft, "%s/draft", root);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *stream = fopen(draft, "w");
    HB_REQUIRE(stream, "cannot write %s", draft);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    fputc('\n', stream);
    fclose(stream);
    assert_int_equal(rename(draft, path), 0);
}
