/* Where per-row arrays live, and how this rank's part of one is addressed. */
#include "variants/exec/internal.h"
#include "variants/overwrite.h"
#include "variants/ragged.h"

#include <string.h>

enum { COLUMN_MULTIPLE = 32 }; /* keeps every column of a column-major array aligned */
enum { LEAST_LATE_BYTES = 64 << 20, NARROW_PARTS_OF_ROOM = 4 };

const hb_shape *hb_rows_shape(const hb_rows *rows) {
    return &rows->shape;
}

int64_t hb_rows_first(const hb_rows *rows) {
    return rows->first;
}

int64_t hb_rows_count(const hb_rows *rows) {
    return rows->count;
}

static hb_status describe_share(hb_exec *exec, const hb_comm *comm, hb_shape shape, hb_rows **rows) {
    const int64_t first = hb_shard_start(shape.total, comm->rank, comm->ranks);
    const int64_t count = hb_shard_start(shape.total, comm->rank + 1, comm->ranks) - first;
    HB_TRY(hb_host_alloc(exec, 1, sizeof **rows, rows));
    **rows = (hb_rows){
        .shape = shape,
        .first = first,
        .count = count,
        .stride = shape.column_major ? hb_round_up(count, COLUMN_MULTIPLE) : shape.width,
    };
    return HB_OK;
}

static hb_status describe(hb_exec *exec, hb_shape shape, hb_rows **rows) {
    return describe_share(exec, &exec->options.comm, shape, rows);
}

static int64_t elements(const hb_rows *rows) {
    if (rows->offsets) {
        return rows->offsets[rows->count];
    }
    return rows->stride * (rows->shape.column_major ? rows->shape.width : rows->count);
}

int64_t hb_rows_bytes(const hb_rows *rows) {
    return elements(rows) * (int64_t)rows->shape.size;
}

/* Where rows are resident, gives the device its copy of a host array. The host needs none. */
static hb_status make_resident(hb_exec *exec, const void *host, int64_t count, size_t size, void *pointer) {
    void *device = (void *)host;
    if (hb_streams(exec)) {
        return HB_OK;
    }
    if (!hb_on_host(exec)) {
        HB_TRY(hb_device_alloc(exec, count, size, &device));
        HB_TRY(hb_upload(exec, device, host, count * (int64_t)size));
    }
    memcpy(pointer, &device, sizeof device);
    return HB_OK;
}

static hb_status adopt(hb_exec *exec, hb_rows *rows, const void *shard) {
    rows->adopted = true;
    rows->host = (void *)shard;
    return make_resident(exec, shard, elements(rows), rows->shape.size, &rows->device);
}

hb_status hb_rows_adopt(hb_exec *exec, hb_shape shape, const void *shard, hb_rows **rows) {
    HB_TRY(describe(exec, shape, rows));
    return adopt(exec, *rows, shard);
}

static hb_status input_sparse(hb_exec *exec, const hb_matrix *shard, hb_rows **rows) {
    int64_t *offsets;
    HB_TRY(HB_HOST_NEW(exec, offsets, shard->rows + 1));
    for (int64_t r = 0; r <= shard->rows; r++) {
        offsets[r] = shard->offsets[r] - shard->offsets[0];
    }
    hb_count_host_bytes(exec, offsets[shard->rows] * (int64_t)sizeof(hb_entry));
    HB_TRY(hb_rows_adopt_ragged(exec, shard->total, offsets, hb_matrix_row(shard, 0).entries,
                                sizeof(hb_entry), rows));
    (*rows)->shape.width = shard->cols;
    (*rows)->own_offsets = offsets;
    return HB_OK;
}

hb_status hb_rows_input(hb_exec *exec, const hb_matrix *shard, hb_rows **rows) {
    if (hb_matrix_is_sparse(shard)) {
        return input_sparse(exec, shard, rows);
    }
    const hb_shape shape = {.total = shard->total, .width = shard->cols, .size = sizeof(float)};
    hb_count_host_bytes(exec, shard->rows * shard->cols * (int64_t)sizeof(float));
    return hb_rows_adopt(exec, shape, shard->values, rows);
}

hb_status hb_rows_input_late(hb_exec *exec, const hb_matrix *shard, hb_rows **rows) {
    const int64_t values = shard->rows * shard->cols, bytes = values * (int64_t)sizeof(float);
    const int64_t least = exec->options.tile_rows ? 1 : LEAST_LATE_BYTES;
    if (!exec->overlap || hb_on_host(exec) || hb_streams(exec) || hb_matrix_is_sparse(shard) ||
        bytes < least) {
        return hb_rows_input(exec, shard, rows);
    }
    hb_count_host_bytes(exec, bytes);
    HB_TRY(
        describe(exec, (hb_shape){.total = shard->total, .width = shard->cols, .size = sizeof(float)}, rows));
    (*rows)->host = (void *)shard->values;
    (*rows)->adopted = (*rows)->late = true;
    exec->clock.timing.overlapped = true;
    return hb_device_alloc(exec, values, sizeof(float), &(*rows)->device);
}

hb_status hb_rows_arrive(hb_exec *exec, hb_rows *rows) {
    const bool late = rows->late;
    rows->late = false;
    return late ? hb_upload(exec, rows->device, rows->host, hb_rows_bytes(rows)) : HB_OK;
}

bool hb_rows_are_late(const hb_rows *rows) {
    return rows->late;
}

typedef struct {
    const hb_rows *rows;
    int64_t row_bytes, block_rows, shown;
    hb_status (*take)(void *context, const hb_block *block);
    void *context;
} reception;

static hb_status show_arrived(void *context, int64_t bytes) {
    reception *state = context;
    const hb_rows *rows = state->rows;
    while (state->shown < rows->count) {
        const int64_t begin = state->shown, end = hb_min(begin + state->block_rows, rows->count);
        if (end * state->row_bytes > bytes) {
            break;
        }
        state->shown = end;
        const hb_block block = {.data = (const char *)rows->device + begin * state->row_bytes,
                                .first = rows->first + begin,
                                .rows = end - begin,
                                .last = end == rows->count};
        HB_TRY(state->take(state->context, &block));
    }
    return HB_OK;
}

hb_status hb_rows_receive(hb_exec *exec, hb_rows *rows, int blocks,
                          hb_status (*take)(void *context, const hb_block *block), void *context) {
    reception state = {
        rows,   rows->shape.width * (int64_t)rows->shape.size, hb_divide_up(rows->count, blocks), 0, take,
        context};
    rows->late = false;
    return hb_upload_beside(exec, rows->device, rows->host, hb_rows_bytes(rows),
                            (hb_listener){show_arrived, &state, state.block_rows * state.row_bytes});
}

hb_status hb_rows_adopt_ragged(hb_exec *exec, int64_t total, const int64_t *offsets, const void *entries,
                               size_t entry_size, hb_rows **rows) {
    HB_TRY(describe(exec, (hb_shape){.total = total, .size = entry_size}, rows));
    (*rows)->offsets = offsets;
    HB_TRY(make_resident(exec, offsets, (*rows)->count + 1, sizeof *offsets, &(*rows)->device_offsets));
    return adopt(exec, *rows, entries);
}

static hb_status make_room(hb_exec *exec, hb_rows *rows) {
    return hb_streams(exec) ? hb_host_alloc(exec, elements(rows), rows->shape.size, &rows->host)
                            : hb_device_alloc(exec, elements(rows), rows->shape.size, &rows->device);
}

hb_status hb_rows_create(hb_exec *exec, hb_shape shape, hb_rows **rows) {
    HB_TRY(describe(exec, shape, rows));
    return make_room(exec, *rows);
}

hb_status hb_rows_create_narrow(hb_exec *exec, hb_shape shape, hb_rows **rows) {
    HB_TRY(describe(exec, shape, rows));
    return hb_streams(exec) && hb_rows_bytes(*rows) <= hb_own_room(exec) / NARROW_PARTS_OF_ROOM
               ? hb_device_alloc(exec, elements(*rows), shape.size, &(*rows)->device)
               : make_room(exec, *rows);
}

void hb_rows_will_return(hb_rows *rows) {
    rows->returns = true;
}

hb_status hb_rows_create_local(hb_exec *exec, hb_shape shape, hb_rows **rows) {
    HB_TRY(describe_share(exec, &(hb_comm){.ranks = 1}, shape, rows));
    return make_room(exec, *rows);
}

hb_status hb_rows_create_ragged(hb_exec *exec, int64_t total, const int64_t *offsets, size_t entry_size,
                                hb_rows **rows) {
    HB_TRY(describe(exec, (hb_shape){.total = total, .size = entry_size}, rows));
    (*rows)->offsets = offsets;
    HB_TRY(make_resident(exec, offsets, (*rows)->count + 1, sizeof *offsets, &(*rows)->device_offsets));
    return hb_device_alloc(exec, elements(*rows), entry_size, &(*rows)->device);
}

hb_status hb_rows_derived(hb_exec *exec, hb_shape shape, hb_rows **rows) {
    HB_TRY(hb_streams(exec) ? describe(exec, shape, rows) : hb_rows_create(exec, shape, rows));
    (*rows)->derived = true;
    return HB_OK;
}

void hb_rows_free(hb_exec *exec, hb_rows *rows) {
    if (!rows) {
        return;
    }
    if (rows->streamed_bytes) {
        hb_unlock_within(exec, rows->host, hb_rows_bytes(rows));
    }
    if (!rows->adopted) {
        hb_free(exec, rows->host);
    }
    if (!rows->adopted || !hb_on_host(exec)) {
        hb_free(exec, rows->device);
        hb_free(exec, rows->device_offsets);
    }
    hb_free(exec, rows->own_offsets);
    hb_free(exec, rows);
}

hb_copy hb_packing_copy(const hb_operand *operand, const void *array, int64_t begin, int64_t count,
                        void *packed) {
    const hb_rows *rows = operand->rows;
    const int64_t size = (int64_t)rows->shape.size, pitch = rows->stride * size;
    const char *from = array;
    if (rows->offsets) {
        return hb_flat_copy(packed, from + rows->offsets[begin] * size,
                            (rows->offsets[begin + count] - rows->offsets[begin]) * size);
    }
    if (rows->shape.column_major) {
        from += operand->first_column * pitch + begin * size;
        return (hb_copy){packed, from, count * size, hb_operand_columns(operand), count * size, pitch};
    }
    from += begin * pitch + operand->first_column * size;
    const int64_t width = hb_operand_row_bytes(operand);
    return width == pitch ? hb_flat_copy(packed, from, count * width)
                          : (hb_copy){packed, from, width, count, width, pitch};
}

hb_status hb_rows_widen(hb_exec *exec, hb_rows **rows, int64_t width) {
    hb_rows *narrow = *rows;
    hb_shape shape = narrow->shape;
    const int64_t bytes = shape.width * (int64_t)shape.size;
    shape.width = width;
    HB_TRY(hb_rows_create(exec, shape, rows));
    const int64_t pitch = width * (int64_t)shape.size;
    if (hb_streams(exec)) {
        hb_copy_on_host(exec->options.threads,
                        &(hb_copy){(*rows)->host, narrow->host, bytes, narrow->count, pitch, bytes});
    } else if (narrow->count) {
        hb_queue_copy(exec, &(hb_copy){(*rows)->device, narrow->device, bytes, narrow->count, pitch, bytes});
    }
    hb_rows_free(exec, narrow);
    return HB_OK;
}

hb_status hb_read_rows(hb_exec *exec, const hb_operand *operand, int64_t begin, int64_t count, void *packed) {
    const hb_rows *rows = operand->rows;
    if (count == 0) {
        return HB_OK;
    }
    const hb_copy copy =
        hb_packing_copy(operand, rows->host ? rows->host : rows->device, begin, count, packed);
    if (rows->host) {
        hb_copy_on_host(exec->options.threads, &copy);
        return HB_OK;
    }
    if (copy.height == 1) {
        return hb_download(exec, packed, copy.from, copy.width);
    }
    exec->device->copy(exec->device, HB_QUEUE_COMPUTE, &copy);
    return hb_synchronise(exec);
}

hb_status hb_rows_overwrite(hb_exec *exec, hb_rows *rows, const void *shard) {
    if (rows->host) {
        memcpy(rows->host, shard, (size_t)hb_rows_bytes(rows));
        return HB_OK;
    }
    return rows->count ? hb_upload(exec, rows->device, shard, hb_rows_bytes(rows)) : HB_OK;
}

hb_status hb_rows_download(hb_exec *exec, hb_operand operand, void *shard) {
    return hb_read_rows(exec, &operand, 0, operand.rows->count, shard);
}
