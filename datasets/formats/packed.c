#include "datasets/formats/packed.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char signature[16] = "hetbench packed";

/* Offsets are from the start of the file; 0 means absent. */
typedef struct {
    int64_t rows, cols, values, offsets, entries, labels, origin;
} packed_matrix;

typedef struct {
    char signature[sizeof signature];
    packed_matrix train, test, centres;
    int64_t class_count, shuffled;
    int64_t texts, size; /* the name, the format and the classes end the file, each with its NUL */
} packed_header;

static hb_status system_failure(const char *action, const char *path) {
    return HB_FAIL(errno == ENOMEM ? HB_NO_MEMORY : hb_status_of_writing(errno), "cannot %s %s: %s", action,
                   path, strerror(errno));
}

static bool put(FILE *file, const void *bytes, int64_t size, int64_t *offset) {
    if (!bytes || !size) {
        return true;
    }
    *offset = ftello(file);
    return fwrite(bytes, (size_t)size, 1, file) == 1;
}

static bool put_matrix(FILE *file, const hb_matrix *matrix, packed_matrix *packed) {
    *packed = (packed_matrix){.rows = matrix->rows, .cols = matrix->cols};
    const int64_t nonzeros = hb_matrix_is_sparse(matrix) ? matrix->offsets[matrix->rows] : 0;
    return put(file, matrix->origin, matrix->cols * 8, &packed->origin) &&
           put(file, matrix->offsets, (matrix->rows + 1) * 8, &packed->offsets) &&
           put(file, matrix->entries, nonzeros * (int64_t)sizeof(hb_entry), &packed->entries) &&
           put(file, matrix->values, matrix->rows * matrix->cols * 4, &packed->values) &&
           put(file, matrix->labels, matrix->rows * 4, &packed->labels);
}

static bool put_text(FILE *file, const char *text) {
    return fputs(text ? text : "", file) >= 0 && fputc(0, file) == 0;
}

/* The header goes in last, so a file that was left unfinished has no signature. */
static bool put_dataset(FILE *file, const hb_dataset *dataset) {
    packed_header header = {.class_count = dataset->class_count, .shuffled = dataset->shuffled};
    memcpy(header.signature, signature, sizeof signature);
    bool good = fseeko(file, sizeof header, SEEK_SET) == 0 &&
                put_matrix(file, &dataset->train, &header.train) &&
                put_matrix(file, &dataset->test, &header.test) &&
                put_matrix(file, &dataset->centres, &header.centres);
    header.texts = ftello(file);
    good = good && put_text(file, dataset->name) && put_text(file, dataset->format);
    for (int32_t i = 0; i < dataset->class_count; i++) {
        good = good && put_text(file, dataset->classes[i]);
    }
    header.size = ftello(file);
    return good && fseeko(file, 0, SEEK_SET) == 0 && fwrite(&header, sizeof header, 1, file) == 1;
}

hb_status hb_packed_write(const char *path, const hb_dataset *dataset) {
    FILE *file = fopen(path, "wbe");
    if (!file) {
        return system_failure("write", path);
    }
    const bool written = put_dataset(file, dataset);
    return fclose(file) == 0 && written ? HB_OK : system_failure("write", path);
}

typedef struct {
    hb_arena *arena;
    const char *path;
    FILE *file;
    int rank, ranks;
} packed_reader;

typedef struct {
    char *start;
    size_t size;
} mapping;

static void unmap(void *item) {
    const mapping *pages = item;
    munmap(pages->start, pages->size);
}

/* A copy, in huge pages where the system has them, as NumPy's large arrays are. CUDA page-locks those twice
   as fast as a file's, and the kernel does not drop them in the middle of a timing. */
static hb_status map(const packed_reader *reader, int64_t offset, int64_t size, const void **bytes) {
    mapping *pages;
    HB_TRY(HB_NEW(reader->arena, pages, 1));
    pages->size = (size_t)hb_max(size, 1); /* an empty shard still says whether there are labels */
    *bytes = pages->start =
        mmap(NULL, pages->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages->start == MAP_FAILED) {
        return system_failure("map", reader->path);
    }
    HB_TRY(hb_arena_own(reader->arena, pages, unmap));
    madvise(pages->start, pages->size, MADV_HUGEPAGE);
    const bool read = fseeko(reader->file, offset, SEEK_SET) == 0 &&
                      fread(pages->start, 1, (size_t)size, reader->file) == (size_t)size;
    return read ? HB_OK : system_failure("read", reader->path);
}

/* The shard's offsets are made to start at 0, where its own entries do. */
static hb_status map_sparse(const packed_reader *reader, const packed_matrix *packed, hb_matrix *shard) {
    const void *bytes;
    HB_TRY(map(reader, packed->offsets + shard->first * 8, (shard->rows + 1) * 8, &bytes));
    int64_t *offsets = (int64_t *)bytes;
    const int64_t start = offsets[0], width = sizeof(hb_entry);
    for (int64_t row = 0; row <= shard->rows; row++) {
        offsets[row] -= start;
    }
    HB_TRY(map(reader, packed->entries + start * width, offsets[shard->rows] * width, &bytes));
    shard->offsets = offsets;
    shard->entries = bytes;
    return HB_OK;
}

static hb_status map_matrix(const packed_reader *reader, const packed_matrix *packed, hb_matrix *shard) {
    const void *values = NULL, *labels = NULL, *origin = NULL;
    *shard =
        hb_matrix_shard(hb_matrix_of(NULL, NULL, packed->rows, packed->cols), reader->rank, reader->ranks);
    if (packed->values) {
        HB_TRY(map(reader, packed->values + shard->first * shard->cols * 4, shard->rows * shard->cols * 4,
                   &values));
    }
    if (packed->labels) {
        HB_TRY(map(reader, packed->labels + shard->first * 4, shard->rows * 4, &labels));
    }
    if (packed->origin) {
        HB_TRY(map(reader, packed->origin, shard->cols * 8, &origin));
    }
    shard->origin = origin;
    shard->values = values;
    shard->labels = labels;
    return packed->offsets ? map_sparse(reader, packed, shard) : HB_OK;
}

static hb_status map_dataset(const packed_reader *reader, hb_dataset *dataset) {
    packed_header header;
    struct stat file;
    if (fread(&header, sizeof header, 1, reader->file) != 1 || fstat(fileno(reader->file), &file) != 0 ||
        memcmp(header.signature, signature, sizeof signature) != 0 || header.size != file.st_size) {
        return HB_FAIL(HB_FAILED, "%s is not a complete scratch file of hetbench's", reader->path);
    }
    const void *texts;
    const char **names;
    HB_TRY(map(reader, header.texts, header.size - header.texts, &texts));
    HB_TRY(HB_NEW(reader->arena, names, header.class_count + 2));
    names[0] = texts;
    for (int64_t i = 1; i < header.class_count + 2; i++) {
        names[i] = names[i - 1] + strlen(names[i - 1]) + 1;
    }
    *dataset = (hb_dataset){.name = names[0],
                            .format = names[1],
                            .classes = names + 2,
                            .class_count = (int32_t)header.class_count,
                            .shuffled = header.shuffled};
    HB_TRY(map_matrix(reader, &header.train, &dataset->train));
    const packed_reader unsharded = {reader->arena, reader->path, reader->file, 0, 1};
    HB_TRY(map_matrix(&unsharded, &header.centres, &dataset->centres));
    return map_matrix(reader, &header.test, &dataset->test);
}

hb_status hb_packed_map(hb_arena *arena, const char *path, int rank, int ranks, hb_dataset *dataset) {
    const packed_reader reader = {arena, path, fopen(path, "rbe"), rank, ranks};
    if (!reader.file) {
        return system_failure("read", path);
    }
    const hb_status status = map_dataset(&reader, dataset);
    fclose(reader.file);
    return status;
}
