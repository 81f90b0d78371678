#include "datasets/formats/stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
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
    return hb_buffer_new(arena, &stream->head);
}

static void expect_one_file(hb_stream *stream) {
    archive_read_support_filter_bzip2(stream->archive);
    archive_read_support_filter_xz(stream->archive);
    archive_read_support_filter_zstd(stream->archive);
    archive_read_support_format_raw(stream->archive);
    archive_read_support_format_empty(stream->archive);
}

static hb_status start_stream(hb_stream *stream) {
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
    int descriptor;
    gzFile file; /* NULL for a file that is known not to be gzip */
    char block[BLOCK_BYTES];
} file_source;

static void close_source(void *item) {
    const file_source *source = item;
    if (source->file) {
        gzclose(source->file);
    } else {
        close(source->descriptor);
    }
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

static la_ssize_t read_plain(struct archive *archive, void *context, const void **bytes) {
    file_source *source = context;
    const ssize_t got = read(source->descriptor, source->block, sizeof source->block);
    if (got < 0) {
        archive_set_error(archive, errno, "%s", strerror(errno));
    }
    *bytes = source->block;
    return got;
}

hb_status hb_stream_open_descriptor(hb_arena *arena, int descriptor, hb_stream *stream) {
    /* zlib takes two bytes for gzip's signature, and an .fbin file's number of rows may begin with them. */
    char start[3];
    const bool plain =
        pread(descriptor, start, sizeof start, 0) == sizeof start && memcmp(start, "\x1f\x8b\x08", 3) != 0;
    file_source *source;
    if (HB_NEW(arena, source, 1) != HB_OK || !(plain || (source->file = gzdopen(descriptor, "rb")))) {
        close(descriptor);
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    source->descriptor = descriptor;
    HB_TRY(hb_arena_own(arena, source, close_source));
    gzbuffer(source->file, BLOCK_BYTES / 4);
    HB_TRY(prepare(arena, stream));
    expect_one_file(stream);
    if (archive_read_open(stream->archive, source, NULL, plain ? read_plain : read_source, NULL) !=
        ARCHIVE_OK) {
        return damaged(stream);
    }
    struct stat file;
    if (plain && fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) &&
        archive_filter_code(stream->archive, 0) == ARCHIVE_FILTER_NONE) {
        stream->size = file.st_size;
    }
    return start_stream(stream);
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
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return descriptor < 0 ? HB_FAIL(HB_BAD_INPUT, "%s", strerror(errno))
                          : hb_stream_open_descriptor(arena, descriptor, stream);
}

hb_status hb_stream_open_embedded(hb_arena *arena, const hb_embedded *file, hb_stream *stream) {
    HB_TRY(prepare(arena, stream));
    expect_one_file(stream);
    archive_read_support_filter_gzip(stream->archive);
    if (archive_read_open_memory(stream->archive, file->text, file->size) != ARCHIVE_OK) {
        return damaged(stream);
    }
    return start_stream(stream);
}

hb_status hb_stream_open_zip(hb_arena *arena, const char *path, const hb_embedded *embedded,
                             hb_stream *stream) {
    HB_TRY(prepare(arena, stream));
    archive_read_support_format_zip_seekable(stream->archive);
    const int result = embedded ? archive_read_open_memory(stream->archive, embedded->text, embedded->size)
                                : archive_read_open_filename(stream->archive, path, BLOCK_BYTES);
    return result == ARCHIVE_OK ? HB_OK : HB_FAIL(HB_BAD_INPUT, "the zip archive is cut off or damaged");
}

hb_status hb_stream_next_member(hb_stream *stream, const char **name) {
    /* libarchive gives a name that is not ASCII only in a locale that can spell it. */
    const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0), before = uselocale(unicode);
    struct archive_entry *entry;
    int result;
    do {
        result = archive_read_next_header(stream->archive, &entry);
    } while (result == ARCHIVE_OK && archive_entry_filetype(entry) == AE_IFDIR);
    *name = result == ARCHIVE_OK ? archive_entry_pathname(entry) : NULL;
    uselocale(before);
    if (unicode) {
        freelocale(unicode);
    }
    return *name || result == ARCHIVE_EOF ? HB_OK : damaged(stream);
}

hb_status hb_stream_start_member(hb_stream *stream) {
    HB_TRY(hb_stream_peek(stream, SIGNATURE_BYTES));
    return stream->head->size ? HB_OK : HB_FAIL(HB_BAD_INPUT, "the file is empty");
}

/* Fills bytes from *filled up to size. */
static hb_status unpack_raw(hb_stream *stream, char *bytes, size_t size, size_t *filled) {
    while (*filled < size) {
        const la_ssize_t got = archive_read_data(stream->archive, bytes + *filled, size - *filled);
        if (got <= 0) {
            return got == 0 ? HB_OK : damaged(stream);
        }
        *filled += (size_t)got;
    }
    return HB_OK;
}

typedef struct hb_decoder {
    iconv_t converter;
    const char *encoding;
    hb_buffer *input; /* not yet converted */
    int64_t consumed;
    char output[BLOCK_BYTES];
    size_t next, end; /* the part of the output that is still to hand over */
} hb_decoder;

static void close_decoder(void *decoder) {
    iconv_close(((hb_decoder *)decoder)->converter);
}

hb_status hb_stream_decode(hb_arena *arena, const char *encoding, hb_stream *stream) {
    hb_decoder *decoder;
    HB_TRY(HB_NEW(arena, decoder, 1));
    decoder->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder->converter == -1) {
        return HB_FAIL(HB_BAD_INPUT, "--encoding: '%s' is unknown; `iconv -l` lists the names", encoding);
    }
    HB_TRY(hb_arena_own(arena, decoder, close_decoder));
    decoder->encoding = encoding;
    decoder->input = stream->head;
    stream->decoder = decoder;
    stream->size = -1;
    HB_TRY(hb_buffer_new(arena, &stream->head));
    return hb_stream_peek(stream, SIGNATURE_BYTES);
}

/* Refills the output, which stays empty only at the end. */
static hb_status decode_block(hb_stream *stream) {
    hb_decoder *decoder = stream->decoder;
    hb_buffer *input = decoder->input;
    HB_TRY(hb_buffer_reserve(input, BLOCK_BYTES / 4));
    HB_TRY(unpack_raw(stream, input->bytes, BLOCK_BYTES / 4, &input->size));
    char *from = input->bytes, *to = decoder->output;
    size_t room = sizeof decoder->output;
    iconv(decoder->converter, &from, &input->size, &to, &room);
    decoder->consumed += from - input->bytes;
    decoder->next = 0;
    decoder->end = (size_t)(to - decoder->output);
    memmove(input->bytes, from, input->size);
    return decoder->end || !input->size
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT,
                         "byte %" PRId64 " is not valid %s; check --encoding, which is for every text file",
                         decoder->consumed + 1, decoder->encoding);
}

static hb_status unpack(hb_stream *stream, char *bytes, size_t size, size_t *filled) {
    hb_decoder *decoder = stream->decoder;
    if (!decoder) {
        return unpack_raw(stream, bytes, size, filled);
    }
    for (size_t count = 1; *filled < size && count; *filled += count, decoder->next += count) {
        HB_TRY(decoder->next < decoder->end ? HB_OK : decode_block(stream));
        count = (size_t)hb_min((int64_t)(size - *filled), (int64_t)(decoder->end - decoder->next));
        memcpy(bytes + *filled, decoder->output + decoder->next, count);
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
