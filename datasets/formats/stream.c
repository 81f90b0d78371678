#include "datasets/formats/stream.h"

#include <archive.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 18, SIGNATURE_BYTES = 512, REMEMBERED_PIPES = 16 };

static void release(void *archive) {
    archive_read_free(archive);
}

static hb_status damaged(const hb_stream *stream) {
    const char *cause = archive_error_string(stream->archive);
    return HB_FAIL(HB_BAD_INPUT, "the file is cut off or damaged (%s)", cause ? cause : "it does not unpack");
}

static hb_status prepare(hb_arena *arena, hb_stream *stream) {
    *stream = (hb_stream){.archive = archive_read_new(), .size = -1};
    if (!stream->archive) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    HB_TRY(hb_arena_own(arena, stream->archive, release));
    archive_read_support_filter_bzip2(stream->archive);
    archive_read_support_filter_xz(stream->archive);
    archive_read_support_filter_zstd(stream->archive);
    archive_read_support_format_raw(stream->archive);
    archive_read_support_format_empty(stream->archive);
    return hb_buffer_new(arena, &stream->head);
}

static hb_status start(hb_stream *stream) {
    struct archive_entry *entry;
    const int result = archive_read_next_header(stream->archive, &entry);
    if (result == ARCHIVE_EOF) {
        return HB_FAIL(HB_BAD_INPUT, "the file is empty");
    }
    return result == ARCHIVE_OK ? hb_stream_peek(stream, SIGNATURE_BYTES) : damaged(stream);
}

/* libarchive does not verify gzip's checksum, so files come to it through zlib, which does, and which passes
   any other bytes on as they are. */
typedef struct {
    gzFile file;
    char block[BLOCK_BYTES];
} file_source;

static void close_source(void *file) {
    gzclose(file);
}

static la_ssize_t read_source(struct archive *archive, void *context, const void **bytes) {
    file_source *source = context;
    const int got = gzread(source->file, source->block, sizeof source->block);
    int code;
    const char *cause = gzerror(source->file, &code), *after_path = strrchr(cause, ':');
    if (code != Z_OK) {
        archive_set_error(archive, EIO, "%s", after_path ? after_path + 2 : cause);
        return ARCHIVE_FATAL;
    }
    *bytes = source->block;
    return got;
}

/* A pipe that was read before would seem empty, or if it has a name, wait for ever for a writer. */
static hb_status claim_pipe(const struct stat *file) {
    static struct stat claimed[REMEMBERED_PIPES];
    static size_t count;
    for (size_t i = 0; i < count && i < REMEMBERED_PIPES; i++) {
        if (claimed[i].st_dev == file->st_dev && claimed[i].st_ino == file->st_ino) {
            return HB_FAIL(HB_BAD_INPUT, "a pipe cannot be read twice, as this command needs; "
                                         "save the data to a file");
        }
    }
    claimed[count++ % REMEMBERED_PIPES] = *file;
    return HB_OK;
}

hb_status hb_stream_open(hb_arena *arena, const char *path, hb_stream *stream) {
    struct stat file;
    if (stat(path, &file) != 0) {
        return HB_FAIL(HB_BAD_INPUT, "%s", strerror(errno));
    }
    if (S_ISDIR(file.st_mode)) {
        return HB_FAIL(HB_BAD_INPUT, "this is a folder; name a file in it");
    }
    HB_TRY(S_ISFIFO(file.st_mode) ? claim_pipe(&file) : HB_OK);
    file_source *source;
    HB_TRY(HB_NEW(arena, source, 1));
    source->file = gzopen(path, "rbe");
    if (!source->file) {
        return HB_FAIL(HB_BAD_INPUT, "%s", strerror(errno));
    }
    HB_TRY(hb_arena_own(arena, source->file, close_source));
    gzbuffer(source->file, BLOCK_BYTES / 4);
    HB_TRY(prepare(arena, stream));
    if (archive_read_open(stream->archive, source, NULL, read_source, NULL) != ARCHIVE_OK) {
        return damaged(stream);
    }
    if (S_ISREG(file.st_mode) && gzdirect(source->file) &&
        archive_filter_code(stream->archive, 0) == ARCHIVE_FILTER_NONE) {
        stream->size = file.st_size;
    }
    return start(stream);
}

hb_status hb_stream_open_embedded(hb_arena *arena, const hb_embedded *file, hb_stream *stream) {
    HB_TRY(prepare(arena, stream));
    archive_read_support_filter_gzip(stream->archive);
    if (archive_read_open_memory(stream->archive, file->text, file->size) != ARCHIVE_OK) {
        return damaged(stream);
    }
    return start(stream);
}

/* Fills bytes from *filled up to size. */
static hb_status unpack(hb_stream *stream, char *bytes, size_t size, size_t *filled) {
    while (*filled < size) {
        const la_ssize_t got = archive_read_data(stream->archive, bytes + *filled, size - *filled);
        if (got <= 0) {
            return got == 0 ? HB_OK : damaged(stream);
        }
        *filled += (size_t)got;
    }
    return HB_OK;
}

hb_status hb_stream_peek(hb_stream *stream, size_t size) {
    hb_buffer *head = stream->head;
    HB_TRY(hb_buffer_reserve(head, size > head->size ? size - head->size : 0));
    return unpack(stream, head->bytes, size, &head->size);
}

bool hb_stream_starts_with(const hb_stream *stream, const char *bytes, size_t size) {
    return stream->head->size >= size && memcmp(stream->head->bytes, bytes, size) == 0;
}

hb_status hb_stream_read_some(hb_stream *stream, void *bytes, size_t size, size_t *got) {
    *got = (size_t)hb_min((int64_t)size, hb_max((int64_t)stream->head->size - stream->position, 0));
    if (*got) {
        memcpy(bytes, stream->head->bytes + stream->position, *got);
    }
    HB_TRY(unpack(stream, bytes, size, got));
    stream->position += (int64_t)*got;
    return HB_OK;
}

hb_status hb_stream_read(hb_stream *stream, void *bytes, size_t size) {
    size_t got;
    HB_TRY(hb_stream_read_some(stream, bytes, size, &got));
    if (got < size) {
        return HB_FAIL(HB_BAD_INPUT, "the file is cut off after %" PRId64 " bytes", stream->position);
    }
    return HB_OK;
}

hb_status hb_stream_check_progress(const hb_stream *stream, bool row_ended, int64_t line,
                                   int64_t *last_row_at) {
    *last_row_at = row_ended ? stream->position : *last_row_at;
    if (stream->position - *last_row_at > HB_MAX_LINE_BYTES) {
        return HB_FAIL(HB_BAD_INPUT, "line %" PRId64 ": no row ends within %d MiB", line,
                       HB_MAX_LINE_BYTES >> 20);
    }
    return HB_OK;
}
