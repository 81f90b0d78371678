/* IDX, the format of MNIST: two zero bytes, a type, the number of axes, their sizes, the values. Big-endian.
 */
#include "datasets/formats/arrays/readers.h"

#include <endian.h>

static const struct {
    char kind;
    int width;
} types[256] = {[0x08] = {'u', 1}, [0x09] = {'i', 1}, [0x0b] = {'i', 2},
                [0x0c] = {'i', 4}, [0x0d] = {'f', 4}, [0x0e] = {'f', 8}};

bool hb_is_idx(const hb_stream *stream) {
    return stream->head->size >= 4 && hb_stream_starts_with(stream, "\0\0", 2) &&
           types[(unsigned char)stream->head->bytes[2]].width;
}

hb_status hb_idx_read_header(hb_stream *stream, hb_array_layout *layout) {
    unsigned char start[4];
    HB_TRY(hb_stream_read(stream, start, sizeof start));
    *layout = (hb_array_layout){.kind = types[start[2]].kind,
                                .width = types[start[2]].width,
                                .big_endian = true,
                                .dimensions = start[3]};
    if (layout->dimensions < 1 || layout->dimensions > (int)HB_COUNT(layout->shape)) {
        return HB_FAIL(HB_BAD_INPUT, "the IDX header is damaged: it claims %d axes", layout->dimensions);
    }
    for (int axis = 0; axis < layout->dimensions; axis++) {
        uint32_t size;
        HB_TRY(hb_stream_read(stream, &size, sizeof size));
        layout->shape[axis] = be32toh(size);
    }
    return HB_OK;
}
