#include "core/fingerprint.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

const char *hb_fingerprint(hb_arena *arena, const void *bytes, size_t size) {
    return hb_format(arena, "%016" PRIx64, (uint64_t)XXH3_64bits(bytes, size));
}

static const char *fingerprint_open_file(hb_arena *arena, int descriptor) {
    struct stat file;
    if (fstat(descriptor, &file) != 0) {
        return NULL;
    }
    if (!file.st_size) {
        return hb_fingerprint(arena, "", 0);
    }
    void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        return NULL;
    }
    const char *fingerprint = hb_fingerprint(arena, bytes, (size_t)file.st_size);
    munmap(bytes, (size_t)file.st_size);
    return fingerprint;
}

const char *hb_file_fingerprint(hb_arena *arena, const char *path) {
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) { /* opening a pipe or a device has effects */
        return NULL;
    }
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return NULL;
    }
    const char *fingerprint = fingerprint_open_file(arena, descriptor);
    close(descriptor);
    return fingerprint;
}
