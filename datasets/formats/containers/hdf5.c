/* libhdf5 is loaded in a child process, which hands over a dataset as an .npy file through a pipe. So
 * hetbench starts without the library, and a damaged file on which it crashes or hangs gives a message like
 * any other. */
#include "datasets/formats/containers/container.h"
#include "datasets/formats/containers/hdf5_child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_LISTING = 1 << 24 };

static void end_child(void *item) {
    const pid_t child = *(pid_t *)item;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static hb_status open_dataset(hb_arena *arena, const hb_file *file, const char *name, hb_stream *stream) {
    pid_t *child;
    int ends[2];
    HB_TRY(HB_NEW(arena, child, 1));
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return HB_FAIL(HB_FAILED, "cannot make a pipe: %s", strerror(errno));
    }
    *child = fork();
    if (*child == 0) {
        close(ends[0]);
        hb_hdf5_child(file->path, name, fdopen(ends[1], "w"));
    }
    const hb_status status = *child < 0 ? HB_FAIL(HB_FAILED, "cannot start a process: %s", strerror(errno))
                                        : hb_arena_own(arena, child, end_child);
    close(ends[1]);
    if (status != HB_OK) {
        close(ends[0]);
        return status;
    }
    if (hb_stream_open_descriptor(arena, ends[0], stream) != HB_OK) {
        return HB_FAIL(HB_BAD_INPUT, "the HDF5 file is damaged");
    }
    const size_t mark = strlen(HB_HDF5_FAILURE);
    return hb_stream_starts_with(stream, HB_HDF5_FAILURE, mark)
               ? HB_FAIL(HB_BAD_INPUT, "%.*s", (int)(stream->head->size - mark), stream->head->bytes + mark)
               : HB_OK;
}

static hb_status list(hb_arena *arena, const hb_file *file, hb_members *members) {
    hb_stream stream;
    HB_TRY(open_dataset(arena, file, NULL, &stream));
    for (size_t size = 1 << 12; stream.head->size >= size / 16 && size <= LONGEST_LISTING; size *= 16) {
        HB_TRY(hb_stream_peek(&stream, size));
    }
    const char *text = stream.head->bytes, *end = text + stream.head->size;
    if (end[-1] || stream.head->size == LONGEST_LISTING) {
        return HB_FAIL(HB_BAD_INPUT, "the HDF5 file is damaged, or has too many datasets to list");
    }
    members->note =
        strcmp(text, "angular") == 0 ? "its distance is angular, which needs --normalize unit" : NULL;
    text += strlen(text) + 1;
    return hb_buffer_append(members->names, text, (size_t)(end - text));
}

const hb_container hb_hdf5 = {"hdf5", list, open_dataset};
